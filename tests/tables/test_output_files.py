import os
from datetime import UTC, datetime

import polars as pl
import pytest

from hannan.errors import InputError
from hannan.tables import check_outputs, write_outputs


def test_formats(tmp_path):
    frame = pl.DataFrame(
        {"at": [datetime(2024, 1, 2, 3, tzinfo=UTC)], "key": ["06"], "forecast": [float("nan")]}
    )
    csv, tsv, parquet, page = (
        tmp_path / name for name in ("a.CSV", "a.tsv", "a.parquet", "a.html")
    )
    write_outputs({csv: frame, tsv: frame, parquet: frame, page: "é"})
    assert csv.read_text() == "at,key,forecast\n2024-01-02 03:00:00+00:00,06,\n"
    assert tsv.read_text() == csv.read_text().replace(",", "\t")
    assert pl.read_parquet(parquet).rows() == [(frame["at"][0], "06", None)]
    assert page.read_bytes() == b"\xc3\xa9"


def test_text_never_becomes_a_formula(tmp_path):
    path = tmp_path / "out.csv"
    write_outputs({path: pl.DataFrame({"=a": ["=1+1", "@x", "-1+2", "-1", "+2.5", "a-b", None]})})
    assert path.read_text().splitlines() == [
        "'=a",
        "'=1+1",
        "'@x",
        "'-1+2",
        "-1",
        "+2.5",
        "a-b",
        "",
    ]


def test_a_failure_changes_nothing(tmp_path):
    earlier = tmp_path / "earlier.json"
    earlier.write_text("old")
    with pytest.raises(InputError, match=r"cannot write .*nested\.csv"):
        write_outputs({earlier: "new", tmp_path / "nested.csv": pl.DataFrame({"a": [[1]]})})
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(earlier, "old")]


def test_every_output_is_synced_through_a_handle_that_can_write(tmp_path, monkeypatch):
    sizes = []

    def sync(handle):
        os.write(handle, b"")  # fails on a handle for reading, as syncing does on Windows
        sizes.append(os.fstat(handle).st_size)

    monkeypatch.setattr(os, "fsync", sync)
    frame = pl.DataFrame({"a": [1]})
    contents = {"a.csv": frame, "folder": frame, "a.html": "x", "made": lambda p: p.write_text("x")}
    write_outputs({tmp_path / name: content for name, content in contents.items()})
    assert sorted(sizes) == sorted(p.stat().st_size for p in tmp_path.rglob("*") if p.is_file())


def test_links_and_permissions_survive(tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "link.txt"
    real.touch(mode=0o600)
    link.symlink_to(real)
    write_outputs({link: "new"})
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(
    ("tables", "texts", "message"),
    [
        (["a.xls"], [], "ends in .csv, .tsv, .parquet"),
        ([], ["keep.CSV"], "are for tables"),
        (["absent/a.csv"], [], "there is no folder"),
        ([], ["folder"], "it is a folder"),
        (["a.csv"], ["folder/../a.csv"], "two outputs"),
        (["folder/../input.csv"], [], "overwrite the input"),
    ],
)
def test_checks_before_the_work(tmp_path, tables, texts, message):
    (tmp_path / "folder").mkdir()
    source = tmp_path / "input.csv"
    source.touch()
    with pytest.raises(InputError, match=message):
        check_outputs([tmp_path / n for n in tables], [tmp_path / n for n in texts], source)
