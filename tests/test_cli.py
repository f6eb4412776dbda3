"""The command, run as a user runs it."""

import json
import os
import pty
import re
import subprocess
import sys

import polars as pl
import pytest
import typer
from support import EXAMPLE, ROOT, command
from typer.testing import CliRunner

from hannan.cli import app

TABLE = "day,y,a,b\n2024-01-02,3,2,6\n2024-01-01,1,0,4\n2024-01-03,5,,\n2024-01-04,,1,3\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in.csv").write_text(TABLE)
    return tmp_path


def test_outputs_keep_the_input_order_and_the_summary_names_the_experts(folder):
    files = ["--out", "out.parquet", "--weights", "w.csv", "--json", "audit.json"]
    done = command("combine", "in.csv", "--target", "y", "--rule", "mlpoly", *files, cwd=folder)
    assert "Experts (2): a, b" in done.stdout
    assert "No forecast for 1 row" in done.stdout
    out = pl.read_parquet(folder / "out.parquet")
    assert out.columns == ["day", "y", "forecast"]
    assert out["forecast"].to_list()[:3] == [2, 2, None]
    assert pl.read_csv(folder / "w.csv").row(1) == ("2024-01-01", 0.5, 0.5)
    audit = json.loads((folder / "audit.json").read_text())
    assert audit["loss"] == 2
    assert audit["comparators"]["best_convex"]["weights"] == pytest.approx({"a": 0.75, "b": 0.25})


def test_json_on_standard_output_stands_alone(folder):
    options = ["--rule", "uniform", "--prior", "a=3", "--prior", "b=1", "--json", "-"]
    done = command("combine", "in.csv", "--target", "y", *options, cwd=folder)
    assert json.loads(done.stdout)["loss"] == 0


@pytest.mark.parametrize(
    ("text", "options", "parts"),
    [
        (TABLE.replace("0,4", "inf,4"), [], ["in.csv", "line 3", "'a'", "finite"]),
        (TABLE.replace("0,4", "0,4o"), [], ["in.csv", "line 3", "'b'", "4o"]),
        (TABLE, ["--by", "palce"], ["in.csv", "no column 'palce'"]),
        (TABLE, ["--loss", "log"], ["in.csv", "line 2", "'y'", "probability"]),
        (TABLE, ["--weights", "nowhere/w.csv"], ["nowhere"]),
    ],
)
def test_bad_input_gets_one_message_and_nothing_is_written(folder, text, options, parts):
    (folder / "in.csv").write_text(text)
    (folder / "out.csv").write_text("yesterday")
    done = command("combine", "in.csv", "--target", "y", "--out", "out.csv", *options, cwd=folder)
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 1
    assert all(part in done.stderr for part in parts), done.stderr
    assert sorted(path.name for path in folder.iterdir()) == ["in.csv", "out.csv"]
    assert (folder / "out.csv").read_text() == "yesterday"


def test_names_stay_text_in_the_terminal(folder):
    (folder / "in.csv").write_text("y,[red]a,\x1b[2Jb\n1,2.5,3.5\n")
    done = command("combine", "in.csv", "--target", "y", "--rule", "mlpoly", cwd=folder)
    assert r"[red]a, \x1b[2Jb" in done.stdout


def test_help_imports_neither_numba_nor_rich():
    line = [sys.executable, "-X", "importtime", "-m", "hannan", "combine", "--help"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert "--target" in done.stdout
    assert "numba" not in done.stderr
    assert "rich.console" not in done.stderr


@pytest.mark.parametrize("name", ["combine", "compare", "learn", "allocate", "audit"])
def test_help_puts_every_option_under_a_subject(name):
    text = CliRunner().invoke(app, [name, "--help"]).stdout
    sections = dict(re.findall(r"^(\w.*):\n((?:  .*\n)+)", text, flags=re.MULTILINE))
    options = typer.main.get_command(app).commands[name].params
    listed = re.findall(r"^  (--[\w-]+)", text, flags=re.MULTILINE)
    assert sorted(listed) == sorted(["--help", *(each.opts[0] for each in options[1:])])
    assert "--known-at" in sections["Time and series"]
    assert re.findall(r"--\w+", sections["Other options"]) == ["--help"]


def test_a_first_run_explains_itself_and_shows_progress_and_a_second_is_quiet(folder):
    env = os.environ | {"HANNAN_CACHE": str(folder / "cache"), "TERM": "xterm"}
    arguments = ["combine", "in.csv", "--target", "y", "--rule", "uniform"]
    screen, terminal = pty.openpty()
    line = [sys.executable, "-m", "hannan", *arguments]
    first = subprocess.Popen(line, cwd=folder, env=env, stdout=terminal, stderr=terminal)
    shown = b""
    while b"hindsight" not in shown and b"Error" not in shown:
        shown += os.read(screen, 4096)
    assert first.wait() == 0
    assert shown.count(b"Compiling") == 1
    assert b"100%" in shown
    assert command(*arguments, cwd=folder, env=env).stderr == ""


def test_the_example_is_what_its_generator_writes(tmp_path):
    generator = ROOT / "examples" / "make_demand.py"
    subprocess.run([sys.executable, generator, tmp_path / "demand.csv"], check=True)
    assert pl.read_csv(tmp_path / "demand.csv").equals(pl.read_csv(EXAMPLE))


def test_a_single_option_given_twice_is_refused(folder):
    done = command("combine", "in.csv", "--target", "y", "--target=a", cwd=folder)
    assert done.returncode == 2
    assert "--target is given more than once" in done.stderr


@pytest.mark.parametrize(
    "line",
    [
        "combine --target y --rule mlpoly",
        "allocate --rule mlpoly",
        "audit --target y --forecast a",
    ],
)
def test_a_table_may_be_piped_in(folder, line):
    name, *options = line.split()
    piped = command(name, "-", *options, "--round", "week", input=TABLE)
    assert piped.returncode == 0, piped.stderr
    assert piped.stdout == command(name, folder / "in.csv", *options, "--round", "1w").stdout
