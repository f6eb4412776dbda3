"""Rank competing forecasts and the rules that combine them, and say what is more than luck."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
import polars as pl

from hannan.api.run import check_report_name
from hannan.arrays import Floats
from hannan.engine.execute import ScaleOptions, execute, for_reading
from hannan.engine.inputs import Inputs
from hannan.engine.opening import Names, as_names, open_table
from hannan.engine.request import ExpertRequest
from hannan.errors import InputError, require, require_count
from hannan.inference.metrics import Metric, find_metric, usual_metric
from hannan.inference.ranking import Ranking
from hannan.learners.base import ContextRule
from hannan.losses.forecast import ForecastLoss
from hannan.regret.audit import Questions, as_plain_data
from hannan.report import comparison
from hannan.report.overview import Overview
from hannan.report.sentences import NOTHING_SCORED
from hannan.state.job import Job
from hannan.tables import Panel, Roles, Table, write_outputs
from hannan.tables.breakdown import labels_among, read_breakdown
from hannan.tables.history import Scales, read_scales
from hannan.tables.keys import number_keys
from hannan.tables.stated_intervals import stated_intervals
from hannan.tables.table import as_it_is
from hannan.tasks.batch import Batch
from hannan.tasks.combine import Combine
from hannan.tasks.compare import Beside, Compare
from hannan.tasks.method import Method
from hannan.tasks.rules import Rule, find_rule

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS: dict[str, Any] = {
    "name": pl.String,
    **dict.fromkeys(["score", "ratio", "low", "high", "p_value"], pl.Float64),
    "in_best_set": pl.Boolean,
    "rows": pl.Int64,
    "kind": pl.String,
}


@dataclass(frozen=True, repr=False)
class Comparison:
    """The result of `compare`."""

    ranking: Ranking
    overview: Overview
    _like_input: Any = as_it_is

    def to_frame(self) -> Any:
        """A row for each model, the best first, in the input's kind of frame."""
        return self._like_input(self._frame())

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `--json` writes it."""
        facts = asdict(self.overview) | as_plain_data(self.ranking)
        for group in facts["groups"]:
            group["keys"] = {
                name: at if isinstance(at, int | float | None) else str(at)
                for name, at in group["keys"].items()
            }
        return facts

    def write(self, path: str | PathLike[str]) -> None:
        """Write `to_frame()` to a file, as `--out` does."""
        write_outputs({Path(path): self._frame()})

    def summary(self) -> str:
        """The text that the command prints."""
        return comparison.summarise(self.ranking, self.overview)

    def report(self, path: str | PathLike[str]) -> None:
        """Write the HTML report, as `--report` does."""
        check_report_name(Path(path))
        write_outputs({Path(path): self._page()})

    def plot(self) -> Figure:
        """The ratios and their intervals, as a pyplot figure."""
        from hannan.report.charts.drawing import as_figure
        from hannan.report.charts.ratios import ratio_charts

        return as_figure(ratio_charts(self.ranking))

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from hannan.report.comparison_page import render_card

        return render_card(self.ranking, self.overview)

    def _page(self, source: str | None = None) -> str:
        from hannan.report.comparison_page import render_page

        return render_page(self.ranking, self.overview, source)

    def _frame(self) -> pl.DataFrame:
        rows = [(group.keys, vars(own)) for group in self.ranking.groups for own in group.models]
        extra = (
            n for n in ("relative_skill", "coverage") if any(o[n] is not None for _, o in rows)
        )
        columns = _COLUMNS | dict.fromkeys(extra, pl.Float64)
        for name in columns.keys() & rows[0][0].keys():
            raise InputError(f"the output has its own column {name!r}; rename the table's")
        keys = [pl.Series(name, [keys[name] for keys, _ in rows]) for name in rows[0][0]]
        found = [pl.Series(n, [own[n] for _, own in rows], kind) for n, kind in columns.items()]
        return pl.DataFrame([*keys, *found])


def compare(
    data: Any,
    target: Any = None,
    *,
    rule: str | Rule | Sequence[str | Rule] | None = "auto",
    baseline: str | int | None = None,
    metric: str | None = None,
    per: Names | None = None,
    history: Any = None,
    season: int = 1,
    loss: str | None = None,
    quantile: float | str | None = None,
    interval: float | None = None,
    delay: int = 0,
    pool: Names | None = None,
    **options: Unpack[ScaleOptions],
) -> Comparison:
    """Rank every expert, their mean, their median and each rule against a baseline.

    `data` and `target` are as in `combine`, and `history` is a frame or a file's path. The other
    options are those of the command `hannan compare`.

    >>> found = compare([[10, 13], [11, 16], [12, 17]], [11, 12, 13], rule=[], metric="mae")
    >>> found.to_frame().select("name", "score").rows()[0]
    ('0', 1.0)
    """
    if "state" in options:
        raise TypeError("unexpected keyword argument 'state'")
    require_count("--season", season)
    is_level = interval is None or (isinstance(interval, float) and 0 < interval < 1)
    require(is_level, "--interval", interval, "one level strictly between 0 and 1")
    chosen = None if metric is None else find_metric(metric)
    if chosen and chosen.name == "coverage" and interval is None:
        raise InputError("--metric coverage needs the level to cover, such as --interval 0.8")
    if pooled := as_names(pool):
        options["by"] = [*as_names(options.get("by")), *pooled]
    rules = [rule] if isinstance(rule, str | Rule) else rule or ()
    reading = for_reading(options)
    request = _Request(
        target=target,
        delay=delay,
        pool=pooled,
        options=reading,
        loss=loss,
        quantile=quantile,
        # The median is compared in any case.
        rules={str(each): find_rule(each) for each in rules if each != "median"},
        pools_every_rule=bool(pooled),
        baseline=None if baseline is None else str(baseline),
        metric=chosen,
        per=list(dict.fromkeys(as_names(per))),
        history=None if history is None else open_table(history, reading | {"sheet": None}),
        season=season,
        interval=interval,
    )
    results = execute(request, data, options | {"prepare": {"audit": {}}})
    ranking = results.audit(Questions()).ranking
    if ranking is None:
        raise InputError(NOTHING_SCORED + _needs_medians(chosen, results.overview))
    if not any(group.series for group in ranking.groups):
        raise InputError(
            f"no series has a scale for {ranking.metric}, which needs outcomes that differ from "
            f"those {season} before; give a --history of these series, or use --metric mae"
        )
    like_input = _as_pandas if hasattr(type(data), "iloc") else as_it_is
    return Comparison(ranking, results.overview, like_input)


@dataclass(frozen=True, kw_only=True)
class _Request(ExpertRequest):
    rules: dict[str, Rule]
    pools_every_rule: bool  # a pool that only the layout offers is for rules that read context
    baseline: str | None
    metric: Metric | None
    per: Sequence[str]
    history: Table | Scales | None
    season: int
    interval: float | None

    @property
    def learns(self) -> bool:  # type: ignore[override]
        return bool(self.rules)

    @property
    def has_intervals(self) -> bool:
        return self.interval is not None

    @property
    def reads_context(self) -> bool:
        return any(isinstance(rule, ContextRule) for rule in self.rules.values())

    def task(self, loss: ForecastLoss, batch: Batch) -> Compare:
        def method(rule: Rule) -> Method:
            if isinstance(rule, ContextRule) and batch.context:
                return Method(rule, loss, True, bool(self.pool), batch.context.rooms)
            return Method(rule, loss, True, self.pools_every_rule)

        tracked = (self.interval,) if self.interval and batch.levels is None else ()
        rules = [
            Combine(rule_name=name, method=method(rule), intervals=tracked)
            for name, rule in self.rules.items()
        ]
        metric = self.metric
        if metric is None and (self.history is not None or self.season != 1):
            metric = usual_metric(loss.kind, True, batch.targets is not None)
            if not metric.scaled:
                raise InputError(
                    f"--history and --season are for a scaled metric, not {metric.name}"
                )
        return Compare(
            loss=loss,
            rules=rules,
            baseline=self.baseline,
            metric=metric,
            season=self.season,
            interval=self.interval,
        )

    def read_rows(self, table: Table, roles: Roles, job: Job | None) -> Inputs:
        ignore = [*roles.ignore, *labels_among(table, roles, self.per)]
        return super().read_rows(table, replace(roles, ignore=ignore), job)

    def settled(self, inputs: Inputs) -> tuple[Self, Roles, list[pl.Series]]:
        request, roles, columns = super().settled(inputs)
        table, panel = inputs.table, inputs.panel
        assert table and panel
        labels = [name for name in map(table.find, self.per) if name and name not in panel.keys]
        columns += [read_breakdown(table, panel, name) for name in labels]
        roles = replace(roles, ignore=[*roles.ignore, *labels])
        return replace(request, history=self._scales(panel)), roles, columns

    def _inputs(self, batch: Batch, table: Table | None, panel: Panel | None) -> Inputs:
        inputs = super()._inputs(batch, table, panel)
        if table is None or panel is None:
            if self.per or self.history is not None:
                raise InputError("--per and --history need a table, and not arrays")
            return inputs
        scales = self._scales(panel)
        beside = Beside(scales=scales.of(panel) if scales else None, ends=self._ends(table, panel))
        if self.per:
            columns = [read_breakdown(table, panel, name) for name in self.per]
            groups, keys = number_keys([*{each.name: each for each in columns}.values()])
            beside = replace(beside, per=keys.columns, groups=groups, keys=keys.rows())
        assert isinstance(inputs.task, Compare)
        return replace(inputs, task=replace(inputs.task, beside=beside))

    def _scales(self, panel: Panel) -> Scales | None:
        history = self.history
        return read_scales(history, panel, self.season) if isinstance(history, Table) else history

    def _ends(self, table: Table, panel: Panel) -> Floats | None:
        """The experts' own intervals at this level, from columns such as `ETS-lo-80`."""
        if self.interval is None or panel.levels is not None:
            return None
        ends = np.full((2, *panel.forecasts.shape), np.nan)
        for expert, names, level in stated_intervals(table, panel):
            if np.isclose(level, self.interval):
                ends[:, :, expert] = table.numbers(names).T
        return ends


def _needs_medians(metric: Metric | None, overview: Overview) -> str:
    if metric and overview.quantiles and 0.5 not in overview.quantiles:
        return f" Among quantiles, {metric.name} scores the level 0.5."
    return ""


def _as_pandas(frame: pl.DataFrame) -> Any:
    import pandas as pd

    floats = frame.with_columns(pl.col(pl.Float64).fill_null(np.nan))
    return pd.DataFrame(floats.to_dict(as_series=False))
