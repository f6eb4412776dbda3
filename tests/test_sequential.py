"""A job's confidence sequences, which may be read after every run."""

import runpy
from dataclasses import astuple

import numpy as np
import polars as pl
import pytest
from support import ROOT, shops

import hannan
from hannan.inference.sequential import LeadTotals, leads
from hannan.monitor.performance import loses_to_the_mean

ever_excludes_zero = runpy.run_path(str(ROOT / "benchmarks" / "evidence.py"))["ever_excludes_zero"]
ROLES = {"time": "day", "by": "shop", "ignore": "region", "rule": "mlpoly", "delay": 2}


@pytest.mark.parametrize(("series", "ahead"), [(1, 1), (20, 4)])
def test_the_level_holds_when_it_is_read_after_every_round(series, ahead):
    assert np.mean([ever_excludes_zero(seed, 1, 300, series, ahead) for seed in range(100)]) <= 0.05
    assert ever_excludes_zero(0, 0.4, 1000, series, ahead)


def test_it_follows_a_mean_that_drifts_even_for_the_most_skewed_leads():
    chances, missed = np.linspace(0.02, 0.3, 400), 0
    for seed in range(100):
        each = np.where(np.random.default_rng(seed).random(400) < chances, -1.0, 0.1)
        truth = (0.1 - 1.1 * chances).cumsum()
        excess = zip(each.cumsum() - truth, (each**2).cumsum(), strict=True)
        missed += any(LeadTotals(0, 0, v, 1).log_evidence(abs(s)) > np.log(40) for s, v in excess)
    assert missed <= 5


def test_the_interval_passes_zero_where_the_e_value_reaches_forty():
    for total in range(0, 200, 5):
        lead = LeadTotals(1000, total, 300, 2).conclude()
        assert (lead.low > 0) == (lead.e_ahead > 40) and lead.e_behind < 1


@pytest.mark.parametrize("parts", [1, 4])
def test_a_jobs_leads_are_those_of_its_issued_forecasts_on_the_corrected_outcomes(parts, tmp_path):
    table, state = shops(count=3, gaps=False), tmp_path / "job"
    wrong = table.with_columns(y=pl.when(day=30).then(25.0).otherwise("y"))
    issued = pl.concat(
        hannan.combine(part, "y", state=state, parts=parts, **ROLES).to_frame()
        for part in (wrong[:60], wrong[60:])
    )["forecast"]
    hannan.combine(table.filter(day=30)[["shop", "day", "region", "y"]], "y", state=state, **ROLES)
    mean = table.select(pl.mean_horizontal(*"abcd")).to_series()
    each = leads(*(((own - table["y"]) ** 2).to_numpy() for own in (issued, mean)))
    wanted = LeadTotals(120, each.sum(), each @ each, streams=3 * 3).conclude()
    status = hannan.show_state(state)
    assert astuple(status.leads["mean"]) == pytest.approx(astuple(wanted))
    assert f"{wanted.low:+.3f}" in status.summary() and "median" in status.to_dict()["leads"]


def test_rounding_gives_no_lead(tmp_path):
    y = np.random.default_rng(0).random(300)
    table = pl.DataFrame({"t": range(300), "y": y} | dict.fromkeys("abc", y))
    hannan.combine(table, "y", time="t", expert=[*"abc"], rule="mlpoly", state=tmp_path / "job")
    assert [lead.mean for lead in hannan.show_state(tmp_path / "job").leads.values()] == [0, 0]


def test_one_huge_loss_raises_no_alarm_and_a_lasting_one_does():
    mean = np.ones(40)
    assert not loses_to_the_mean(np.where(np.arange(40) == 20, 1e9, 1.0), mean).any()
    assert loses_to_the_mean(3 * mean, mean)[9:].all()
