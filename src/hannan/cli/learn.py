"""hannan learn"""

from functools import partial
from typing import Annotated

import typer

import hannan
from hannan.cli import options, shared
from hannan.cli.running import run_command

_LOSSES = "square, absolute, pinball or logistic. Default: logistic for text labels, else square."


@shared.takes(shared.AnyTable, shared.Saving, shared.Reporting)
def learn(
    context: typer.Context,
    table: options.TableFile,
    target: Annotated[str, options.option("COL", "The column of labels.")],
    loss: Annotated[str | None, options.option("NAME", _LOSSES)] = None,
    quantile: Annotated[
        list[float] | None, options.option("LEVEL", "A quantile to predict. Repeatable.")
    ] = None,
    interval: Annotated[
        list[float] | None,
        options.option("LEVEL", "Add an interval that covers this share. Repeatable."),
    ] = None,
    weight: Annotated[str | None, options.option("COL", "The column of row weights.")] = None,
    classes: Annotated[
        options.Columns,
        options.option("LABEL", "A class, in order. Repeatable. Default: those found.", "--class"),
    ] = None,
    rule: Annotated[str, options.option("NAME", "auto (the default), linear or ogd.")] = "auto",
    rate: Annotated[float | None, options.option("X", "A fixed step for ogd.")] = None,
    feature: Annotated[
        options.Columns, options.option("COL", "A feature. Repeatable. Default: every column.")
    ] = None,
    category: Annotated[
        options.Columns, options.option("COL", "A column whose numbers are codes. Repeatable.")
    ] = None,
    ignore: Annotated[
        options.Columns, options.option("COL", "A column that is not a feature. Repeatable.")
    ] = None,
    delay: options.Delay = 0,
    out: options.Out = None,
    **_shared: object,
) -> None:
    """Predict labels from features, each before its label is seen."""
    call = partial(
        hannan.learn,
        target=target,
        rule=rule,
        loss=loss,
        quantile=quantile,
        interval=interval,
        weight=weight,
        classes=classes,
        feature=feature,
        category=category,
        delay=delay,
        rate=rate,
    )
    run_command(context, call)
