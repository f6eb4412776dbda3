"""What a run on a hub learns from, and what it is scored on."""

import json
import shutil

import hubs
import numpy as np
import polars as pl
import pytest
from hubs import DAY, SATURDAYS, build, rounds, save, weekly
from support import SHARED, assert_alike, needs_shared

import hannan
from hannan.errors import InputError

UNITS = {"count": 1000.0, "<share>": 0.001}


def combine(hub, **options):
    return hannan.combine(hub, rule="mlpoly", **options)


def revised():
    """Each outcome is first reported as 5, which `low` says, and ends as 25, which `high` says."""
    first = weekly(as_of=pl.col("date") + 4 * DAY, observation=5.0)
    return pl.concat([first, weekly(as_of=pl.col("date") + 300 * DAY, observation=25.0)])


def pinball(frame, forecast="forecast"):
    error, level = frame["observation"] - frame[forecast], frame["output_type_id"]
    return (error * (level - (error < 0))).sum()


@pytest.mark.parametrize("seed", range(2))
def test_no_version_from_after_a_deadline_changes_that_round(tmp_path, seed):
    versions = hubs.ragged_versions(seed)
    hub = build(tmp_path, [rounds(SATURDAYS)], versions)
    before, later_moved = combine(hub).to_frame(), False
    for day in SATURDAYS[1:]:
        out = pl.col("as_of") <= day - 3 * DAY
        added = weekly(as_of=day - 2 * DAY, observation=-50.0).select(versions.columns)
        late = pl.concat([added, versions.filter(~out)]).unique(["date", "as_of"], keep="first")
        for others in (
            late.with_columns(pl.col("observation") * 7),
            late.with_columns(observation=pl.lit(None, pl.Float64)),
            late.filter(pl.col("as_of") == pl.col("as_of").max()),
        ):
            save(pl.concat([versions.filter(out), others]), hub / "target-data" / "time-series.csv")
            moved = before.filter(combine(hub).forecast != before["forecast"])["origin"]
            assert (moved > day).all()
            later_moved |= len(moved) > 0
    assert later_moved


def test_first_reports_are_learned_and_the_latest_are_scored(tmp_path):
    run = combine(build(tmp_path / "revised", [rounds(SATURDAYS)], revised()))
    first = combine(build(tmp_path / "first", [rounds(SATURDAYS)], revised().filter(observation=5)))
    frame, audit = run.to_frame(), run.audit()
    assert run.forecast.equals(first.forecast)
    assert set(frame["observation"]) == {25}
    assert audit.loss == pytest.approx(pinball(frame))
    assert "no revised outcomes" in [each.name for each in audit.guarantee.unmet]
    assert "no revised outcomes" not in [each.name for each in first.audit().guarantee.unmet]
    assert "out by its deadline" in run.summary()
    assert "\\x00" not in run.summary()
    with pytest.raises(InputError, match="--reporting-lag"):
        combine(tmp_path / "revised", delay=1)


def test_a_state_fed_each_deadline_s_hub_gives_the_backtest(tmp_path):
    versions, state = hubs.ragged_versions(1), tmp_path / "state"
    whole = combine(build(tmp_path / "whole", [rounds(SATURDAYS)], versions))
    for count, day in list(enumerate(SATURDAYS, 1))[2:]:
        out = versions.filter(pl.col("as_of") <= day - 3 * DAY)
        live = combine(build(tmp_path / str(day), [rounds(SATURDAYS[:count])], out), state=state)
        ours, theirs = (run.to_frame().filter(origin=day)["forecast"] for run in (live, whole))
        np.testing.assert_allclose(ours, theirs)
    at_once = combine(tmp_path / "whole", state=tmp_path / "another")
    assert at_once.audit().loss == pytest.approx(whole.audit().loss)


@pytest.mark.parametrize("with_state", [False, True])
def test_each_target_is_scored_by_itself(tmp_path, with_state):
    def value(task, model):
        return {"low": 5, "high": 25}[model] * UNITS[task["what"]]

    outcomes = pl.concat(
        weekly(what=pl.lit(name), observation=pl.col("observation") * unit)
        for name, unit in UNITS.items()
    )
    hub = build(
        tmp_path / "hub", [rounds(SATURDAYS, dict.fromkeys(UNITS, "week"))], outcomes, value
    )
    run = combine(hub, state=tmp_path / "state" if with_state else None)
    audit, summary = run.audit(), run.summary()
    assert audit.weighted_interval_score is None
    assert "revisions were used" in summary
    for name, unit in UNITS.items():
        own, alone = audit.targets[name], combine(hub, target=name).audit()
        rows = run.to_frame().filter(what=name)
        rows = rows.with_columns(mean=15 * unit * (0.5 + pl.col("output_type_id")))
        assert own.loss == pytest.approx(pinball(rows))
        assert own.comparators["mean"].loss == pytest.approx(pinball(rows, "mean"))
        best = alone.comparators["best_expert"].loss
        assert own.comparators["best_expert"].loss == pytest.approx(best)
        assert own.verdict.score == pytest.approx(alone.verdict.score)
        assert f"Target {name}: 48 scored rows" in summary
    assert summary.count("this run  ") == 2
    assert set(json.loads(json.dumps(audit.to_dict()))["targets"]) == set(UNITS)
    assert set(hannan.audit(hub, forecast="low").targets) == set(UNITS)
    assert "of 2 targets" in run._repr_html_()
    if not with_state:
        run.report(tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text()
        assert "<h2>&lt;share&gt;</h2>" in page
        assert 'id="comparators"' not in page and 'id="regret"' not in page


def test_levels_0_and_1_are_combined(tmp_path):
    hub = build(tmp_path, [rounds(SATURDAYS)], weekly(), levels=(0, 0.5, 1))
    run = combine(hub)
    frame = run.to_frame()
    assert set(frame["output_type_id"]) == {0, 0.5, 1}
    assert run.audit().loss == pytest.approx(pinball(frame))


@needs_shared
def test_the_rsv_hub_looks_at_no_later_version(tmp_path):
    source = SHARED / "published" / "rsv-hub"
    hub, models = tmp_path / "hub", ["RSVHub-baseline", "UM-DeepOutbreak"]
    for folder in "hub-config", *(f"model-output/{name}" for name in models):
        shutil.copytree(source / folder, hub / folder)
    versions = pl.read_parquet(source / "target-data" / "time-series.parquet")
    save(versions, hub / "target-data" / "time-series.parquet")
    before = combine(hub).to_frame()
    day = before["reference_date"].unique().sort()[15]
    late = pl.col("as_of") > day - 3 * DAY
    changed = versions.with_columns(pl.col("observation") * (1 + 9 * late))
    save(changed, hub / "target-data" / "time-series.parquet")
    moved = before.filter(combine(hub).forecast != before["forecast"])
    assert moved["reference_date"].min() == day + 7 * DAY


@pytest.mark.parametrize("parts", [2, 16])
def test_the_targets_audits_add_up_over_partitions(tmp_path, parts):
    outcomes = pl.concat(
        weekly(what=pl.lit(name), observation=pl.col("observation") * unit)
        for name, unit in UNITS.items()
    )
    hub = build(tmp_path / "hub", [rounds(SATURDAYS, dict.fromkeys(UNITS, "week"))], outcomes)
    parted, whole = (combine(hub, parts=n).audit() for n in (parts, 1))
    assert [own.scored_rows for own in parted.targets.values()] == [48, 48]
    assert_alike(parted.to_dict(), whole.to_dict())
