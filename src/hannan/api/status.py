"""Looking at a saved state. Jinja loads only when it is needed."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from hannan.api.repair import Place, existing_state
from hannan.api.run import check_report_name
from hannan.engine.visiting import state_of
from hannan.regret.audit import as_plain_data
from hannan.report.status_text import summarise_status
from hannan.state.status import Status
from hannan.tables import write_outputs


@dataclass(frozen=True)
class StateStatus(Status):
    """Where a saved job stands. It holds figures alone, and does not go back to the file."""

    def summary(self) -> str:
        """The text that `hannan state show` prints."""
        return summarise_status(self)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `--json` writes it, without the fields that do not apply."""
        return as_plain_data(self)

    def report(self, path: str | PathLike[str]) -> None:
        """Write the HTML page, as `--report` does."""
        from hannan.report.status_page import render_status

        check_report_name(Path(path))
        write_outputs({Path(path): render_status(self)})


def show_state(state: Place) -> StateStatus:
    """A job's present, its experts, and its record and guarantee. The file is left as it is."""
    with existing_state(state) as file:
        states = (state_of(partition, file.job, file.path) for partition in file.partitions)
        return StateStatus.of(file.path.name, file.job, filter(None, states))
