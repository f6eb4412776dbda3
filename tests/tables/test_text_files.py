"""Files as people save them give the clean file's result, or an error that says where."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from hannan.errors import InputError
from hannan.state.keys import unite_keys
from hannan.tables import read_table

CLEAN = "day,city,y,météo,ar\n2024-01-12,Zürich,1200.5,1190.25,\n2024-01-13,NA,-3.5,4,7\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",\n", ",NA\n").replace(",", " "),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1200", "1.200").replace("1190", "1.190"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "thousands spaces": SEMICOLONS.replace("1200", "1\u202f200"),
    "minus sign": CLEAN.replace("-3", "\N{MINUS SIGN}3"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "titles": "Load, by city\n\nExported,2024-02-01,,,\n" + CLEAN,
    "comments": "# a remark\n" * 5 + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "dashes below the header": CLEAN.replace("ar\n", "ar\n-,,-,---,-\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "separator after the header": CLEAN.replace("ar\n", "ar,\n"),
    "separator after the rows": CLEAN.replace(",\n", ",,\n").replace("7\n", "7,\n"),
    "padding": CLEAN.replace(",", " , "),
    "missing word": CLEAN.replace(",\n", ",#N/A\n"),
    "comments with commas": "# one, two, three, four, five\n" + CLEAN,
    "comments within": CLEAN.replace("\n2", '\n# a 5" pipe, 3, 4, 5, 6, 7\n2'),
    "row commented out": CLEAN + "#2024-01-14,Zürich,9,9,9\n",
    "note within": CLEAN.replace(",\n", ",\nMeter replaced in May, 2023\n"),
    "padded note within": CLEAN.replace(",\n", ",\nNew method from here,,,,\n"),
    "footer": CLEAN + "\nSource: an office, 2024\n1) provisional\nExported,2024-02-01\nRows:,2\n",
    "long footer": CLEAN + "Figures are rounded, revised, and, at times, wrong, or late\n",
    "footer after spaces": CLEAN.replace(",\n", ",NA\n").replace(",", " ") + "Source: an office\n",
    "units": CLEAN.replace("ar\n", "ar\n,,MW,MW,m3/s\n"),
    "units everywhere": CLEAN.replace("ar\n", "ar\nyyyy-mm-dd,name,[°C],%,kW\n"),
    "units with numbers": CLEAN.replace("ar\n", "ar\n,,1000 t,1000 t,2020=100\n"),
    "title with as many cells": "Load, by city, daily, in MW, draft\n" + CLEAN,
    "header as NumPy writes": "# " + CLEAN.replace(",\n", ",NA\n").replace(",", " "),
    "header again": CLEAN.replace(",\n", ",\nday,city,y,météo,ar\n"),
    "groups above the header": ",,outcome,model,model\n" + CLEAN,
    "names in a second row": CLEAN.replace("météo,ar", "models,\n,,,météo,ar"),
    "levels as pandas writes": CLEAN.replace(
        "day,city,y,météo,ar", ",,obs,fc,fc\n,,y,météo,ar\nday,city,,,"
    ),
    "brackets": CLEAN.replace("-3.5", "(3.5)"),
    "sign last": CLEAN.replace("-3.5", "3.5-"),
    "inches in a note": CLEAN.replace(",\n", ',\nOnly 5" pipes\n') + 'Not 6" ones\n',
    "open quotations": '"Draft\n' + CLEAN + '"To be continued\n',
    "sentence with years": CLEAN + "Data for 2023, 2024, and 2025 are provisional\n",
    "numbered footnote": CLEAN + "\n1,Figures are provisional\n",
    "metadata above": "lat,lon,height,zone,code\n51.2,4.3,12,GMT,7\n\n" + CLEAN + "Source: us\n",
    "ruled list": "".join(f"|{row}|\n{'-' * 30}\n" for row in CLEAN.replace(",", "|").split()),
    "header case": CLEAN.replace("city,y", "City,Y"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(panel_of, form):
    panel = panel_of(FORMS[form], by=["city"])
    assert panel.experts == ["météo", "ar"]
    assert_array_equal(panel.forecasts, [[1190.25, np.nan], [4, 7]])
    assert panel.forecasts.flags.c_contiguous
    assert panel.keys.rows() == [
        (date(2024, 1, 12), "Zürich", 1200.5),
        (date(2024, 1, 13), "NA", -3.5),
    ]
    assert panel.skipped == {}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("key", ["é", "Zürich", "São Paulo", "Île", "€", "°C", "ÅÄÖ", "½"])
def test_tiny_files_keep_their_accents(table_of, encoding, key):
    assert table_of(f"k,y\n{key},1\n".encode(encoding)).text("k").to_list() == [key]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no table"),
        ("y,a\n", "has no rows"),
        ("y,a\n\n,\n", "has no rows"),
        ("y\n1\n", "no column of forecasts"),
        ("1.5,2\n3,4\n", "line 1: .* add a header row"),
        ("y,a,a\n1,2,3\n", "more than one column named 'a'"),
        ("y,a,b\n1,2,3\n\n1,2\n4,5,6\n", "line 4: the header has 3 columns, but this row has 2"),
        ("y,a\n1,2\n1,2,3\n4,5\n", "line 3: the header has 2 columns, but this row has 3"),
        ("y,a\n1,5,2,5\n3,5,4,5\n", "line 2: found 4 values, .* decimal mark"),
        ('y,a,n\n1,2,x\n1,2,"x\n4,5,x\n', "line 3: a quotation mark"),
        ('y,a\n1,2"\n3,4\n', "line 2, column 'a': .* is not a number"),
        ('k,y,a\nx,1,2\n"x,3,4\nx,5,6\n', "line 3: a quotation mark"),
        ("d,y,a\n2024-01-01,1,2\n2024-01-02;3;4\n2024-01-03,5,6\n", "line 3: .* it is short"),
        ('k,y,a\nx,1,2\nx,1,2\n"x,3,4"\n', "line 4: .* it is short"),
        ("y,a\n1,2\n#NV,4\n5,6\n", "line 3, column 'y': '#NV' is not a number"),
        ("y,a\n1,2\n#nv,4\n5,6\n", "line 3, column 'y': .* is not a number"),
        ("y,a\n1,2\n1O1.2,\n5,6\n", "line 3, column 'y': '1O1.2' is not a number"),
        ("y,a\n12 MW,13 MW\n3,4\n5,6\n", "line 2, column .*MW' is not a number"),
        ("Title\n\ny,a\n1,2\n\n3,oops\n4,5\n", "data.csv, line 6, column 'a': 'oops' is not a"),
        ('y,a,note\n1,2,"two\nlines"\n3,oops,x\n4,5,x\n', "line 4, column 'a'"),
        ("y,a\n1,2\n3,-inf\n", "line 3, column 'a': -inf is not a finite number"),
        ("y,a\n1e61,2\n", "line 2, column 'y': 1e\\+61 is beyond the limit"),
        ('y,a\n1,"1,234"\n', "line 2, column 'a': '1,234' may be 1234 or 1.234; say --decimal"),
        ("y;a\n1;1.234\n", "'1.234' may be 1.234 or 1234; say --decimal"),
        ("y;a\n1,5;2,5\n3,5;4.5\n", "line 3, column 'a': '4.5' does not fit"),
        ("n,y,a\nx,1,2\nz,3,4\nTotal,4,6\n", "line 4, column 'n': .* row of totals"),
        (bytes(range(256)), "data.csv is not text"),
        ("y,a\n1,2\n".encode("utf-16-le"), "is not plain text"),
        ("y,a,b\n1,2,3\n4,5\n", "line 3: .* it is short"),
        ("d,y,a\n2024-01-01,1,2,3\n2024-01-02,4,5,6\n", "line 2: .* header"),
        ("y,a\n1,5.2%\n2,5.1\n", "line 2, column 'a': '5.2%' is a percentage"),
        ("y,a\n1,(-2)\n2,3\n", "line 2, column 'a': .* is not a number"),
        ("sku,what,Jan 2024,Feb 2024\np,y,1,2\np,a,3,4\n", "dates run across the columns"),
        (",2023,2024\ny,1,2\na,3,4\n", "dates run across the columns"),
        ("seen,model\ny,a\n1,2\n", r"no column 'y'.* second header row: line 2 \('y, a'\)"),
        (",seen,model\n,y,a\nday,,\n2024-01-01,1,2\n", "no column 'y'.* second header row"),
        ("y,a,a\nMW,MW,MW\n1,2,3\n", "the header has two rows"),
        ("y,^a$\n1,2\n", "takes for a pattern"),
    ],
)
def test_refusals(panel_of, content, message):
    with pytest.raises(InputError, match=message):
        panel_of(content)


@pytest.mark.parametrize(("decimal", "value"), [(".", 1234), (",", 1.234)])
def test_decimal_settles_an_ambiguous_number(table_of, decimal, value):
    assert table_of("y;a\n1;1,234\n", decimal=decimal).numbers(["a"]).item() == value


@pytest.mark.parametrize(
    "content",
    [
        "k,y,a\n#1,1,2\n#2,3,4\n#3,,\n",
        "k,y,a\n#red,1,2\nblue,3,4\nblue,5,6\n",
        "k,y,a\nrooms,1,2\n# of beds,3,4\nrooms,5,6\n",
        "k,y,a\n,1,2\n# check this,3,4\n,5,6\n",
        'k,y,a\n5" pipe,1,2\nvalve,3,4\n6" pipe,5,6\n',
        "k,y,a\n10,1,2\n#1,3,4\n,5,6\n",
        "k,y,a\nOslo,1,2\nBern,NA,NA\nRiga,5,6\n",
        "k,y,a\n#N/A,1,2\n7,3,4\n8,5,6\n",
        "k,y,a\nnorth,,\nnorth,1,2\nsouth,3,4\n",
        ",y,a\nnorth,,\nnorth,1,2\nsouth,3,4\n",
        "k,y,a\nWeek 1,1,2\nWeek 2,3,4\nWeek 3,,\n",
        "k,y,a\n2024-01-01,1,2\n2024-01-02,3,4\n\n2024-01-03,,\n",
        "k,y,a\n2024-01-01,1,2\n2024-01-02,3,4\n3 Jna 2024,5,\n",
        "k,y,a\nOslo,1,2\nBern,3,4\n\nNew York, 5,\n",
        "k,y,a\nOslo,1,2\nBern,3,4\nEU: north,5,6\n",
        "k,y,a\nAnn,,pear\nBo,1,pear\nCy,2,plum\n",
        "k,y,a\nAnn,n.d.,pear\nBo,1,pear\nCy,2,plum\n",
        "k,y,a\n1,1,2\n2,3,4\n\npending,5,\n",
        "k,y,a\n2024-12-23,1,2\n\n2024-12-24,3,4\nChristmas,5,\n",
        "k,y,a\n1,1,2\n2,3,4\noops,5,6\n",
        "#k,y,a\nred,round,apple\nred,long,chili\ngreen,long,bean\n",
        "# a script made this\n# k,y,a\n1,2,3\n4,5,6\n7,8,9\n",
    ],
)
def test_a_row_that_may_be_data_is_kept(table_of, content):
    table = table_of(content)
    assert (len(table), table.columns[1:]) == (3, ["y", "a"])


def test_what_is_skipped_is_said(table_of):
    table = table_of("Load\ny,a\nMW,MW\n1,2\n3,4\n\nSource: us\n")
    assert table.notes == [
        "Skipped 1 row above the header: line 1 ('Load').",
        "Skipped 2 rows of notes, units or a second header row: line 3 ('MW, MW'), "
        "line 7 ('Source: us').",
    ]
    assert table.place(1) == "line 5"
    assert not table_of(CLEAN).notes


@pytest.mark.parametrize(
    "content",
    ['"y" "a"\n"7" 1 2\n"x" 3 4\n', "y\ta\n1\t1\t2\n2\t3\t4\n", '"y","a"\n"1",1,2\n"2",3,4'],
)
def test_row_names_of_r(panel_of, content):
    panel = panel_of(content)
    assert (panel.outcomes.tolist(), panel.forecasts.tolist()) == ([1, 3], [[2], [4]])


def test_labels_of_merged_cells_run_down(table_of):
    rows = "EU,a,,1\n,,,2\n,b,5,3\n,,,4\nUS,a,,5\n,,,6\n"
    table = table_of("zone,shop,a,y\n" + rows)
    assert table.text("zone").to_list() == ["EU"] * 4 + ["US"] * 2
    assert table.text("shop").to_list() == [*"aabbaa"]
    assert table.text("a").count() == 1


@pytest.mark.parametrize("rows", ["5,1\n,2\n,3\n", "EU,1\n,2\nEU,3\n,4\n"])
def test_other_empty_cells_stay_empty(table_of, rows):
    assert table_of("k,y\n" + rows).text("k")[1] is None


@pytest.mark.parametrize(
    ("labels", "days", "meant"),
    [
        ("n  s  ", "123123", "nnnsss"),
        ("7  8  ", "123123", "777888"),
        ("n s w", "12121", "nnssw"),
        ("n  s  ", "123456", "nnnsss"),
        ("n   s w ", "12345678", "n   s w "),  # events
        ("n   ", "1123", "n   "),  # a series without a name
        ("7  8  ", "123456", "7  8  "),  # a forecast that is mostly absent
    ],
)
def test_dates_tell_merged_labels_from_sparse_ones(table_of, labels, days, meant):
    rows = (
        f"{k},{x},2024-01-0{day},1\n" for k, (x, day) in enumerate(zip(labels, days, strict=True))
    )
    table = table_of(",k,day,y\n" + "".join(rows).replace(" ", ""))
    assert "".join(table.text("k").fill_null(" ")) == meant


@pytest.mark.parametrize(
    "heading",
    ["y,a\n1000 t,1000 t", "y,a\n'000,2020=100", "y,a\nin 1 000,%", "# y,a"],
)
def test_headings_without_dates(panel_of, heading):
    panel = panel_of(f"{heading}\n1,2\n3,4\n")
    assert (panel.outcomes.tolist(), panel.forecasts.tolist()) == ([1, 3], [[2], [4]])


def test_an_index_that_is_saved_again(panel_of):
    assert panel_of(",Unnamed: 0.1,Unnamed: 0,y,a\n0,0,0,1,2\n1,1,1,3,5\n").experts == ["a"]


def test_an_interval_of_pandas_is_its_start(panel_of):
    rows = (f'"[2024-01-0{k}, 2024-01-0{k + 1})",1,2\n' for k in (2, 1))
    assert panel_of("bin,y,a\n" + "".join(rows)).keys["bin"].dt.day().to_list() == [2, 1]


@pytest.mark.parametrize(
    ("cell", "value"),
    [("5.2%", 0.052), ("5,2 %", 0.052), ("-7%", -0.07), ("(5.2%)", -0.052), ("(1,200.5)", -1200.5)],
)
def test_percentages_and_brackets(table_of, cell, value):
    assert table_of(f"y;a\n1;{cell}\n").numbers(["a"]).item() == value


def test_levels_that_differ_by_rounding_are_one(panel_of):
    levels = [0.15, 0.15000000000000002, float(np.float32(0.15)), 1 / 3, 1 - 2 / 3, 1e-9, 0.150001]
    rows = "".join(f"{k},{level},1,2\n" for k, level in enumerate(levels))
    panel = panel_of("t,q,y,a\n" + rows, time="t", quantile="q")
    assert panel.levels.tolist() == [1e-9, 0.15, 0.150001, 1 / 3]


def test_a_saved_level_keeps_its_series():
    saved, given = pl.DataFrame({"q": [0.1 + 0.05, 0.5]}), pl.DataFrame({"q": [0.15, 0.5, 0.9]})
    _, old, new = unite_keys(saved, given)
    assert (old.tolist(), new.tolist()) == ([0, 1], [0, 1, 2])


def test_dashes_below_the_header_are_no_round(panel_of):
    assert panel_of("y,a\n-,-\n1,2\n").outcomes.tolist() == [1]


def test_one_column_tells_the_decimal_mark_of_another(table_of):
    assert table_of("a;b\n1.234;0,5\n").numbers(["a", "b"]).tolist() == [[1234, 0.5]]


def test_own_codes_for_missing(table_of):
    table = table_of("a,b\n-0.010,late\n2,-999\n", missing=["-0.01", "LATE"])
    assert_array_equal(table.numbers(["a", "b"]), [[np.nan, np.nan], [2, -999]])


def test_finding_a_column(table_of):
    table = table_of("Known At,load,LOAD\n1,2,3\n")
    assert (table.column(" known_at"), table.column("LOAD")) == ("Known At", "LOAD")
    with pytest.raises(InputError, match=r"Did you mean 'load' or 'LOAD'\? Its columns are 'Kn"):
        table.column("Load")


def test_unreadable_files(tmp_path):
    for name in "broken.parquet", "sheet.ods":
        (tmp_path / name).write_text("y,a\n1,2\n")
    (tmp_path / "empty").mkdir()
    for name, message in [
        ("absent.csv", "No such file"),
        ("broken.parquet", "as Parquet"),
        ("sheet.ods", "ends in .csv"),
        ("empty", "is a folder"),
        ("", "broken.parquet as Parquet"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(tmp_path / name)


@pytest.mark.parametrize(("width", "limit"), [(10_001, "10,000"), (20_000, "20,000")])
def test_limits(panel_of, width, limit):
    header = "y" + "".join(f",e{k}" for k in range(width))
    with pytest.raises(InputError, match=f"the limit is {limit}"):
        panel_of(f"{header}\n1{',1' * width}\n")
