"""The command line: parse, call a task, print. Heavy imports wait until a command runs."""

import io
import sys

import typer

from hannan.cli.allocate import allocate
from hannan.cli.audit import audit
from hannan.cli.combine import combine
from hannan.cli.command import Command
from hannan.cli.compare import compare
from hannan.cli.compile import compile
from hannan.cli.learn import learn
from hannan.cli.show import show
from hannan.cli.state import rename, retire, undo
from hannan.errors import InputError
from hannan.names import printable

app = typer.Typer(
    help="Online learning with regret you can check.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in combine, compare, learn, allocate, audit, compile:
    app.command(cls=Command)(command)

state_app = typer.Typer(help="Look at a saved state, or put it right.", no_args_is_help=True)
app.add_typer(state_app, name="state")
for action in show, undo, rename, retire:
    state_app.command(cls=Command)(action)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show
    try:
        app(prog_name="hannan")
    except InputError as problem:
        print(f"Error: {printable(problem)}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        advice = "a Parquet table can be combined in more --parts"
        print(f"Error: out of memory, and nothing was written; {advice}", file=sys.stderr)
        sys.exit(1)
