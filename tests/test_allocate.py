"""Allocation, the switching comparator, its test, and auditing forecasts made elsewhere."""

import itertools
import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from support import EXAMPLE, ROOT, command, forecasts_and_outcomes

import hannan

LAB = ROOT / "examples" / "lab" / "losses.csv"


@pytest.mark.parametrize("seed", range(8))
def test_the_switching_comparator_against_brute_force(seed):
    losses = np.random.default_rng(seed).integers(-2, 4, (7, 3)) / 10
    paths = np.array(list(itertools.product(range(3), repeat=7)))
    totals, changes = losses[np.arange(7), paths].sum(axis=1), (np.diff(paths) != 0).sum(axis=1)
    run = hannan.allocate(losses)
    for switches in 0, 1, 2, 4, 50:
        best = run.audit(switches=switches).comparators["switching"]
        assert best.loss == approx(totals[changes <= switches].min())
        lengths = np.diff([*(stretch.round for stretch in best.path), 8])
        followed = np.repeat([stretch.expert for stretch in best.path], lengths)
        assert len(best.path) <= switches + 1
        assert losses[np.arange(7), followed].sum() == approx(best.loss)


def test_comparators_add_up_over_series_and_keep_one_expert_within_a_round():
    rng = np.random.default_rng(0)
    losses = rng.random((2, 10, 2, 3))  # series, round, row, expert
    keys = pl.DataFrame(list(np.ndindex(2, 10, 2)), schema=["s", "t", "i"], orient="row")
    frame = keys.hstack(pl.DataFrame(losses.reshape(-1, 3))).sample(
        fraction=1, shuffle=True, seed=0
    )
    asked = {"switches": 2, "segments": [4]}
    together = hannan.allocate(frame, by="s", time="t", id="i").audit(**asked).comparators
    apart = [hannan.allocate(series.sum(axis=1)).audit(**asked).comparators for series in losses]
    for name, comparator in together.items():
        assert comparator.loss == approx(sum(each[name].loss for each in apart))


def test_chance_is_not_reported_as_drift():
    rng = np.random.default_rng(1)
    tests = [hannan.allocate(rng.random((60, 3))).audit().shuffle_test for _ in range(100)]
    assert all(test.gain > 0 for test in tests)
    assert sum(test.p_value <= 0.05 for test in tests) <= 10


def test_copies_of_a_series_are_not_more_evidence():
    one = pl.DataFrame(np.random.default_rng(2).random((60, 3)))
    copies = pl.concat(one.with_columns(copy=pl.lit(f"c{n}")) for n in range(20))
    alone, repeated = hannan.allocate(one).audit(), hannan.allocate(copies, by="copy").audit()
    assert repeated.shuffle_test.p_value == alone.shuffle_test.p_value


@pytest.mark.parametrize("rounds", [400, 50_000])
def test_drift_is_found_and_the_test_is_seeded(rounds):
    losses = np.random.default_rng(3).random((rounds, 2))
    losses[rounds // 2 :, 0] += 0.3
    losses[: rounds // 2, 1] += 0.3
    run = hannan.allocate(losses)
    assert run.audit().shuffle_test.p_value == 0.005
    assert (
        run.audit(seed=4).shuffle_test == run.audit(seed=4).shuffle_test != run.audit().shuffle_test
    )


def test_draws_follow_the_weights_and_the_seed():
    losses = np.tile([1.0, 2.0, np.nan, 3.0], (20_000, 1))
    options = {"rule": "uniform", "prior": [1, 3, 5, 4]}
    drawn = hannan.allocate(losses, draw=1, **options).drawn
    assert_allclose(np.bincount(drawn) / len(drawn), [1 / 8, 3 / 8, 0, 4 / 8], atol=0.01)
    assert (hannan.allocate(losses[:50], draw=1, **options).drawn == drawn[:50]).all()
    assert (hannan.allocate(losses, draw=2, **options).drawn != drawn).any()


def test_next_weights_are_those_of_one_more_round():
    losses = np.random.default_rng(4).random((30, 3))
    following = hannan.allocate(losses[:-1], delay=1).next_weights
    assert list(following.values()) == approx(hannan.allocate(losses, delay=1).weights[-1])


def test_auditing_our_own_forecasts_gives_the_runs_comparators():
    x, y = forecasts_and_outcomes(5, gaps=True)
    run = hannan.combine(x, y, rule="mlpoly", loss="absolute")
    outside = hannan.audit(x, y, run.forecast, loss="absolute")
    assert outside.comparators == run.audit().comparators
    assert outside.guarantee.verdict == "none claimed"


def test_the_allocate_command(tmp_path):
    options = ["--rule", "hedge", "--restart-at", 401, "--switches", 1, "--draw", 0]
    done = command("allocate", LAB, *options, "--out", "o.csv", "--json", "a.json", cwd=tmp_path)
    assert "oracle" in done.stdout
    assert "drift" not in done.stdout  # these rows have an order but no time
    audit = json.loads((tmp_path / "a.json").read_text())
    assert [stretch["expert"] for stretch in audit["comparators"]["switching"]["path"]] == [
        "expert_1",
        "expert_3",
    ]
    assert audit["guarantee"]["comparator"] == "best_per_segment"
    assert pl.read_csv(tmp_path / "o.csv")["loss"].sum() == approx(139.536404411958)


def test_the_audit_command():
    done = command("audit", EXAMPLE, "--target", "demand", "--forecast", "Vendor", "--json", "-")
    audit, table = json.loads(done.stdout), pl.read_csv(EXAMPLE)
    assert audit["loss"] == approx(((table["vendor"] - table["demand"]) ** 2).sum())
    assert "vendor" not in audit["experts"]


@pytest.mark.parametrize("parts", [1, 4, 8])
def test_a_run_is_an_oracle_if_any_partition_reaches_a_restart(parts):
    lengths = {"a": 3, "b": 3, "c": 9, "d": 3}
    rows = [(s, t, t * 7 % 5 / 5, t * 3 % 4 / 4) for s, n in lengths.items() for t in range(n)]
    frame = pl.DataFrame(rows, schema=[*"stxy"], orient="row")
    run = hannan.allocate(frame, by="s", time="t", rule="mlpoly", restart_at=[2, 6], parts=parts)
    assert run.audit().oracle == "told to restart before round 2, 6"
