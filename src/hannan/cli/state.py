"""hannan state"""

from pathlib import Path
from typing import Annotated

import typer

import hannan
from hannan.cli import options
from hannan.names import printable

File = Annotated[Path, typer.Argument(metavar="FILE", help="A file that --state has saved.")]


def undo(
    file: File,
    to: Annotated[
        str | None, options.option("TIME", "Go back to this time, within the state's window.")
    ] = None,
) -> None:
    """Take back the latest run, or all after a time."""
    hannan.undo_state(file, to)
    print("Took back the latest run." if to is None else printable(f"Took back all after {to}."))


def rename(
    file: File,
    old: Annotated[str, typer.Argument(metavar="OLD", help="The expert's name in the state.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Its name in the tables to come.")],
) -> None:
    """Carry an expert's history to its new name."""
    hannan.rename_expert(file, old, new)
    print(printable(f"{old} is now {new}."))


def retire(
    file: File,
    expert: Annotated[str, typer.Argument(metavar="EXPERT", help="Its name in the state.")],
    restore: Annotated[bool, options.flag("--restore", "Bring a retired expert back.")] = False,
) -> None:
    """Drop an expert from the forecasts to come."""
    hannan.retire_expert(file, expert, restore)
    print(printable(f"{expert} is {'back' if restore else 'retired'}."))
