"""The result of any task over a table. Matplotlib and Jinja load only when they are needed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hannan.engine.results import Layout, Results
from hannan.errors import InputError
from hannan.monitor.alarms import Alarm, alarms_of
from hannan.monitor.health import Health
from hannan.regret.audit import DEFAULT_SWITCHES, Audit, Questions
from hannan.report.overview import Overview
from hannan.report.story import Story
from hannan.report.summary import summarise
from hannan.state.changes import Changes
from hannan.tables import write_outputs
from hannan.tables.outputs import Content

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Run:
    """Its columns are in the input's row order, and in its kind of array or frame.

    The keywords of `summary`, `report` and `plot` are those of `audit`.
    """

    def __init__(self, results: Results) -> None:
        self._results = results

    @property
    def changes(self) -> Changes | None:
        """What the run did to its saved state, if it had one."""
        return self._results.overview.state

    @cached_property
    def alarms(self) -> Sequence[Alarm]:
        """What looks wrong, worst first: in what this run brought to its state, or in the table."""
        return alarms_of(self._health)

    def overview(self) -> Overview:
        """What was read and run."""
        return replace(self._results.overview, retired=list(self._results.retired))

    def audit(
        self, *, switches: int = DEFAULT_SWITCHES, segments: Sequence[int] = (), seed: int = 0
    ) -> Audit:
        """The regret against each comparator, and the rule's guarantee checked on this run.

        `switches` limits the switching comparator, and `seed` seeds the test of it. `segments`
        lists the rounds, counting from 1, where `best_per_segment` may pick anew.
        """
        return self._results.audit(Questions(switches, segments, seed))

    def to_frame(self) -> Any:
        """The key columns and the results, as `--out` writes them."""
        return self._results.frame(self._layout())

    def write(self, path: str | PathLike[str]) -> None:
        """Write `to_frame()` to a file, or to a folder of Parquet files, as `--out` does."""
        write_outputs({Path(path): self._content(Path(path))})

    def summary(self, **asked: Any) -> str:
        """The text that the command prints."""
        return summarise(self._outline(self.audit(**asked)))

    def report(self, path: str | PathLike[str], **asked: Any) -> None:
        """Write the HTML report, as `--report` does."""
        from hannan.report.page import render_page

        check_report_name(Path(path))
        write_outputs({Path(path): render_page(self._story(self.audit(**asked), asked))})

    def plot(
        self, *names: str, series: Any = None, start: Any = None, end: Any = None, **asked: Any
    ) -> Figure:
        """The report's figures in one pyplot figure: all, or those named, such as "weights".

        `series` is a dict of keys and their values, or the value of the only key. `start` and `end`
        are the first and last time to show, or without times the first and last round.
        """
        from hannan.report.charts import Selection, plot

        return plot(self._story(self.audit(**asked), asked), names, Selection(series, start, end))

    def _repr_html_(self) -> str:
        from hannan.report.markup import render_card

        return render_card(self._outline(self.audit()))

    @cached_property
    def _health(self) -> Health:
        return self._results.health()

    def _outline(self, audit: Audit) -> Story:
        """Enough for words and tables, but not for figures."""
        story = Story(self.overview(), audit, health=self._health, alarms=self.alarms)
        return replace(story, others=self._others) if self._others else story

    @cached_property
    def _others(self) -> dict[str, Story]:
        """A hub's other outputs."""
        runs = {str(name): Run(own) for name, own in self._results.others.items()}
        return {name: Story(run.overview(), run.audit()) for name, run in runs.items()}

    def _story(self, audit: Audit, asked: dict[str, Any], source: str | None = None) -> Story:
        history = (
            self._results.history(audit, asked.get("segments", ())) if audit.scored_rows else None
        )
        return replace(self._outline(audit), history=history, source=source)

    def _layout(self) -> Layout:
        return Layout(self._results.task.columns(weighed=False), keys=True, target=True)

    def _weights_layout(self) -> Layout:
        return Layout(self._results.experts, keys=True)

    def _content(self, path: Path, weights: bool = False) -> Content:
        return self._results.content(self._weights_layout() if weights else self._layout(), path)


class ExpertRun(Run):
    """A run that weighs experts."""

    @cached_property
    def weights(self) -> Any:
        """Each expert's weight in each row; 0 where it is absent."""
        return self._results.matrix(Layout(self._results.experts))

    def weights_frame(self) -> Any:
        """The key columns and the weights, as `--weights` writes them."""
        return self._results.frame(self._weights_layout())


def check_report_name(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"cannot write {path}: a report's name ends in .html")
