"""The speed and memory that combining is meant to reach."""

import subprocess
import sys
from functools import partial

from harness import HERE, c_loop_seconds, peak_bytes, seconds, show, show_header, synthetic

import hannan
from hannan.regret.switching import best_path

NARROW, WIDE = (1_000_000, 10), (100_000, 100)


def forecast(*data, **options):
    return hannan.combine(*data, **options).forecast


def against_c(what, shape, work, target=None, repeats=3):
    ratio = seconds(work, repeats) / c_loop_seconds(*shape)
    show(f"{what}, {shape[0]:,} x {shape[1]}", ratio, "C loop", target)


def command(*arguments):
    line = [sys.executable, *arguments]
    return seconds(partial(subprocess.run, line, capture_output=True, check=True), 4)


def main():
    for shape, auto in (NARROW, 80), (WIDE, 150):
        data = synthetic(*shape)
        against_c("arrays, mlpoly", shape, partial(forecast, *data, rule="mlpoly"), 1.8, 15)
        against_c("arrays, auto", shape, partial(forecast, *data), auto)
    for shape in (10_000, 1000), (1000, 10_000):
        against_c("arrays, auto", shape, partial(forecast, *synthetic(*shape)))
    x, y = synthetic(*NARROW)
    against_c("best with 10 switches", NARROW, partial(best_path, x, 10), 30)
    peak = peak_bytes(partial(forecast, x, y, rule="mlpoly"))
    show("peak memory, mlpoly, 1,000,000 x 10", peak / y.nbytes, "the output's size", 1.01)
    imports = command("-c", "import numba, polars")
    small = command(
        "-m", "hannan", "combine", HERE.parent / "examples/demand.csv", "--target=demand"
    )
    show("command, 730 x 5", small / imports, "importing Numba and Polars", 4)


if __name__ == "__main__":
    show_header()
    main()
