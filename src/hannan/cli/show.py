"""hannan state show"""

from json import dumps
from pathlib import Path
from typing import Any

import hannan
from hannan.cli import options
from hannan.cli.state import File


def show(
    file: File,
    json: options.Json = None,
    report: options.Report = None,
) -> None:
    """Show a job's present, its experts, and its record and guarantee."""
    from hannan.api.run import check_report_name
    from hannan.tables import check_outputs, write_outputs

    json_file = Path(json) if json and json != "-" else None
    if report:
        check_report_name(report)
    check_outputs([], [path for path in (json_file, report) if path], file)
    status = hannan.show_state(file)
    facts, files = dumps(status.to_dict(), indent=2), dict[Path, Any]()
    if json_file:
        files[json_file] = facts + "\n"
    if report:
        from hannan.report.status_page import render_status

        files[report] = render_status(status)
    write_outputs(files)
    print(facts if json == "-" else status.summary())
