"""Time every task, rule and comparator through each interface, at three sizes.

Usage: python benchmarks/grid.py [words that a line's name must have]
"""

import subprocess
import sys
import time
from functools import cache, partial
from itertools import count
from pathlib import Path

import numba
import numpy as np
import polars as pl
from harness import SCRATCH, c_loop_seconds, peak_bytes, seconds, synthetic, watched

import hannan
from hannan.compiling import tier
from hannan.regret.mixes import best_mixes
from hannan.regret.switching import best_path
from hannan.tasks.rules import RULES
from hannan.tasks.scoring import Scoring

SIZES, EXPERTS = (1_000, 30_000, 300_000), 10
LEARNERS = hannan.OGD, hannan.AdaGrad, hannan.FTRL, hannan.CoinBetting, hannan.Ader, hannan.ONS
BALL, KEYS = hannan.Ball(EXPERTS), {"by": "shop", "time": "day"}
_numbers = count()


@cache
def arrays(rows):
    return synthetic(rows, EXPERTS)


@cache
def frame(rows):
    x, y = arrays(rows)
    return pl.DataFrame(x).with_columns(y=y)


def shops(rows):
    """Series of 100 rows, in order of time."""
    row, many = pl.row_index(), rows // 100
    return frame(rows).with_columns(shop=row % many, day=row // many)


def called(function, *data, **options):
    """Each of `data` that is a function makes its argument for a number of rows."""

    def prepare(rows):
        given = [each(rows) if callable(each) else each for each in data]
        return partial(function, *given, **options)

    return prepare


def x(rows):
    return arrays(rows)[0]


def y(rows):
    return arrays(rows)[1]


def audited(prepare, **asked):
    return lambda rows: partial(prepare(rows)().audit, **asked)


def combined(*data, **options):
    return hannan.combine(*data, **options).forecast


def with_state(table):
    return combined(table, "y", **KEYS, state=Path(SCRATCH.name, f"{next(_numbers)}.state"))


def fed(make, rows, outcomes):
    model = make()
    for row, outcome in zip(rows, outcomes, strict=True):
        model.predict(row)
        model.update(outcome)


def played(gradients):
    game = hannan.Game(hannan.OGD(BALL))
    for gradient in gradients:
        game.decide()
        game.pay(gradient)


@numba.njit
def square(w, row):
    error = (w * row[:-1]).sum() - row[-1]
    return error**2 / 2, error * row[:-1]


def mix(loss, convex):
    def prepare(rows):
        run = hannan.combine(*arrays(rows), rule="uniform", loss=loss)
        scored = Scoring(run._results.task.loss, run._results.whole_batch()).scored(run.forecast)
        return partial(best_mixes, scored.losses, *arrays(rows), scored.bounds, convex)

    return prepare


def combining():
    for rule in RULES:
        yield f"combine, arrays, {rule}", called(combined, x, y, rule=rule)
    yield "combine, arrays, auto, pinball", called(combined, x, y, quantile=0.9)
    mlpoly = partial(combined, rule="mlpoly")
    yield "combine, arrays, mlpoly, interval", called(mlpoly, x, y, interval=0.9)
    yield "combine, Polars, mlpoly", called(mlpoly, frame, "y")
    yield "combine, pandas, mlpoly", called(mlpoly, lambda rows: frame(rows).to_pandas(), "y")
    yield "combine, Polars, many series, mlpoly", called(mlpoly, shops, "y", **KEYS)
    yield "combine, Polars, many series, auto", called(combined, shops, "y", **KEYS)
    yield "the same, in one pool", called(combined, shops, "y", **KEYS, pool="shop")
    yield "the same, in 4 parts", called(combined, shops, "y", **KEYS, parts=4)
    yield "the same, with a new state", called(with_state, shops)


def auditing():
    for rule in "auto", "mlpoly":
        run = called(hannan.combine, frame, "y", rule=rule)
        yield f"audit, {rule}", audited(run)
    yield "audit, many series, auto", audited(called(hannan.combine, shops, "y", **KEYS))
    for loss in "square", "absolute":
        yield f"best convex mix, {loss} loss", mix(loss, convex=True)
        yield f"best linear mix, {loss} loss", mix(loss, convex=False)
    yield "best with 10 switches", called(best_path, x, 10)


def other_tasks():
    def losses(rows):
        return hannan.SquareLosses(*arrays(rows))

    def own(function):
        return lambda rows: hannan.ConvexLosses(function, losses(rows).rows)

    yield "allocate, arrays", called(hannan.allocate, x)
    yield "allocate, Polars", called(hannan.allocate, lambda rows: frame(rows).drop("y"))
    yield "allocate's audit", audited(called(hannan.allocate, x))
    for rule in "auto", "ogd":
        yield f"learn, arrays, {rule}", called(hannan.learn, x, y, rule=rule)
    yield "learn, Polars, auto", called(hannan.learn, frame, "y")
    yield "learn, arrays, logistic", called(hannan.learn, x, lambda rows: y(rows) > 0.5)
    yield "learn's audit", audited(called(hannan.learn, x, y))
    for kind in LEARNERS:
        yield f"play, {kind.__name__}", called(partial(hannan.play, kind(BALL)), losses)
    ogd = partial(hannan.play, hannan.OGD(BALL))
    yield "play, OGD, own Numba loss", called(ogd, own(square))
    yield "play, OGD, own Python loss", called(ogd, own(square.py_func))
    yield "play's audit", audited(called(ogd, losses))
    yield "online_to_batch", called(partial(hannan.online_to_batch, hannan.AdaGrad(BALL)), losses)
    density = partial(hannan.estimate_density, hannan.Poisson())
    yield "estimate_density, Poisson", called(density, lambda rows: np.floor(8 * y(rows)))


def step_by_step():
    data = lambda rows: list(x(rows)), lambda rows: y(rows).tolist()
    for kind, rule in [
        (hannan.Combiner, "mlpoly"),
        (hannan.Combiner, "auto"),
        (hannan.Regressor, "ogd"),
        (hannan.Regressor, "auto"),
    ]:
        yield f"{kind.__name__}, {rule}", called(partial(fed, partial(kind, rule)), *data)
    yield "Game, OGD", called(played, x)


def commands():
    def on(table, suffix, *arguments):
        def prepare(rows):
            path = Path(SCRATCH.name, f"table{suffix}")
            (pl.DataFrame.write_csv if suffix == ".csv" else pl.DataFrame.write_parquet)(
                table(rows), path
            )
            line = [sys.executable, "-m", "hannan", arguments[0], path, *arguments[1:]]
            return partial(subprocess.run, line, capture_output=True, check=True, cwd=SCRATCH.name)

        return prepare

    combine = "combine", "--target=y", "--out=out.csv"
    yield "command combine, CSV, mlpoly", on(frame, ".csv", *combine, "--rule=mlpoly")
    yield "command combine, CSV, auto", on(frame, ".csv", *combine)
    yield "command combine, with a report", on(frame, ".csv", *combine, "--report=report.html")
    series = "--by=shop", "--time=day"
    yield "command combine, Parquet, many series", on(shops, ".parquet", *combine, *series)
    yield "command learn, CSV", on(frame, ".csv", "learn", "--target=y", "--out=out.csv")
    yield "command allocate, CSV", on(frame, ".csv", "allocate", "--out=out.csv")
    yield "command audit, CSV", on(frame, ".csv", "audit", "--target=y", "--forecast=column_0")


def timed(work):
    """Slow work is repeated less. It has been compiled at the smallest size."""
    start = time.perf_counter()
    work()
    first = time.perf_counter() - start
    return first if first > 4 else min(first, seconds(work, 1 if first > 0.3 else 5))


def peak(work):
    if work.func is subprocess.run:
        return watched(work.args[0], cwd=SCRATCH.name)
    return peak_bytes(work)


@tier("compiled")  # else small sizes would time whichever tier the cache allows
def main(*words):
    a_round = c_loop_seconds(SIZES[-1], EXPERTS) / SIZES[-1]
    print(f"The C loop takes {a_round * 1e9:.0f} ns a round.\n")
    print(f"| What | {' | '.join(f'{rows:,} rows' for rows in SIZES)} | Growth | Memory |")
    print("|---|--:|--:|--:|--:|--:|")
    for group in combining, auditing, other_tasks, step_by_step, commands:
        for name, prepare in group():
            if all(word in name for word in words):
                prepare(SIZES[0])()
                ratios = [timed(work := prepare(rows)) / (a_round * rows) for rows in SIZES]
                memory = peak(work) / x(SIZES[-1]).nbytes
                cells = [*ratios, 10 * ratios[2] / ratios[1], memory]
                shown = (f"{cell:,.0f}" if cell >= 10 else f"{cell:.1f}" for cell in cells)
                print(f"| {name} | {' | '.join(shown)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
