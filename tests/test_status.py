"""`hannan state show`, against figures worked out from the tables themselves."""

import json
import shutil
from datetime import date

import numpy as np
import polars as pl
import pytest
import typer
from pytest import approx
from support import ROOT, shops
from typer.testing import CliRunner

import hannan
from hannan.cli.show import show

DAY, EXPERTS = pl.col("day"), list("abcd")
SAVED = ROOT / "tests" / "saved" / "format-1"
TABLE = shops(0, 4, 20, gaps=False).drop("region").with_columns(d=pl.when(DAY < 17).then("d"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "job.hannan"


def run(table, path, **options):
    options = {"time": "day", "by": "shop", "rule": "mlpoly"} | options
    return hannan.combine(table, "y", state=path, **options)


def call(*arguments):
    app = typer.Typer()
    app.command()(show)
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.mark.parametrize("parts", [None, 3])
def test_the_figures_are_those_of_the_issued_forecasts(parts, path):
    table = TABLE.with_columns(y=pl.when(DAY < 19).then("y"))
    pieces = table.filter(DAY < 18), table.filter(DAY >= 18)
    issued = [run(piece, path, window=5, parts=parts).forecast for piece in pieces]
    saved, status = path.read_bytes(), hannan.show_state(path)
    assert path.read_bytes() == saved
    assert (status.present, status.waiting, status.waiting_since) == ("19", 4, "19")
    assert (status.series, status.outcomes, status.runs, status.window) == (4, 76, 2, 5)
    assert [each.last_seen for each in status.experts.values()] == ["19", "19", "19", "16"]

    scored = table.with_columns(
        ours=pl.concat(issued),
        mean=pl.mean_horizontal(EXPERTS),
        median=pl.concat_list(EXPERTS).list.median(),
    ).filter(DAY < 19)
    for period, rows in ("lifetime", scored), ("recent", scored.filter(DAY >= 14)):
        losses = rows.select((pl.exclude("day", "shop") - pl.col("y")) ** 2)
        total, found = losses.sum().row(0, named=True), getattr(status, period)
        assert (found.rows, found.loss) == (len(rows), approx(total["ours"]))
        assert found.rivals == approx({"mean": total["mean"], "median": total["median"]})
        own = getattr(status.experts["d"], period)
        assert own.loss == approx(total["d"])
        assert own.regret == approx((losses["ours"] - losses["d"]).sum())


@pytest.mark.parametrize("options", [{}, {"rule": "auto", "pool": "shop", "delay": 1}], ids=str)
def test_the_weights_are_those_that_the_next_run_gives(options, path):
    run(TABLE, path, **options)
    hannan.retire_expert(path, "b")
    status = hannan.show_state(path)
    again = TABLE.filter(day=19).with_columns(DAY + 1, y=None)
    weights = run(again, path, **options).weights_frame().select("a", "c").mean().row(0)
    assert [each.weight for each in status.experts.values()] == approx(
        [weights[0], 0, weights[1], 0]
    )
    assert "Retired: b." in status.summary()


def test_it_counts_the_runs_that_can_be_undone_and_follows_each_undo(path):
    seen = []
    for day in range(8):
        run(TABLE.filter(day=day), path, window=3)
        seen.append(hannan.show_state(path))
    for _ in range(seen[-1].undoable_runs):
        hannan.undo_state(path)
        status, wanted = hannan.show_state(path), seen[-2]
        seen.pop()
        assert (status.present, status.runs) == (wanted.present, wanted.runs)
        assert status.lifetime.loss == approx(wanted.lifetime.loss)
        assert status.guarantee.bound == approx(wanted.guarantee.bound)
    assert len(seen) < 8
    with pytest.raises(hannan.InputError, match="older than"):
        hannan.undo_state(path)


def test_jobs_that_allocate_and_learn(tmp_path):
    table = TABLE.filter(shop=0).drop("shop", "d")
    done = hannan.allocate(table.drop("y"), time="day", rule="adahedge", state=tmp_path / "a")
    status = hannan.show_state(tmp_path / "a")
    assert (status.command, list(status.lifetime.rivals)) == ("allocate", ["mean"])
    assert status.guarantee.bound == approx(done.audit().bound)
    whole = hannan.allocate(table.drop("y"), time="day", rule="adahedge")
    weights = dict(whole.next_weights)
    assert {name: each.weight for name, each in status.experts.items()} == approx(weights)

    done = hannan.learn(table, "y", time="day", rule="ogd", state=tmp_path / "l")
    status = hannan.show_state(tmp_path / "l")
    assert (status.command, status.features, status.experts) == ("learn", list("abc"), {})
    assert status.recent.loss == approx(done.audit().loss)
    assert status.recent.rivals == {"best_constant": approx(20 * np.var(table["y"].to_numpy()))}


@pytest.mark.parametrize(
    "name", ["mlpoly.hannan", "auto.hannan", "parts.state", "learn-classes.hannan"]
)
def test_a_file_of_format_1_is_shown_and_left_as_it_is(name, path, tmp_path):
    shutil.copy(SAVED / name, path)
    status = hannan.show_state(path)
    status.report(tmp_path / "page.html")
    assert path.read_bytes() == (SAVED / name).read_bytes()
    assert f"The present is {status.present}" in status.summary() and status.guarantee.bound is None
    assert not status.record_is_whole


def test_the_command_writes_json_and_a_page_in_which_names_stay_text(path, tmp_path):
    name = "<script>\x1b[2J"
    days = pl.lit(date(2024, 3, 1)) + pl.duration(days=DAY)
    run(TABLE.rename({"a": name}).with_columns(day=days), path)
    done = call(path, "--json", tmp_path / "s.json", "--report", tmp_path / "s.html")
    assert "The present is 2024-03-20." in done.stdout and "\x1b" not in done.stdout
    assert "&lt;script&gt;" in (page := (tmp_path / "s.html").read_text()) and "<script" not in page
    facts = json.loads((tmp_path / "s.json").read_text())
    assert facts == json.loads(call(path, "--json", "-").stdout) and name in facts["experts"]
    assert "overwrite" in str(call(path, "--json", path).exception)
    assert "no such file" in str(call(tmp_path / "none").exception)


def test_the_options_are_shown_as_they_would_be_typed(path, tmp_path):
    run(TABLE, path, rule="hedge", rate=0)
    assert "Options: --rule hedge --rate 0.0 --loss square" in hannan.show_state(path).summary()
    table, levels = shops(0, 1, 20, gaps=False).select("day", "y", "a"), [0.1, 0.5, 0.9]
    hannan.learn(table, "y", time="day", rule="ogd", quantile=levels, state=tmp_path / "l")
    said = hannan.show_state(tmp_path / "l").summary()
    assert "--quantile 0.1 --quantile 0.5 --quantile 0.9" in said and "--delay" not in said
