"""Resuming from a saved state, against one uninterrupted run."""

import pickle
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from support import forecasts_and_outcomes

import hannan
from hannan.tasks.rules import RULES

DAYS, EXPERTS, KEYS = 70, ["a", "b", "c"], ["day", "shop", "item"]
ROLES = {"time": "day", "by": "shop", "id": "item"}
FIRST = date(2024, 1, 1)


def day(number):
    return FIRST + timedelta(int(number))


def shops(seed=0, days=DAYS):
    """Gaps of every kind, a shop and an expert that start late, and outcomes out of order."""
    rng = np.random.default_rng(seed)
    keys = [
        (day(t), shop, item)
        for t in range(days)
        for shop in ("10", "2", "06")[: 2 + (t > 20)]
        for item in (1, 2)
        if rng.random() < 0.85
    ]
    table = pl.DataFrame(keys, schema=KEYS, orient="row")
    x, y = forecasts_and_outcomes(seed, rows=len(keys), experts=3, gaps=True)
    columns = dict(zip(["y", *EXPERTS], [y, *x.T], strict=True))
    waits = pl.Series([timedelta(int(n)) for n in rng.integers(1, 5, len(keys))])
    return table.with_columns(known=pl.col("day") + waits, **columns).fill_nan(None)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "job.hannan"


def run(table, path=None, **options):
    if "known_at" not in options:
        table = table.drop("known")
    return hannan.combine(table, "y", state=path, **ROLES | options)


def same(found, expected):
    found, expected = (pl.DataFrame(each).sort(KEYS).drop("y") for each in (found, expected))
    assert found.select(KEYS).equals(expected.select(KEYS))
    for name in {"forecast", "lower", "upper"} & set(expected.columns):
        assert_allclose(found[name].to_numpy(), expected[name].to_numpy(), rtol=1e-9)


def without_newcomers(part):
    return part.drop(name for name in EXPERTS if part[name].count() == 0)


OPTIONS = [
    *({"rule": rule, "delay": 1} for rule in RULES),
    {"rule": "auto", "pool": "shop", "interval": 0.8},
    {"rule": "auto", "pool": "shop", "interval": 0.8, "known_at": "known"},
    {"rule": "auto", "delay": 40, "loss": "absolute"},
    {"rule": "mlpoly", "pool": "shop", "delay": 2, "interval": 0.9},
    {"rule": "mlpoly", "known_at": "known", "prior": {"a": 1, "b": 2, "c": 3}},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_any_split_gives_the_forecasts_of_one_run(options, path):
    table = shops()
    cuts = [
        0,
        *sorted(np.random.default_rng(len(str(options))).choice(range(1, DAYS), 8, False)),
        DAYS,
    ]
    parts = [
        table.filter(pl.col("day").is_between(day(a), day(b), "left")) for a, b in pairwise(cuts)
    ]
    found = [run(without_newcomers(part).reverse(), path, **options).to_frame() for part in parts]
    same(pl.concat(found), run(table, **options).to_frame())


@pytest.mark.parametrize("order", [KEYS, ["shop", "day", "item"]])
def test_cuts_within_a_round_or_between_series(order, path):
    table = shops(1).sort(order)
    found = [run(part, path, interval=0.9).to_frame() for part in table.iter_slices(47)]
    same(pl.concat(found), run(table, interval=0.9).to_frame())


def test_quantiles_resume_in_order(path):
    table = pl.concat(shops(2).with_columns(pl.col(EXPERTS) + q, q=q) for q in (0.4, 0.5, 0.6))
    options = {"quantile": "q", "pool": "shop"}
    parts = table.sort("day").partition_by("day")
    found = pl.concat(run(part, path, **options).to_frame() for part in parts[:12])
    expected = run(pl.concat(parts[:12]), **options).to_frame()
    assert_allclose(found["forecast"].to_numpy(), expected["forecast"].to_numpy(), rtol=1e-9)


@pytest.mark.parametrize("form", ["apart", "outcomes only", "repeated", "whole history"])
def test_a_daily_job_gets_its_outcomes_later(form, path):
    table, options = shops(3, days=45), {"known_at": "known", "interval": 0.9, "pool": "shop"}
    found, scored = [], 0.0
    for today in map(day, range(45)):
        now = table.with_columns(y=pl.when(pl.col("known") <= today).then("y"))
        new, told = now.filter(day=today), now.filter(known=today)
        if form == "apart" and len(told):
            scored += run(told.drop(EXPERTS), path, **options).audit().loss
        given = {
            "apart": new,
            "outcomes only": pl.concat([told.drop(EXPERTS), new], how="diagonal"),
            "repeated": pl.concat([told, new]),
            "whole history": now.filter(pl.col("day") <= today),
        }[form]
        done = run(given, path, **options)
        assert done.changes.revised_outcomes == done.changes.changed_forecasts == 0
        found.append(done.to_frame().filter(day=today))
        scored += done.audit().loss
    whole = run(now, **options)
    same(pl.concat(found), whole.to_frame())
    assert scored == pytest.approx(whole.audit().loss)


def test_a_retry_repeats_the_run_and_an_overlap_learns_nothing_twice(path):
    table = shops(4)
    early, late = table.filter(pl.col("day") < day(50)), table.filter(pl.col("day") >= day(40))
    for part in early, late:
        first = run(part, path)
        saved = path.read_bytes()
        again = run(part.reverse(), path)
        assert (again.changes.retry, path.read_bytes()) == (True, saved)
        same(again.to_frame(), first.to_frame())
    same(again.to_frame(), run(table).to_frame().filter(pl.col("day") >= day(40)))
    assert again.changes.repeated_rows == len(early) + len(late) - len(table)
    assert again.audit().bound == pytest.approx(run(table).audit().bound)

    with pytest.raises(hannan.InputError, match=r"no row could be forecast.*rebuild"):
        run(early.filter(pl.col("day") < day(10)), path)


@pytest.mark.parametrize(("number", "too_late"), [(3, 1), (60, 0)])
def test_a_revised_outcome_is_counted_once_and_learned_within_the_window(number, too_late, path):
    table = shops(5).with_columns(pl.col("y", "a").fill_null(20))
    past = table.filter(pl.col("day") < day(65))
    run(past, path)
    row = table["day"].search_sorted(day(number))
    revised = table.with_columns(y=pl.when(pl.row_index() == row).then(-5).otherwise("y"))
    changes = run(revised.filter(pl.col("day") < day(66)), path).changes
    assert (changes.revised_outcomes, changes.revised_too_late) == (1, too_late)
    last = run(revised, path)
    assert last.changes.revised_outcomes == 0
    same(last.to_frame().tail(20), run(table if too_late else revised).to_frame().tail(20))


def test_empty_rows_for_days_to_come_and_a_corrected_latest_round(path):
    table = shops(6).with_columns(pl.col("a").fill_null(20))
    calendar = table.with_columns(pl.when(pl.col("day") <= day(9)).then(pl.col("y", *EXPERTS)))
    calendar = calendar.with_columns(pl.when(pl.col("day") < day(9)).then("y"))
    run(calendar.with_columns(a=pl.when(day=day(9)).then(99).otherwise("a")), path)
    run(calendar, path)
    same(run(table, path).to_frame(), run(table).to_frame())


def test_the_file_does_not_grow_with_the_rounds_learned(path):
    sizes = []
    for days in 60, 1500:
        path.unlink(missing_ok=True)
        run(shops(7, days).with_columns(pl.col("y").fill_null(20)), path)
        sizes.append(path.stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"rule": "boa"}, "--rule is boa in this run, but hedge"),
        ({"rate": 2}, "--rate is 2.0"),
        ({"loss": "absolute"}, "--loss"),
        ({"delay": 1}, "--delay"),
        ({"pool": "shop"}, "--pool is shop in this run, but not given"),
        ({"by": ["shop", "item"], "id": None}, "--by"),
        ({"interval": 0.9}, "--interval"),
        ({"known_at": "known"}, "--known-at"),
        ({"prior": {"a": 5, "b": 1, "c": 1}}, "--prior"),
    ],
)
def test_options_that_contradict_the_state_are_refused_by_name(options, named, path):
    run(shops().head(99), path, rule="hedge")
    saved = path.read_bytes()
    with pytest.raises(hannan.InputError, match=named):
        run(shops().tail(99), path, **{"rule": "hedge"} | options)
    assert path.read_bytes() == saved


def test_a_state_needs_times(path):
    with pytest.raises(hannan.InputError, match="--state needs --time"):
        hannan.combine(shops().select("y", *EXPERTS), "y", state=path)
    assert not path.exists()


def test_whole_times_and_keys_may_later_turn_out_not_to_be(path):
    table = pl.DataFrame(
        {"t": [1.0, 2, 2.5, 3], "k": 7, "y": [1, 2, 3, 4], "a": [2, 1, 5, 3], "b": 2.5}
    )
    options = {"rule": "boa", "time": "t", "by": "k"}
    hannan.combine(table.head(2), "y", state=path, **options)
    later = table.tail(2).with_columns(pl.col("k").cast(str)).rename({"a": "A"})
    found = hannan.combine(later, "y", state=path, **options).forecast
    assert_allclose(found, hannan.combine(table, "y", **options).forecast[2:])


@pytest.mark.parametrize("rule", [*RULES, hannan.FixedShare(0.1, 0.2)], ids=str)
def test_a_live_object_goes_on_after_saving(rule, path):
    x, y = forecasts_and_outcomes(8, gaps=True)
    options = {"interval": 0.9, "prior": dict(enumerate([1, 2, 3, 4, 5]))}
    models = [hannan.Combiner(rule, **options) for _ in range(2)]
    for t, row in enumerate(x):
        if t % 17 == 0:
            models[0].save(path)
            models[0] = hannan.Combiner.load(path)
        said = []
        for model in models:
            present = {k: value for k, value in enumerate(row) if not np.isnan(value)}
            said.append((model.predict(present, key=(day(t), "north")), *model.interval))
            if t >= 2:
                model.update(y[t - 2], key=(day(t - 2), "north"))
        assert_allclose(*said, rtol=1e-12)


def test_a_game_can_be_pickled():
    game = hannan.Game(hannan.AdaGrad(hannan.Ball(2)))
    for gradient in [1, 2], [3, -1]:
        game.decide()
        game.pay(gradient)
    assert_allclose(pickle.loads(pickle.dumps(game)).decide(), game.decide())
