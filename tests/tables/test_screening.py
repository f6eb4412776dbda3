"""Which columns are refused as experts. All the data is synthetic, but for the real tables."""

import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from hannan.errors import InputError
from hannan.tables import Roles, as_table, read_panel, read_table
from hannan.tables.screening import refuse_non_forecasts

SHARED = Path(__file__).parents[3] / "shared" / "data"
N = 120


def noise(seed, size=N):
    return np.random.default_rng(seed).normal(size=size)


Y = (1000 + 80 * np.sin(np.arange(N)) + 30 * noise(0)).round(2)
A, B = (Y + 25 * noise(1)).round(2), (Y + 40 * noise(2)).round(2)
FLAG = (noise(3) > 0.5) * 1.0


def refused(y, columns, **how):
    """The columns that the message says to leave out."""
    table = as_table(pl.DataFrame(columns))
    forecasts = np.column_stack([*columns.values()]).astype(float)
    try:
        refuse_non_forecasts(table, [*columns], forecasts, np.asarray(y, dtype=float), **how)
    except InputError as error:
        return re.findall(r"--ignore ([^\s)]+)", str(error))
    return []


NO_FORECASTS = {
    "temperature": 15 + 6 * noise(4),
    "flag": FLAG,
    "id": 50_000 + np.round(999 * noise(5)),
    "constant_id": np.full(N, 101),
    "index_with_gaps": 800 + np.arange(N) + np.arange(N) // 7,
    "store": 601 + np.arange(N) // 12,
    "copy": Y,
    "rounded": Y.round(),
    "tens": Y.round(-1),
    "single_precision": Y.astype(np.float32),
    "revised": np.where(np.arange(N) % 30, Y, Y + 9),
    "copy_with_gaps": np.where(FLAG, np.nan, Y),
    "with_tax": (1.19 * Y).round(2),
    "shifted": Y + 3,
    "blend": (0.7 * Y + 0.3 * A).round(2),
}
ERRORS = {
    "error": lambda y, f: y - f,
    "bias": lambda y, f: f - y,
    "absolute": lambda y, f: abs(y - f),
    "squared": lambda y, f: (y - f) ** 2,
    "percent": lambda y, f: 100 * (y - f) / y,
    "ape": lambda y, f: 100 * abs(y - f) / y,
    "smape": lambda y, f: 200 * abs(y - f) / (y + f),
    "attainment": lambda y, f: 100 * y / f,
}
HONEST = {
    "biased": A + 400,
    "far_too_high": A + 5000,
    "high_and_noisy": Y + 5000 + 60 * noise(8),
    "half": B / 2,
    "double": B * 2,
    "noisy": Y + 3000 * noise(6),
    "excellent": Y + 0.5 * noise(7),
    "constant": np.full(N, 900),
    "zero": np.zeros(N),
    "naive": np.append(np.nan, Y[:-1]),
    "mean": (A + B) / 2,
    "twin": A,
    "a_corrected": A + 10,
    "empty": np.full(N, np.nan),
}


@pytest.mark.parametrize("name", NO_FORECASTS)
def test_what_is_no_forecast_is_refused_under_any_name(name):
    assert refused(Y, {"a": A, "b": B, "c": NO_FORECASTS[name]}) == ["c"]


@pytest.mark.parametrize("name", ERRORS)
def test_an_error_is_refused_even_within_the_outcomes_range(name):
    y = 60 * np.exp(noise(8))
    a, b = y * np.exp(noise(9) / 2), y * np.exp(noise(10) / 2)
    columns = {"a": a.round(2), "b": b.round(2), "c": ERRORS[name](y, a).round(2)}
    with pytest.raises(InputError, match=r"'c' \(gives the outcome exactly, with 'a'\)"):
        refuse_non_forecasts(
            as_table(pl.DataFrame(columns)),
            [*columns],
            pl.DataFrame(columns).to_numpy(),
            y.round(2),
        )


def test_one_message_names_every_offender_that_is_not_known():
    columns = {"e": Y - A, "a": A, "b": B, "t": NO_FORECASTS["temperature"], "f": FLAG, "y2": Y}
    assert refused(Y, columns) == ["e", "t", "f", "y2"]
    assert refused(Y, columns, known=["a", "t"]) == ["e", "f", "y2"]


@pytest.mark.parametrize("name", HONEST)
def test_a_poor_but_honest_model_is_an_expert(name):
    assert refused(Y, {"a": A, "b": B, name: HONEST[name]}) == []
    assert refused(Y, {"a": A, name: HONEST[name]}) == []


def test_a_short_table_shows_too_little():
    assert refused(Y[:7], {"a": A[:7], "copy": Y[:7], "flag": FLAG[:7]}) == []
    assert refused(Y * np.nan, {"a": A, "flag": FLAG}) == []


@pytest.mark.parametrize("rows", [8, 12])
def test_a_year_of_months_shows_a_leak_or_an_id_but_keeps_its_poor_models(rows):
    def among(extra):
        columns = {"a": A, "b": B} | extra
        return refused(Y[:rows], {name: values[:rows] for name, values in columns.items()})

    for column in Y, (Y - A).round(2), 1.7e9 + 86_400 * np.arange(N):
        assert among({"c": column}) == ["c"]
    assert among(HONEST | {"far_out": 8 * Y[::-1]}) == []


def test_of_a_pair_that_gives_the_outcome_the_new_column_is_named():
    assert refused(Y, {"new": 2 * Y - A, "a": A}, known=["a"]) == ["new"]


@pytest.mark.parametrize("rows", [1, 6, N])
@pytest.mark.parametrize("target", ["y", None])
def test_a_numbered_key_is_refused_however_near_or_short(rows, target):
    frame = pl.DataFrame({"y": Y, "a": A, "store": np.resize([990, 1010], N)}).head(rows)
    with pytest.raises(InputError, match="--ignore store"):
        read_panel(as_table(frame), Roles(target=target))


def test_a_model_may_share_a_name_with_a_key():
    assert refused(Y, {"store": A.round(), "region": B}) == []


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("m", [20240105] * 12),
        ("m", range(12, 0, -1)),
        ("year", [2024] * 12),
        ("time", [1.5] * 12),
        ("index", range(12)),
        ("store", [101] * 12),
        ("horizon", [7] * 12),
        ("m-lo-80", [1.5] * 12),
    ],
)
def test_a_known_expert_stays_one_whatever_it_looks_like(name, cells):
    frame = pl.DataFrame({"y": Y[:12], "a": A[:12], name: cells})
    panel = read_panel(as_table(frame), Roles(target="y"), known=[name])
    assert (panel.experts, panel.time) == (["a", name], None)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rate", [0.02, 0.1, 0.5, 3])
def test_sparse_and_sticky_outcomes_do_not_make_a_copy(seed, rate):
    counts = np.random.default_rng(seed).poisson(rate, 1000) * 1.0
    for y in (counts, counts.clip(max=1), counts.cumsum(), counts.cumsum()[::-1]):
        mean = np.convolve(y, np.append(0, np.full(9, 1 / 9)))[:1000]
        columns = {"naive": np.append(np.nan, y[:-1]), "zero": 0 * y, "mean": mean, "same": mean}
        assert refused(y, columns | {"whole": mean.round(), "rate": np.full(1000, y.mean())}) == []
        assert refused(y, columns | {"copy": y}) == ["copy"] or (y > 0).sum() < 20


def test_probabilities_on_the_right_side_of_a_half_are_no_rounded_copy():
    sure = np.abs(FLAG - np.abs(noise(4)) / 50)
    assert refused(FLAG, {"sure": sure, "vague": 0.4 + FLAG / 5 + noise(5) / 50}) == []


def test_series_are_judged_on_their_own_scales():
    series = np.repeat(np.arange(5), N)
    y, a, b = (np.tile(v, 5) * 100.0 ** (series - 2) for v in (Y, A, B))
    columns = {"a": a, "b": b, "pooled": np.full(5 * N, y.mean()), "offset": a + 50}
    assert refused(y, columns, series=series) == []
    assert refused(y, columns | {"sd": np.abs(b) / 30}, series=series) == ["sd"]


def test_a_temperature_is_refused_beside_solar_power():
    sun = np.sin(np.arange(N) * np.pi / 12).clip(0) * 800
    y, a = sun * (1 + noise(1) / 10), sun * (1 + noise(2) / 10)
    assert refused(y, {"a": a, "flat": 0 * y + 250, "t": NO_FORECASTS["temperature"]}) == ["t"]


@pytest.mark.parametrize("level", [0.001, 0.999])
def test_an_extreme_quantile_may_lie_beyond_every_outcome(level):
    side = np.sign(level - 0.5)
    columns = {name: side * z + noise(z) / 9 for name, z in {"normal": 3, "heavy": 12}.items()}
    assert refused(noise(0), columns, levels=level) == []
    assert refused(noise(0), {"mean": noise(1) / 9, "heavy": columns["heavy"]}) == ["heavy"]


def test_prophets_frame_leaves_only_its_forecast():
    trend = np.linspace(990, 1010, N)
    terms = {"trend": trend, "weekly": A - trend, "additive_terms": A - trend}
    terms["multiplicative_terms"] = np.zeros(N)
    columns = {name + end: v for name, v in terms.items() for end in ("", "_lower", "_upper")}
    columns |= {"yhat_lower": A - 30 + noise(4), "yhat_upper": A + 30 + noise(5)}
    assert refused(Y, columns | {"yhat": A, "ets": B}) == [*columns]


@pytest.mark.parametrize(
    ("low", "high"),
    [("a_ql0.1", "a_ql0.9"), ("a_p10", "a_p90"), ("lwr", "upr"), ("Lo.80", "Hi.80")],
)
def test_the_ends_of_an_interval_are_refused(low, high):
    columns = {"a": A, "b": B, low: A - 30, high: A + 30}
    assert refused(Y, columns) == [low, high]
    assert refused(Y, columns, levels=0.9) == [low]


def test_neuralforecasts_parameters_and_lone_quantiles_are_refused():
    y, a = (Y - 1000) / 50, (A - 1000) / 50
    columns = {"m": a, "m-loc": a, "m-scale": 0.5 + noise(4) / 20, "n_ql0.1": B / 50 - 21}
    assert refused(y, columns | {"n_ql0.5": B / 50 - 20}) == ["m-scale", "n_ql0.1"]


def test_a_leak_is_found_in_a_long_table_and_in_a_wide_one():
    y, series = noise(0, 100_000), np.arange(100_000) % 700
    a = y + noise(1, 100_000)
    assert refused(y, {"a": a, "error": y - a}, series=series) == ["error"]
    columns = {f"m{k}": Y + 30 * noise(k + 1) for k in range(1000)}
    assert refused(Y, columns | {"z": Y + 2 * (Y - columns["m7"]) + 900}) == ["z"]


@pytest.mark.parametrize(
    "front",
    [["index"], ["level_0", "index"], ["Unnamed: 0.1", "Unnamed: 0"], ["X.1", "X"], ["...1"]],
)
def test_a_saved_index_is_skipped_though_rows_were_dropped(front):
    frame = pl.DataFrame({**{name: [1, 2, 5] for name in front}, "y": Y[:3], "a": A[:3]})
    panel = read_panel(as_table(frame), Roles(target="y"))
    assert (panel.experts, [*panel.skipped]) == (["a"], front)


def test_a_model_may_share_a_name_with_an_index():
    frame = pl.DataFrame({"y": [4, 5, 6], "X": [3, 7, 5], "index": [4.5, 5, 6]})
    assert read_panel(as_table(frame), Roles(target="y")).experts == ["X", "index"]


@pytest.mark.skipif(not SHARED.is_dir(), reason="no real tables in ../shared/data")
@pytest.mark.parametrize("name", ["flu_admissions", "regional_load", "wider/car_parts"])
def test_real_models_pass_and_a_copy_among_them_does_not(name):
    path = SHARED / f"forecasts/{name}.parquet"
    task, table = json.loads((path.parent / "tasks.json").read_text())[path.stem], read_table(path)
    level = "quantile" if task["loss"] == "pinball" else None
    roles = Roles("y", "time", "known_at", by=task["by"], id=task["id"], quantile=level)
    panel = read_panel(table, roles)
    columns = dict(zip(panel.experts, panel.forecasts.T, strict=True)) | {"copy": panel.outcomes}
    how = {"series": panel.series, "time": panel.time, "levels": panel.levels}
    assert refused(panel.outcomes, columns, **how) == ["copy"]
