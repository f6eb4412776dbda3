"""`run.explain`, and `run.plot` on some series and times. The data is synthetic."""

import json
import pickle
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from matplotlib import pyplot

import hannan
from hannan.tasks.rules import RULES

DAY, EXPERTS, WILD_DAY = date(2024, 1, 1), ["a", "b", "c", "d"], 20
PANEL = {"target": "y", "time": "day", "by": "shop"}


def shops(days=24, levels=None):
    """Every expert is 5 too low. `c` is often absent, and `d` is once 1,000 times too high."""
    rng, rows = np.random.default_rng(0), []
    for t in range(days):
        for shop, size in ("north", 100), ("south", 60):
            y = size + 10 * np.sin(t / 3) + rng.normal()
            for level in levels or [None]:
                said = dict(zip(EXPERTS, y - 5 + rng.normal(0, [1, 2, 3, 4]), strict=True))
                said["c"] = None if t % 3 == 2 else said["c"]
                said["d"] *= 1000 if t == WILD_DAY else 1
                keys = {"day": DAY + timedelta(t), "shop": shop} | ({"q": level} if level else {})
                rows.append(keys | {"y": y} | said)
    return pl.DataFrame(rows)


def total(why):
    return sum(each.contribution for each in why.experts) + sum(why.offset.values())


def numbers(why):
    return why.to_frame().select("weight", "contribution", "recent_score").to_numpy()


@pytest.mark.parametrize("levels", [None, (0.4, 0.6)])
@pytest.mark.parametrize("pool", [None, "shop"])
@pytest.mark.parametrize("rule", RULES)
def test_the_parts_add_up_to_the_forecast(rule, pool, levels):
    levels = None if rule == "ridge" else levels
    frame, quantile = shops(22, levels), "q" if levels else None
    run = hannan.combine(frame, **PANEL, rule=rule, pool=pool, quantile=quantile, delay=1)
    wild = frame["d"].arg_max()
    for row in 0, wild, len(frame) - 1:
        why = run.explain(row)
        assert why.forecast == run.forecast[row]
        assert total(why) == pytest.approx(why.forecast, rel=1e-9)
        assert [each.weight for each in why.experts] == pytest.approx(run.weights.row(row))
        assert not {"not itemised", "adjusted after the rule"} & why.offset.keys()
    assert run.explain(wild).experts[2].status == "absent"


@pytest.mark.parametrize("pool", [None, "shop"])
def test_the_named_parts_leave_nothing_over_unless_the_forecast_is_clipped(pool):
    frame = pl.concat([shops(40).with_columns(hour=hour) for hour in (1, 2)]).sort("day")
    promotion = pl.col("day").dt.day() % 4 == 0
    frame = frame.with_columns(promo=promotion, y=pl.col("y") + 6 * promotion + pl.col("hour"))
    run = hannan.combine(frame, **PANEL, id="hour", context="promo", pool=pool)
    why = run.explain({"day": "2024-02-04", "shop": "north", "hour": 1})
    assert "held within the range seen" not in why.offset
    assert sum(why.offset.values()) == pytest.approx(run.offset[why.row])
    assert why.offset["context (promo)"] > 0 < why.offset["steady bias"]
    assert "past of rows with this id" in why.offset


def test_crossed_quantiles_and_certain_probabilities_are_named():
    frame = shops(4, (0.4, 0.6))
    run = hannan.combine(frame, **PANEL, rule="uniform", quantile="q")
    row = run.offset.abs().arg_max()
    assert run.explain(row).offset == {"quantiles put in order": pytest.approx(run.offset[row])}
    why = hannan.combine([[0.0, 0.5]], [1], loss="log", rule="uniform").explain(0)
    assert why.offset == {"probabilities kept off 0 and 1": pytest.approx(5e-7)}


@pytest.mark.parametrize("pool", [None, "shop"])
@pytest.mark.parametrize("rule", ["auto", "bayes"])
def test_a_class_has_its_parts_and_its_record(tmp_path, rule, pool):
    rows = [
        (t, shop, name, 1.0 if t % 3 == k else None, a, b)
        for t in range(12)
        for shop in ("north", "south")
        for k, (name, a, b) in enumerate([("x", 0.33, 0.8), ("y", 0.33, 0.2), ("z", 0.33, None)])
    ]
    frame = pl.DataFrame(rows, ["day", "shop", "kind", "y", "a", "b"], orient="row")
    options = PANEL | {"pmf": "kind", "rule": rule, "pool": pool}
    run = hannan.combine(frame, **options)
    why = run.explain(-1, recent=3)
    assert total(why) == pytest.approx(run.forecast[-1], rel=1e-9)
    assert ("sharpened or flattened" in why.offset) == (rule == "auto")
    assert (why.experts[1].forecast, why.experts[1].status) == (0, "used")
    assert tuple(vars(why.experts[0].record).values()) == pytest.approx((3, np.log(3), 0))
    hannan.combine(frame[:60], **options, state=tmp_path / "job", window=5)
    later = hannan.combine(frame[60:], **options, state=tmp_path / "job", window=5)
    np.testing.assert_allclose(numbers(later.explain(-1, recent=3)), numbers(why))


@pytest.mark.parametrize(("value", "reason"), [(1e6, "far from"), (0.0, "next to nothing")])
def test_it_says_who_was_set_aside_and_why(value, reason):
    frame = shops(WILD_DAY)
    frame[-2, "d"] = value
    why = hannan.combine(frame, **PANEL).explain(-2)
    assert [each.status for each in why.experts] == ["used"] * 3 + ["set aside"]
    assert why.experts[3].weight == 0
    assert reason in why.experts[3].reason in " ".join(str(why).split())


def test_the_record_is_of_outcomes_known_at_the_time():
    frame = shops(16)
    why = hannan.combine(frame, **PANEL, rule="mlpoly", delay=2).explain(24, recent=5)
    known = frame.filter(pl.col("shop") == "north")[5:10]  # row 24 is its day 12
    for each in why.experts:
        errors = (known[each.name] - known["y"]).drop_nulls().to_numpy()
        expected = len(errors), np.sqrt(np.mean(errors**2)), errors.mean()
        assert tuple(vars(each.record).values()) == pytest.approx(expected)
    assert why.recent_rounds == why.record.rows == 5


def test_a_row_without_experts_has_no_forecast():
    why = hannan.combine([[1, 2], [np.nan, np.nan]], [1, 2]).explain(1)
    assert why.forecast is None
    assert not why.offset
    assert "every expert was absent" in str(why)


@pytest.mark.parametrize("day", ["2024-01-03", date(2024, 1, 3), np.datetime64("2024-01-03")])
def test_keys_pick_a_row(day):
    run = hannan.combine(shops(5), **PANEL, rule="uniform")
    assert run.explain({"shop": "south", "day": day}) == run.explain(5) == run.explain(-5)


@pytest.mark.parametrize("parts", [None, 2])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        (10, "no row 10; they go from 0 to 9"),
        ("north", "a position, or a dict"),
        ({"shop": "north"}, "5 rows have shop north"),
        ({"shop": "west"}, "no row has shop west"),
        ({"town": 1}, "no key 'town'; choose from"),
        ({"day": "soon"}, "cannot read 'soon' as a time"),
    ],
)
def test_a_bad_choice_of_row_is_refused(row, message, parts):
    with pytest.raises(hannan.InputError, match=message):
        hannan.combine(shops(5), **PANEL, rule="uniform", parts=parts).explain(row)


def test_changed_arrays_are_refused():
    forecasts = np.array([[1.0, 2], [3, 4]])
    run = hannan.combine(forecasts, [1, 3], rule="uniform")
    forecasts[1] = 9
    with pytest.raises(hannan.InputError, match="changed since this run"):
        run.explain(1)


def test_names_stay_text_and_the_data_is_plain():
    name = "<b>$x$\x1b[2J"
    frame = shops(5).rename({"a": name}).with_columns(shop=pl.col("shop") + "<i>")
    why = hannan.combine(frame.to_pandas(), **PANEL, rule="uniform", interval=0.8).explain(8)
    assert "&lt;b&gt;$x$" in why._repr_html_()
    assert not any(each in why._repr_html_() for each in ("<b>", "<i>", "\x1b"))
    assert "\x1b" not in str(why)
    assert json.loads(json.dumps(why.to_dict(), allow_nan=False))["experts"][0]["name"] == name
    assert why.to_frame()["contribution"].sum() == pytest.approx(why.forecast)
    assert pickle.loads(pickle.dumps(why)) == why


def test_many_experts_print_in_a_few_lines():
    forecasts = np.random.default_rng(0).normal(size=(3, 300))
    text = str(hannan.combine(forecasts, [0, 0, 0], rule="mlpoly").explain(2))
    assert "280 others" in text
    assert text.count("\n") < 30


@pytest.mark.parametrize("parts", [None, 2])
@pytest.mark.parametrize("pool", [None, "shop"])
def test_a_daily_job_explains_as_one_run_does(tmp_path, pool, parts):
    frame, options = shops(), PANEL | {"pool": pool, "delay": 1, "interval": 0.8}
    job = options | {"state": tmp_path / "job", "window": 6, "parts": parts}
    whole = hannan.combine(frame, **options)
    first = hannan.combine(frame[:40], **job)
    later = hannan.combine(frame[38:], **job)
    for run, row, same in (first, 9, 9), (later, 3, 41), (later, -1, -1):
        ours, theirs = run.explain(row, recent=3), whole.explain(same, recent=3)
        assert ours.keys == theirs.keys
        np.testing.assert_allclose(numbers(ours), numbers(theirs), rtol=1e-8)
    assert later.explain({"shop": "south", "day": "2024-01-21"}).row == 3
    with pytest.raises(hannan.InputError, match="this run did not forecast"):
        later.explain(0)


def test_a_row_older_than_the_window_has_its_offset_in_total(tmp_path):
    frame, job = shops(), PANEL | {"state": tmp_path / "job", "window": 3}
    hannan.combine(frame[:20], **job)
    run = hannan.combine(frame[20:], **job)
    assert run.explain(2).offset == {"not itemised": pytest.approx(run.offset[2])}


def test_a_series_in_chunks_is_refused(monkeypatch):
    monkeypatch.setattr("hannan.engine.partitions.work.fits_in_memory", lambda cells: False)
    with pytest.raises(hannan.InputError, match="run in chunks of time"):
        hannan.combine(shops(5), **PANEL, rule="uniform", parts=2).explain(1)


def drawn(figure):
    """The first panel's dots, and the figure's titles."""
    pyplot.close(figure)
    return figure.axes[0].lines[0].get_ydata(), [text.get_text() for text in figure.texts]


@pytest.mark.parametrize("series", ["south", {"shop": "south"}])
def test_a_plot_takes_a_series_and_a_range_of_times(series):
    frame = shops()
    run = hannan.combine(frame, **PANEL, rule="mlpoly")
    dots, titles = drawn(run.plot(series=series, start="2024-01-03", end=date(2024, 1, 9)))
    assert dots.tolist() == frame.filter(pl.col("shop") == "south")["y"][2:9].to_list()
    assert "Weights over time: shop south" in titles


def test_a_plot_ends_with_the_whole_of_its_last_day_and_needs_no_outcomes():
    hours = [datetime(2024, 1, 1) + timedelta(hours=6 * k) for k in range(12)]
    frame = shops(6).select(EXPERTS, t=pl.Series(hours), y=pl.Series([80.0] * 8 + [None] * 4))
    run = hannan.combine(frame, "y", time="t", rule="uniform", expert=EXPERTS)
    assert len(drawn(run.plot("forecast", end="2024-01-02"))[0]) == 8
    assert np.isnan(drawn(run.plot(start="2024-01-03"))[0]).all()


@pytest.mark.parametrize(
    ("names", "chosen", "message"),
    [
        ((), {"series": "west"}, "no series has shop west"),
        ((), {"start": "2030-01-01"}, "two rounds or more"),
        ((), {"end": 3}, "cannot read 3 as a time"),
        (("experts",), {"series": "north"}, "these series and times have no figure"),
    ],
)
def test_a_bad_choice_for_a_plot_is_refused(names, chosen, message):
    with pytest.raises(hannan.InputError, match=message):
        hannan.combine(shops(5), **PANEL, rule="uniform").plot(*names, **chosen)


@pytest.mark.parametrize("backend", ["inline", "agg"])
def test_a_notebook_shows_a_figure_once(monkeypatch, backend):
    figure = hannan.combine(shops(5), **PANEL, rule="uniform").plot("weights")
    monkeypatch.setattr(pyplot, "get_backend", lambda: backend)
    figure._repr_mimebundle_(include=None, exclude=None)
    assert pyplot.fignum_exists(figure.number) == (backend != "inline")
    pyplot.close(figure)
