"""One table in every format, read and written."""

import bz2
import gzip
import io
import json
import lzma
import sys
import zipfile
from compression import zstd
from datetime import UTC, date, datetime

import openpyxl
import polars as pl
import pytest

import hannan
from hannan.errors import InputError
from hannan.tables import read_table, write_outputs
from hannan.tables.formats import compressed

CLEAN = pl.DataFrame(
    {
        "day": [date(2024, 1, day) for day in (2, 2, 1, 1, 3, 3)],
        "shop": ["06", "Köln"] * 3,
        "y": [0.5, 0.25, 0.125, 0.75, 0.375, 0.625],
        "a": [0.123456789012345, 1.5e-12, None, 0.875, 0.5, 0.25],
        "b": [0.4, 0.3, 0.2, 0.6, 0.1, 0.9],
        "c": [0.7, 0.1, 0.3, 0.5, 1.0, 0.0],
    }
)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def csv(frame, **options):
    return frame.write_csv(**options).encode()


def untidy_workbook(frame):
    rows = [["#N/A" if cell is None else cell for cell in row] for row in frame.rows()]
    table = [["Forecasts"], [], frame.columns, *rows[:2], [], *rows[2:]]
    return workbook(Notes=[["Read me"], ["Made on Monday"]], Data=[[None, *row] for row in table])


FORMS = {
    "t.csv.gz": lambda frame: gzip.compress(csv(frame)),
    "t.tsv.bz2": lambda frame: bz2.compress(csv(frame, separator="\t")),
    "t.CSV.XZ": lambda frame: lzma.compress(csv(frame)),
    "t.csv.zst": lambda frame: zstd.compress(csv(frame)),
    "t.zip": lambda frame: zipped({"in/": "", "in/t.csv": csv(frame), "__MACOSX/._t.csv": "x"}),
    "t.feather": lambda frame: frame.write_ipc(None, compression="lz4").getvalue(),
    "t.jsonl": lambda frame: frame.write_ndjson().encode(),
    "t.jsonl.gz": lambda frame: gzip.compress(frame.write_ndjson().encode()),
    "t.xlsx": untidy_workbook,
    "t.xls": lambda frame: csv(frame, separator="\t"),
    "-": csv,
}
TASKS = {
    "combine": lambda data, **o: hannan.combine(data, "y", rule="mlpoly", **o).to_frame().rows(),
    "allocate": lambda data, **o: hannan.allocate(data, rule="mlpoly", **o).to_frame().rows(),
    "audit": lambda data, **o: hannan.audit(data, "y", "c", **o).to_dict(),
}


@pytest.fixture
def saved(tmp_path, monkeypatch):
    def save(name, content):
        if name == "-":
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
            return name
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("long", [False, True], ids=["wide", "long"])
def test_every_form_gives_the_clean_result(saved, task, form, long):
    frame, options = CLEAN, {"by": "shop"}
    if long:
        frame = CLEAN.unpivot(index=["day", "shop"] + ["y"] * (task != "allocate"))
        options |= {"model": "variable", "value": "value"}
    assert TASKS[task](saved(form, FORMS[form](frame)), **options) == TASKS[task](CLEAN, by="shop")


@pytest.mark.parametrize("form", FORMS)
def test_errors_name_file_row_and_column(saved, form):
    bad = CLEAN.with_columns(b=pl.Series(["0.4", "0.3", "#DIV/0!", "0.6", "0.1", "0.9"]))
    place = {"t.xlsx": "sheet 'Data', row 7", "t.feather": "row 3"}.get(form, "line 4")
    place = "line 3" if "jsonl" in form else place
    source = "standard input" if form == "-" else form
    with pytest.raises(InputError, match=f"{source}, {place}, column 'b': '#DIV/0!' is not a"):
        TASKS["combine"](saved(form, FORMS[form](bad)), by="shop")


@pytest.mark.parametrize("form", [form for form in FORMS if form not in ("-", "t.xls")])
def test_a_file_cut_short_is_refused(saved, form):
    with pytest.raises(InputError, match=form):
        read_table(saved(form, FORMS[form](CLEAN)[:-20]))


@pytest.mark.parametrize("form", ["t.csv.gz", "t.tsv.bz2", "t.csv.zst", "t.zip", "t.xlsx"])
def test_expansion_is_limited(saved, monkeypatch, form):
    monkeypatch.setattr(compressed, "MOST_BYTES", 100)
    with pytest.raises(InputError, match="expands past"):
        read_table(saved(form, FORMS[form](CLEAN)))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.zip", zipped({"a.csv": "", "b.csv": ""}), "must hold one file"),
        ("t.jsonl", b'{"y": 1}\n\n[1]\n', "line 3: each line must be an object"),
        ("t.jsonl", b'{"y": 1, "y": 2}', "line 1: 'y' is given more than once"),
        ("t.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "Excel's old format"),
        ("t.xls", b"<html><table>", "HTML or XML"),
        ("t.jsonl", b"", "has no rows"),
        ("t.xlsx", workbook(), "holds no table"),
    ],
    ids=range(7),
)
def test_refusals(saved, name, content, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(name, content))


def test_merged_cells_and_far_cells(saved):
    book, file = openpyxl.Workbook(), io.BytesIO()
    sheet = book.active
    for row in ["Title"], ["shop", "y", "a"], [7, 1, 2], [None, 3, 4], [None, 5, 6], [8, 7, "x"]:
        sheet.append(row)
    sheet.merge_cells("A1:C1")
    sheet.merge_cells("A3:A4")
    sheet["XFD4"], sheet["XFD1048576"], sheet["A900000"] = 9, 9, "The end"
    book.save(file)
    table = read_table(saved("t.xlsx", file.getvalue()))
    assert table.cells.rows() == [
        ("7", "1", "2"),
        ("7", "3", "4"),
        (None, "5", "6"),
        ("8", "7", "x"),
    ]
    assert table.place(3) == "row 6"
    assert "row 900000 ('The end')" in table.notes[1]
    assert table.notes[2] == "Skipped 2 cells to the right of the table."


def test_merged_cells_of_another_sheet_play_no_part(saved):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for sheet in book.create_sheet("R&D"), book.create_sheet("Sales", 0):
        for row in ["y", "a"], [1, 2], [None, 4], [5, 6]:
            sheet.append(row)
    book["R&D"].merge_cells("A2:A3")
    book.save(file)
    path = saved("t.xlsx", file.getvalue())
    assert [read_table(path, sheet=name).text("y")[1] for name in ("R&D", "Sales")] == ["1", None]


def test_several_sheets_need_a_choice(saved):
    path = saved("t.xlsx", workbook(Old=[["y", "a"], [1, 2]], New=[["y", "a"], [3, 4]]))
    with pytest.raises(InputError, match=r"'Old', 'New'.*--sheet"):
        read_table(path)
    assert read_table(path, sheet="new").numbers(["y"]).item() == 3


@pytest.mark.parametrize("name", ["out.xlsx", "out.arrow", "out.jsonl"])
def test_outputs_read_back(tmp_path, name):
    write_outputs({tmp_path / name: CLEAN})
    assert TASKS["combine"](tmp_path / name, by="shop") == TASKS["combine"](CLEAN, by="shop")


def test_a_workbook_keeps_text_zones_and_long_keys(tmp_path):
    at = datetime(2024, 1, 2, 3, tzinfo=UTC)
    frame = pl.DataFrame({"=a": ["=1+1"], "b": ["#N/A"], "at": [at], "key": [2**60 + 1]})
    write_outputs({tmp_path / "out.xlsx": frame})
    header, row = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {cell.data_type for cell in (*header, *row)} == {"s"}
    assert [c.value for c in row] == ["=1+1", "#N/A", "2024-01-02 03:00:00+00:00", str(2**60 + 1)]


@pytest.mark.parametrize("cells", [range(2**20), ["x" * 40_000], ["\x1b"]], ids=range(3))
def test_what_excel_cannot_hold_is_refused(tmp_path, cells):
    with pytest.raises(InputError, match=r"cannot write .*out\.xlsx: Excel holds"):
        write_outputs({tmp_path / "out.xlsx": pl.DataFrame({"a": cells})})
    assert not list(tmp_path.iterdir())


def test_json_lines_may_differ_in_their_names(saved):
    rows = [{"y": 1, "a": 2.5}, {"b": "3.5", "y": "NA"}]
    table = read_table(saved("t.jsonl", "\n".join(map(json.dumps, rows)).encode()))
    assert table.cells.rows() == [("1", "2.5", None), ("NA", None, "3.5")]
