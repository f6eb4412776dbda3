"""A large text file gives the same result whether or not its numbers are parsed as it is read."""

import math

import numpy as np
import polars as pl
import pytest

import hannan
from hannan.tables import read_table
from hannan.tables.formats import clean

ROWS, MIDDLE = 2400, 1500
NAMES = "day", "shop", "release", "a", "b", "c", "y"


def lines(whole=False):
    rng = np.random.default_rng(0)
    y = rng.normal(500, 50, ROWS)
    numbers = (y[:, None] + rng.normal(0, 20, (ROWS, 4))).round(3)
    return [",".join(NAMES)] + [
        f"{t // 4},0{6 + t % 2},{('1.1', '1.10')[t // 2 % 2]},"
        + ",".join(f"{x:.{0 if whole else 3}f}" for x in row)
        for t, row in enumerate(numbers)
    ]


def outcome(path, **options):
    options = {"time": "day", "by": ["shop", "release"]} | options
    try:
        run = hannan.combine(path, "y", rule="uniform", **options)
    except hannan.InputError as problem:
        return str(problem)
    return run.to_frame().to_dict(as_series=False), run.overview()


@pytest.fixture
def both_ways(tmp_path, monkeypatch):
    def read(rows, call=outcome, **options):
        path = tmp_path / "table.csv"
        path.write_text("\n".join(rows) + "\n")
        monkeypatch.setattr(clean, "LEAST_BYTES", math.inf)
        as_text = call(path, **options)
        monkeypatch.setattr(clean, "LEAST_BYTES", 0)
        assert call(path, **options) == as_text
        return path

    return read


@pytest.mark.parametrize("whole", [False, True])
def test_numbers_are_parsed_and_keys_stay_as_written(both_ways, whole):
    path = both_ways(lines(whole))
    assert read_table(path).cells["a"].dtype == pl.Float64
    keys = outcome(path)[0]
    assert ({*keys["shop"]}, {*keys["release"]}) == ({"06", "07"}, {"1.1", "1.10"})


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("at", [3, MIDDLE, ROWS])
@pytest.mark.parametrize(
    "row",
    [
        "",
        ",,,,,,",
        "Source: a survey",
        "# {keys},1,2,3,4",
        ",".join(NAMES),
        "{keys},510,,NA,",
        "{keys},510,520,530",
        "{keys},510,520,530,540,550",
        "{keys},510,5x0,530,540",
        "{keys},510,inf,530,540",
        "{keys},510.5, 520 ,nan,-999",
        '{keys},"1,234",520,"53,5",540',
        "{keys},,,,",
        ",06,1.1,510,520,530,540",
    ],
)
def test_an_odd_row_is_treated_alike(both_ways, row, at, whole):
    rows = lines(whole)
    rows[at] = row.format(keys=rows[at].rsplit(",", 4)[0])
    both_ways(rows, missing=["-999"])


def test_quoted_keys_and_missing_outcomes_are_still_clean(both_ways):
    rows = [row.replace(",06,", ',"north, upper",') for row in ["A title", "", *lines()]]
    rows[-1] = rows[-1].rpartition(",")[0] + ",NA"
    assert read_table(both_ways(rows)).spellings
    rows[MIDDLE] = rows[MIDDLE].rpartition(",")[0]
    assert f"line {MIDDLE + 1}: the header has 7" in outcome(both_ways(rows))


def test_a_long_table_keeps_its_keys(both_ways):
    options = {"model": "shop", "value": "a", "by": "release", "ignore": ["b", "c"]}
    rows = lines()
    for t in range(2, ROWS + 1, 2):
        rows[t] = ",".join([*rows[t].split(",")[:-1], rows[t - 1].split(",")[-1]])
    assert {*outcome(both_ways(rows, **options), **options)[0]["release"]} == {"1.1", "1.10"}


def test_learn_reads_alike(both_ways):
    def features(path):
        run = hannan.learn(path, "y", rule="ogd", time="day", id="shop", by="release")
        return run.to_frame().rows(), run.overview()

    both_ways(lines(), features)
