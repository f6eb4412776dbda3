"""A saved job in a few lines of text."""

from hannan.report import status as say
from hannan.report.plain_text import aligned, wrapped
from hannan.state.status import Status

_MOST_EXPERTS = 30


def summarise_status(status: Status) -> str:
    blocks = [wrapped(*say.the_job(status), *say.where_it_stands(status))]
    if grid := say.loss_grid(status):
        blocks.append([*aligned(grid), *wrapped(*say.about_losses(status))])
    if status.leads:
        blocks.append(wrapped(*say.evidence(status)))
    if grid := say.expert_grid(status, _MOST_EXPERTS):
        blocks.append([*aligned(grid), *wrapped(*say.about_experts(status, _MOST_EXPERTS))])
    if grid := say.series_grid(status):
        blocks.append([*wrapped(say.about_series(status)), *aligned(grid)])
    return "\n\n".join(map("\n".join, [*blocks, wrapped(say.guarantee(status))]))
