"""The manual's examples run as written."""

import re
import shutil
import subprocess
import sys

import pytest
import typer
from support import EXAMPLE, ROOT, command

import hannan
from hannan.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), flags=re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {"__name__": "manual"})
    for block in blocks(page, "sh"):
        if commands := re.search(
            r"\bhannan [a-z].*" if "venv" in block else r"(?s).*hannan .*", block
        ):
            script = f'hannan() {{ "{sys.executable}" -m hannan "$@"; }}\n{commands[0]}'
            done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
    for link in re.findall(r"\]\(([\w./-]+)[)#]", page.read_text()):
        assert (page.parent / link).exists(), link


def test_the_reference_names_every_option_and_public_name():
    commands = typer.main.get_command(app).commands.values()
    flags = {(each.secondary_opts or each.opts)[0] for c in commands for each in c.params}
    wanted = {*hannan.__all__, *(flag for flag in flags if flag.startswith("--"))}
    named = set(re.findall(r"`([\w-]+)`", (ROOT / "docs" / "reference.md").read_text()))
    assert wanted - named == set()
    assert {name for name in named if name.startswith("--")} - wanted == set()


def test_the_tutorial_shows_what_the_command_prints():
    printed = command("combine", EXAMPLE, "--target=demand").stdout
    assert printed and printed in (ROOT / "docs" / "tutorial.md").read_text()
