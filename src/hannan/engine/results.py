"""What an executor hands back: columns, in memory or on disk, and the findings about them."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hannan.engine.explaining import RowChoice
from hannan.errors import InputError
from hannan.monitor.health import Health
from hannan.regret.audit import Audit, Questions
from hannan.report.explanation import Explanation
from hannan.report.overview import Overview
from hannan.report.story import History
from hannan.tables.layouts.hub.tasks import QUANTILE, Output
from hannan.tables.outputs import Content
from hannan.tasks.batch import Batch
from hannan.tasks.task import Task

Column = str | int  # one of the task's, or the weight of the expert at this place


class Layout(NamedTuple):
    """The columns of an output table."""

    columns: Sequence[Column]
    keys: bool = False
    target: bool = False
    labels: Sequence[Hashable] | None = None  # if they are not to go by their own names


class Results(ABC):
    task: Task
    names: Sequence[Hashable]  # of the experts or features
    retired: Sequence[Hashable] = ()
    overview: Overview
    has_offset: bool
    origin: Any = None  # what it can go on to the future from
    # Of a hub: which output this is, the others, and why any could not be combined.
    output = Output(QUANTILE)
    others: Mapping[Output, Results] = {}
    refused: Mapping[Output, str] = {}

    @abstractmethod
    def frame(self, layout: Layout) -> Any:
        """In the input's row order and kind of frame."""

    @abstractmethod
    def content(self, layout: Layout, path: Path) -> Content:
        """The same, as `write_outputs` takes it."""

    @abstractmethod
    def audit(self, asked: Questions) -> Audit: ...

    @abstractmethod
    def health(self) -> Health: ...

    @abstractmethod
    def explain(self, row: RowChoice, rounds: int) -> Explanation: ...

    def series(self, name: str) -> Any:
        """One column, which is an array if the input was."""
        return self.frame(Layout([name]))[name]

    def matrix(self, layout: Layout) -> Any:
        """Several columns, which are an array if the input was."""
        return self.frame(layout)

    def history(self, audit: Audit, segments: Sequence[int]) -> History | None:
        """The rows for a report's figures, if they are at hand."""
        return None

    def whole_batch(self) -> Batch | None:
        """Every row that the learners have seen, if they are at hand."""
        return None

    @property
    def experts(self) -> list[Column]:
        return [k for k, name in enumerate(self.names) if name not in self.retired]

    @property
    def weight_columns(self) -> list[Column]:
        """Those that explain a combined forecast."""
        return [*self.experts, "offset"] if self.has_offset else self.experts

    def needs_weights(self, layout: Layout) -> bool:
        return not set(layout.columns) <= set(self.task.columns(weighed=False))

    def header(self, layout: Layout, keys: Sequence[str]) -> list[str]:
        """The names of the layout's columns, which must differ from each other and the keys'."""
        own = (self.names[each] if isinstance(each, int) else each for each in layout.columns)
        labels = [*map(str, own if layout.labels is None else layout.labels)]
        for name in (name for name, count in Counter([*keys, *labels]).items() if count > 1):
            raise InputError(f"the output has its own column {name!r}; rename the table's")
        return labels
