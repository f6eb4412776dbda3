"""The manual's examples run as written."""

import re
import shutil
import subprocess
import sys

import pytest
import typer
from support import EXAMPLE, ROOT, command

import hannan.api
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


def anchors(page):
    """As GitHub makes them: in lower case, without punctuation, and with hyphens for spaces."""
    prose = re.sub(r"(?s)```.*?```", "", page.read_text())
    headings = re.findall(r"^#+ (.*)", prose, flags=re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_a_file_and_to_one_heading(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        assert not anchor or anchors(target).count(anchor) == 1, f"{path}#{anchor}"


def test_the_pages_that_the_source_names_exist():
    source = "".join(file.read_text() for file in (ROOT / "src").rglob("*.py"))
    named = set(re.findall(r"docs/(\w+\.md)", source))
    assert named and named <= {page.name for page in PAGES}


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(\w+\.md)\)", PAGES[0].read_text(), flags=re.MULTILINE)
    assert sorted(listed) == [page.name for page in PAGES[1:]]


def test_the_reference_names_every_option_and_public_name():
    commands = typer.main.get_command(app).commands.values()
    flags = {(each.secondary_opts or each.opts)[0] for c in commands for each in c.params}
    wanted = {*hannan.api.__all__, *(flag for flag in flags if flag.startswith("--"))}
    named = set(re.findall(r"`([\w-]+)`", (ROOT / "docs" / "reference.md").read_text()))
    assert wanted - named == set()
    assert {name for name in named if name.startswith("--")} - wanted == set()


def test_the_tutorial_and_the_readme_show_what_the_command_prints():
    printed = command("combine", EXAMPLE, "--target=demand").stdout
    assert printed and printed in (ROOT / "docs" / "tutorial.md").read_text()
    (opening,) = blocks(PAGES[0], "console")
    assert printed.startswith(opening)
