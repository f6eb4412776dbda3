"""A saved job as one HTML page that needs no other file, no script and no network."""

from hannan.report import status as say
from hannan.report.markup import _environment
from hannan.report.tabulation import MOST_EXPERTS
from hannan.state.status import Status


def render_status(status: Status) -> str:
    page = _environment().get_template("status.html")
    return page.render(status=status, say=say, most=MOST_EXPERTS)
