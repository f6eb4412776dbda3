"""hannan allocate"""

from functools import partial
from typing import Annotated

import typer

import hannan
from hannan.cli import options, shared
from hannan.cli.running import run_command

_RULES = "auto (the default, which is tracker), hedge, adahedge, fixed-share, mlpoly, uniform, ..."


@shared.takes(shared.AnyTable, shared.Experts, shared.Comparators, shared.Saving, shared.Reporting)
def allocate(
    context: typer.Context,
    table: options.TableFile,
    rule: Annotated[str, options.option("NAME", _RULES)] = "auto",
    restart_at: Annotated[
        list[int] | None,
        options.option("ROUND", "Start afresh before this round, from 1: an oracle. Repeatable."),
    ] = None,
    draw: Annotated[
        int | None, options.option("SEED", "Also draw an expert in each row, by the weights.")
    ] = None,
    prior: options.Prior = None,
    rate: options.Rate = None,
    share: options.Share = None,
    delay: options.Delay = 0,
    out: options.Out = None,
    weights: options.Weights = None,
    **_shared: object,
) -> None:
    """Weigh experts, given a column of losses for each."""
    call = partial(
        hannan.allocate,
        rule=rule,
        restart_at=restart_at or (),
        draw=draw,
        delay=delay,
        prior=options.prior_by_name(prior),
        rate=rate,
        share=share,
    )
    run_command(context, call)
