"""What the page, the figures and the notebook's table say, against the data itself."""

import re
import subprocess
import sys
from html.parser import HTMLParser

import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.dates import date2num
from matplotlib.text import Text
from support import (
    AWKWARD_NAMES,
    EXAMPLE,
    ROOT,
    command,
    forecast_table,
    forecasts_and_outcomes,
    shops,
)

import hannan
from hannan.report.page import render_page
from hannan.report.story import Story

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


class Page(HTMLParser):
    """A page as a parser sees it."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.texts = html, [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.texts).split())
        self.figures = [attributes["id"] for tag, attributes in self.tags if tag == "figure"]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.tags and (self.tags[-1][0] != "style" or "{" not in data):
            self.texts.append(data)


@pytest.fixture
def page_of(tmp_path):
    def written(run, **asked):
        run.report(tmp_path / "report.html", **asked)
        return Page((tmp_path / "report.html").read_text(encoding="utf-8"))

    return written


def panels(run, name, **asked):
    return {axes.get_title("left"): axes for axes in run.plot(name, **asked).axes}


def longest_line(axes):
    return max(axes.lines, key=lambda line: len(line.get_xdata())).get_xydata()


@pytest.mark.parametrize(
    ("loss", "name", "measure"),
    [
        ("square", "RMSE", lambda error, y: np.sqrt(np.mean(error**2))),
        ("absolute", "MAE", lambda error, y: np.mean(abs(error))),
        ("percentage", "MAPE", lambda error, y: 100 * np.mean(abs(error / y))),
        ("pinball", "Mean pinball loss", lambda error, y: np.mean(abs(error)) / 2),
    ],
)
def test_the_page_opens_with_the_answer_in_familiar_units(page_of, loss, name, measure):
    x, y = forecasts_and_outcomes(1)
    run = hannan.combine(x, y, loss=loss)
    ours, mean = measure(run.forecast - y, y), measure(x.mean(axis=1) - y, y)
    best, best_name = min((measure(own - y, y), f"column {k}") for k, own in enumerate(x.T))
    opening = page_of(run).text.partition("Forecast against outcome")[0]
    assert f"{name} {ours:.4g}" in opening
    assert f"Against the plain mean {1 - ours / mean:.1%} lower" in opening
    assert f"({best_name}) {abs(1 - ours / best):.1%} lower Clearly better. 95% interval" in opening
    assert f"{1 - ours / mean:.1%} lower" in run.summary().partition("Total regret")[0]


def test_the_summary_opens_with_the_answer_and_the_best_expert_has_one_percentage(page_of):
    x, y = forecasts_and_outcomes(1)
    x[:, 0], x[::2, 0] = y + (x[:, 0] - y) / 4, np.nan
    run = hannan.combine(x, y, rule="mlpoly")
    summary, page = run.summary(), page_of(run).text
    assert summary.startswith("The combined forecast") and summary.count("(column 0)") == 1
    assert "column 0, or the mean where absent" in page
    ours = np.sqrt(np.mean((run.forecast - y)[1::2] ** 2))
    assert f"rows of column 0, this run scores {ours:.4g}." in summary


def test_an_audit_shows_in_a_few_lines():
    audit = hannan.combine(*forecasts_and_outcomes(1, experts=40), rule="mlpoly").audit()
    assert len(repr(audit)) < 1000 and "guarantee: holds" in repr(audit)
    assert all(name in repr(audit) for name in audit.comparators)


@pytest.mark.parametrize(
    ("error", "headline"),
    [
        (0.5, "beat both the plain mean and the best expert"),
        (1, "beat the plain mean and matched the best expert"),
        (1.5, "beat the plain mean but trailed the best expert"),
        (9, "trailed both the plain mean and the best expert"),
    ],
)
def test_the_headline_admits_defeat(tmp_path, error, headline):
    y = np.arange(5.0)
    hannan.audit(y[:, None] + [1, 3], y, y + error, report=tmp_path / "a.html")
    page = Page((tmp_path / "a.html").read_text(encoding="utf-8"))
    assert f"The audited forecast {headline}" in page.text
    assert "weights" not in page.figures


def test_running_regret_is_the_running_sum_of_the_differences():
    x, y = forecasts_and_outcomes(2)
    shuffled = forecast_table(x, y, t=np.arange(len(y)) / 4 - 3).sample(fraction=1, shuffle=True)
    drawn = panels(hannan.combine(shuffled, "y", time="t"), "regret")
    ours, theirs = (hannan.combine(x, y).forecast - y) ** 2, (x - y[:, None]) ** 2
    for title, rival in {
        "Plain mean": (x.mean(axis=1) - y) ** 2,
        "Best expert": theirs[:, theirs.sum(axis=0).argmin()],
        "Best per round": theirs.min(axis=1),
        "Best linear mix": (x @ np.linalg.lstsq(x, y)[0] - y) ** 2,
    }.items():
        times, regret = longest_line(drawn[title]).T
        assert times.tolist() == (np.arange(len(y)) / 4 - 3).tolist()
        assert regret == pytest.approx(np.cumsum(ours - rival), abs=1e-6)


def gappy_panel():
    x, y = forecasts_and_outcomes(3, rows=240, gaps=True)
    row = np.arange(len(y))
    return forecast_table(x, y, s=row % 3, i=row // 3 % 2, t=row // 6)


def quantiles(levels=(0.1, 0.5, 0.9)):
    table = forecast_table(*forecasts_and_outcomes(4), t=np.arange(120))
    return pl.concat(table.with_columns(pl.col("^m.$") + 3 * q - 1.5, q=q) for q in levels)


def resumed(folder):
    table, options = gappy_panel(), {"time": "t", "by": "s", "id": "i", "state": folder / "s.state"}
    hannan.combine(table[:120], "y", **options)
    return hannan.combine(table[120:], "y", **options)


FEATURES, LABELS = forecasts_and_outcomes(5, gaps=True)
RUNS = {
    "gaps": lambda _: hannan.combine(*forecasts_and_outcomes(3, gaps=True), delay=2),
    "panel": lambda _: hannan.combine(gappy_panel(), "y", time="t", by="s", id="i"),
    "quantiles": lambda _: hannan.combine(quantiles(), "y", time="t", quantile="q"),
    "state": resumed,
    "restart": lambda _: hannan.allocate(ROOT / "examples/lab/losses.csv", restart_at=401),
    "regression": lambda _: hannan.learn(FEATURES, LABELS),
    "classes": lambda _: hannan.learn(FEATURES, LABELS > 20),
}


@pytest.mark.parametrize("kind", RUNS)
def test_every_running_regret_ends_at_the_audits(kind, tmp_path):
    run = RUNS[kind](tmp_path)
    asked = {"segments": [30, 11], "switches": 2} if kind in ("gaps", "panel") else {}
    audit, drawn = run.audit(**asked), panels(run, "regret", **asked)
    guarantee = drawn.pop("The guarantee", None)
    ends = [longest_line(axes)[-1, 1] for axes in drawn.values()]
    names = sorted(audit.comparators, key=lambda name: name not in ("mean", "best_expert"))
    if "best_fixed" in names:  # the linear model of each segment is known only in total
        names.remove("best_per_segment")
    assert ends == pytest.approx([audit.comparators[name].regret for name in names], abs=1e-6)
    assert (guarantee is None) == (audit.bound is None or audit.bound > audit.loss)
    if guarantee:
        assert guarantee.lines[-1].get_ydata() == [audit.bound]
        assert longest_line(guarantee)[-1, 1] == pytest.approx(audit.regret)


def test_a_run_from_a_state_shows_only_its_own_rounds(tmp_path):
    times = longest_line(panels(resumed(tmp_path), "regret")["Plain mean"])[:, 0]
    assert times.tolist() == list(range(20, 40))


def test_the_fan_holds_the_runs_quantiles_and_coverage_is_counted():
    table = quantiles()
    run = hannan.combine(table, "y", time="t", quantile="q")
    low, middle, high = run.forecast.to_numpy().reshape(3, -1)
    (axes,) = run.plot("forecast").axes
    assert axes.lines[-1].get_ydata() == pytest.approx(middle)
    assert set(axes.collections[0].get_paths()[0].vertices[:, 1]) == {*low, *high}
    y = table["y"].to_numpy()[:120]
    shares = [100 * np.mean(y <= quantile) for quantile in (low, middle, high)]
    assert run.plot("quantiles").axes[0].lines[-1].get_ydata() == pytest.approx(shares)


def test_coverage_and_the_correction_follow_the_run_on_its_dates():
    run = hannan.combine(EXAMPLE, "demand", interval=0.8)
    out = run.to_frame().drop_nulls()
    inside = out.select(pl.col("demand").is_between("lower", "upper").mean()).item()
    assert longest_line(run.plot("coverage").axes[0])[-1, 1] == pytest.approx(100 * inside)
    days, offsets = longest_line(run.plot("correction").axes[0]).T
    assert days == pytest.approx(date2num(run.to_frame()["day"].to_numpy()))
    assert offsets == pytest.approx(run.offset.to_numpy())


def test_stacked_weights_are_the_runs_with_negative_ones_below_zero():
    x, y = forecasts_and_outcomes(6, rows=60, experts=2)
    run = hannan.combine(np.column_stack([x[:, 0], 2 * x[:, 0] - y]), y, rule="ridge", penalty=0.1)
    weights = 100 * run.weights
    assert weights.min() < -10
    (axes,) = run.plot("weights").axes
    corners = np.concatenate([area.get_paths()[0].vertices for area in axes.collections])
    for number, row in enumerate(weights, 1):
        heights = corners[corners[:, 0] == number, 1]
        assert heights.max() == pytest.approx(row[row > 0].sum())
        assert heights.min() == pytest.approx(row[row < 0].sum())


def test_an_expert_has_one_colour_in_every_figure_and_in_the_page(page_of):
    run = hannan.combine(forecast_table(*forecasts_and_outcomes(7, experts=30, gaps=True)), "y")
    legend = run.plot("weights").legends[0]
    keyed = zip(legend.get_texts(), legend.legend_handles, strict=True)
    colours = {text.get_text(): to_hex(patch.get_facecolor()) for text, patch in keyed}
    assert len(set(colours.values())) == len(colours) == 11
    del colours["20 others"]
    losses, presence = run.plot("experts").axes
    names = [label.get_text() for label in losses.get_yticklabels()]
    html = page_of(run).html
    for name, colour in colours.items():
        assert to_hex(losses.patches[names.index(name)].get_facecolor()) == colour
        assert to_hex(presence.collections[1 + names.index(name)].get_facecolor()[0]) == colour
        assert re.findall(rf'color: (#\w+)"></i>{name}<', html) == [colour, colour]


def test_a_million_rounds_make_a_small_page_that_keeps_the_spikes(page_of):
    x, y = forecasts_and_outcomes(8, rows=1_000_000, experts=3)
    y[400_000], y[700_002] = 500, -300
    run = hannan.combine(x, y, rule="mlpoly", interval=0.9)
    outcomes = run.plot("forecast").axes[0].lines[0].get_xydata().tolist()
    assert len(outcomes) < 2000
    assert [400_001, 500] in outcomes
    assert [700_003, -300] in outcomes
    assert len(page_of(run).html.encode()) < 3e6


def test_250_experts_make_a_small_page_that_lists_them_all(page_of):
    x, y = forecasts_and_outcomes(9, rows=1000, experts=250, gaps=True)
    page = page_of(hannan.combine(forecast_table(x, y), "y", interval=0.9))
    assert len(page.html.encode()) < 3e6
    assert {f"m{k}" for k in range(250)} | {"240 others"} <= set(page.texts)


def test_1000_series_make_a_small_page_that_names_the_best_and_the_worst(page_of):
    x, y = forecasts_and_outcomes(10, rows=40_001, experts=3)
    series = np.arange(len(y)) // 40  # and a last one of a single row
    run = hannan.combine(forecast_table(x, y, shop=series), "y", by="shop")
    ours, mean = (np.bincount(series, (f - y) ** 2)[:-1] for f in (run.forecast, x.mean(axis=1)))
    page = page_of(run)
    assert len(page.html.encode()) < 3e6
    assert page.figures[:2] == ["series", "forecast"]
    assert f"in {(ours < mean).sum():,} of 1,000 series, not counting 1 very short" in page.text
    assert f"Best: shop {(ours / mean).argmin()}" in page.texts
    assert f"Worst: shop {(ours / mean).argmax()}" in page.texts


def test_no_line_crosses_a_long_pause():
    x, y = forecasts_and_outcomes(11, rows=40)
    table = forecast_table(x, y, t=np.arange(40) + 100 * (np.arange(40) >= 25))
    times = hannan.combine(table, "y", time="t").plot("forecast").axes[0].lines[-1].get_xdata()
    assert np.flatnonzero(np.isnan(times)).tolist() == [25]


def test_names_show_as_typed(page_of):
    table = forecast_table(*forecasts_and_outcomes(12, experts=len(AWKWARD_NAMES)))
    table.columns = ["<i>y", *AWKWARD_NAMES]
    run = hannan.combine(table.with_columns(k=pl.Series(["$a$", "</svg>"] * 60)), "<i>y", by="k")
    page, card = page_of(run), Page(run._repr_html_())
    figure = run.plot()
    figure.canvas.draw()  # a broken formula would raise
    drawn = [text for text in figure.findobj(Text) if "$" in text.get_text()]
    assert drawn
    assert not any(text.get_parse_math() for text in drawn)
    assert [text.get_text() for text in figure.legends[2].get_texts()] == AWKWARD_NAMES
    for name in AWKWARD_NAMES:
        assert page.texts.count(name) == 4  # a legend, two drawings and a table
        assert name in card.text
        assert name in run.summary()
    assert {"k </svg>", "k $a$", "outcome (<i>y)"} <= set(page.texts)
    assert "script" not in {tag for tag, _ in page.tags + card.tags}


def test_the_page_needs_nothing_else_and_is_the_same_each_time(page_of):
    run = hannan.combine(EXAMPLE, "demand", interval=0.9)
    page = page_of(run)
    assert page.figures == ["forecast", "weights", "correction", "regret", "experts", "coverage"]
    ids = [attributes["id"] for _, attributes in page.tags if "id" in attributes]
    assert len(ids) == len(set(ids))
    links = re.findall(r'(?:href="|src="|url\()([^")]*)', page.html)
    assert set(links) <= {"data:,", *(f"#{name}" for name in ids)}
    assert "://" not in page.html
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        assert page_of(run).html == page.html


def test_only_rows_with_times_are_spoken_of_in_time(page_of):
    table = pl.read_csv(EXAMPLE)
    timed, untimed = (page_of(hannan.combine(t, "demand")).text for t in (table, table.drop("day")))
    for phrase in "over time", "as under drift":
        assert phrase in timed
        assert phrase not in untimed
    for text in timed, untimed:
        assert "not a confidence interval" in text
        assert "no evidence of drift" in text


def test_an_unmet_assumption_is_named_and_no_bound_is_drawn(page_of):
    page = page_of(hannan.combine(*forecasts_and_outcomes(13), rule="mlpoly", delay=1))
    assert "The guarantee Does not apply" in page.text
    assert "Not met no delay" in page.text
    assert "bound" not in page.texts


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("x", "y", "figures"),
    [
        ([[1, 2]], [np.nan], []),
        ([[1, 2]], [1], ["experts"]),
        ([[1], [2]], [1, 3], ["forecast", "weights", "regret", "experts"]),
        (np.zeros((9, 2)), np.zeros(9), ["forecast", "weights", "regret", "experts"]),
        ([[1e50, 3e50]] * 3, [0, 1e50, 0], ["forecast", "weights", "regret", "experts"]),
    ],
)
def test_slight_runs_get_the_figures_that_they_can_fill(page_of, x, y, figures):
    page = page_of(hannan.combine(x, y, rule="mlpoly"))
    assert page.figures == figures
    assert not re.search(r"\b(nan|inf)\b", page.text)


def test_an_unknown_figure_is_refused_with_those_there_are():
    with pytest.raises(hannan.InputError, match="choose from forecast, weights"):
        hannan.combine(*forecasts_and_outcomes(1)).plot("wieghts")


def test_a_page_can_be_made_from_totals_alone():
    run = hannan.combine(quantiles(), "y", time="t", quantile="q")
    page = Page(render_page(Story(run.overview(), run.audit())))
    assert page.figures == ["experts", "quantiles"]
    assert "Against each comparator" in page.text


def test_a_run_in_parts_gives_the_same_answer_without_its_rows(page_of):
    parted, whole = (
        page_of(hannan.combine(shops(), "y", time="day", by="shop", parts=parts))
        for parts in (3, 1)
    )
    assert parted.figures == ["experts"]
    assert parted.text.partition("in hindsight")[0] == whole.text.partition("in hindsight")[0]


@pytest.mark.parametrize(
    ("line", "subject"),
    [
        (["combine", EXAMPLE, "--target", "demand", "--segment", 300], "The combined forecast"),
        (["allocate", ROOT / "examples/lab/losses.csv", "--segment", 401], "The allocation"),
        (["audit", EXAMPLE, "--target", "demand", "--forecast", "vendor"], "The audited forecast"),
        (["learn", ROOT / "examples/lab/losses.csv", "--target", "expert_1"], "The online model"),
    ],
    ids=["combine", "allocate", "audit", "learn"],
)
def test_every_command_writes_a_report(tmp_path, line, subject):
    done = command(*line, "--report", "r.html", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    page = Page((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert f"{line[1].name} {subject}" in page.text
    assert ("Best per segment" in page.texts) == ("--segment" in line)
    assert "regret" in page.figures
    assert str(ROOT) not in page.html


@pytest.mark.parametrize(
    ("report", "problem"), [("r.pdf", "ends in .html"), ("no/r.html", "there is no folder")]
)
def test_a_bad_path_for_the_report_leaves_no_output(tmp_path, report, problem):
    line = "combine", EXAMPLE, "--target", "demand", "--out", "o.csv", "--report", report
    done = command(*line, cwd=tmp_path)
    assert done.returncode == 2
    assert problem in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_command_without_a_report_loads_neither_matplotlib_nor_jinja():
    line = ["-X", "importtime", "-m", "hannan", "combine", EXAMPLE, "--target", "demand"]
    done = subprocess.run([sys.executable, *line], capture_output=True, text=True, check=True)
    assert "polars" in done.stderr
    assert not re.search("matplotlib|jinja2", done.stderr)


def test_the_readmes_figure_can_be_drawn_again(tmp_path):
    script = ROOT / "examples" / "make_figure.py"
    subprocess.run([sys.executable, script, tmp_path / "f.png"], check=True)
    drawn, kept = map(pyplot.imread, (tmp_path / "f.png", ROOT / "docs" / "combined.png"))
    assert np.abs(drawn - kept).mean() < 0.01


def test_a_comparator_that_means_nothing_is_left_out_but_stays_in_the_audit(page_of):
    x, y = forecasts_and_outcomes(1)
    assert "best linear mix" in hannan.combine(x, y, rule="mlpoly").summary()
    for rows, outcomes in (x, x[:, 0] * 2 - x[:, 1]), (x[:12], y[:12]):
        run = hannan.combine(rows, outcomes, rule="mlpoly")
        assert "best linear mix" not in run.summary() + page_of(run).text.lower()
        assert "best_linear" in run.audit().to_dict()["comparators"]
