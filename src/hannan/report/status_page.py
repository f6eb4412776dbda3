"""A saved job as one HTML page that needs no other file, no script and no network."""

from hannan.report import status as say
from hannan.report.markup import template
from hannan.report.tabulation import MOST_EXPERTS
from hannan.state.status import Status


def render_status(status: Status) -> str:
    page = template("status.html")
    return page.render(status=status, say=say, most=MOST_EXPERTS)
