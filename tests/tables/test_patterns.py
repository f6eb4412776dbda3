"""Patterns in --expert and --ignore."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import hannan

MODELS = ["ets-a", "ets-b", "day mean", "nn*", "nn [2]"]


def wide():
    values = np.random.default_rng(0).normal(10, 1, (6, 20))
    days = pl.date_range(date(2024, 1, 1), date(2024, 1, 20), eager=True)
    return pl.DataFrame({"day": days} | dict(zip(["y", *MODELS], values, strict=True)))


@pytest.mark.parametrize("layout", ["wide", "long", "nixtla", "parts"])
@pytest.mark.parametrize(
    ("asked", "chosen"),
    [
        ({"ignore": "ETS-*"}, MODELS[2:]),
        ({"expert": "*"}, MODELS),
        ({"ignore": "day*"}, ["ets-a", "ets-b", "nn*", "nn [2]"]),
        ({"expert": "nn*"}, ["nn*"]),
        ({"expert": "nn [?]"}, ["nn [2]"]),
        ({"expert": "ets*", "ignore": "ets-a"}, ["ets-b"]),
        ({"expert": "ets-a", "ignore": "ets*"}, ["ets-a"]),
    ],
)
def test_patterns_choose_experts(layout, asked, chosen, tmp_path):
    table, options = wide(), {}
    if layout == "long":
        table, options = table.unpivot(index=["day", "y"]), {"model": "variable", "value": "value"}
    elif layout == "nixtla":
        table = table.rename({"day": "ds"}).with_columns(cutoff=pl.col("ds").dt.offset_by("-1d"))
    elif layout == "parts":
        table.join(pl.DataFrame({"s": ["a", "b"]}), how="cross").write_parquet(
            table := tmp_path / "table.parquet"
        )
        options = {"by": "s", "parts": 2}
    run = hannan.combine(table, "y", rule="uniform", **options, **asked)
    assert list(run.audit().experts) == chosen


def test_a_pattern_must_leave_an_expert():
    with pytest.raises(hannan.InputError, match="matches none"):
        hannan.combine(wide(), "y", ignore="arima*")
    with pytest.raises(hannan.InputError, match="leaves none"):
        hannan.combine(wide(), "y", expert="ets-?", ignore="ets*")


def test_a_pattern_ignores_features():
    run = hannan.learn(wide(), "y", ignore=["ets*", "nn *"])
    assert run.overview().features == ["day mean", "nn*"]
