"""How often `compare` finds a gain that is not there, and one that is. The tables are synthetic.

python benchmarks/evidence.py [RUNS]
"""

import sys
import time

import numpy as np
import polars as pl

import hannan
from hannan.inference.sequential import LeadTotals, leads


def overlapping(rng, rounds, series, ahead, tails=None):
    """Errors that sum the shocks of `ahead` rounds. Series have a correlation of one half."""
    draw = rng.standard_normal if tails is None else lambda size: rng.standard_t(tails, size)
    shocks = draw((rounds + ahead - 1, series)) + draw((rounds + ahead - 1, 1))
    return sum(shocks[k : k + rounds] for k in range(ahead))


def simulated(seed, sizes=(1, 1), rounds=150, series=20, ahead=4, missing=0.0, tails=None):
    """Models m0, m1, ... whose errors have these sizes, in series of very different scales."""
    rng = np.random.default_rng(seed)
    scale, shape = np.exp(2 * rng.standard_normal(series)), (rounds, series)
    y = scale * rng.standard_normal(shape).cumsum(axis=0)
    columns = {"t": np.arange(rounds).repeat(series), "s": np.tile(np.arange(series), rounds)}
    for k, size in enumerate(sizes):
        forecasts = y + size * scale * overlapping(rng, rounds, series, ahead, tails)
        columns[f"m{k}"] = np.where(rng.random(shape) < missing, np.nan, forecasts).ravel()
    return pl.DataFrame(columns | {"y": y.ravel()}).filter(rng.random(y.size) >= missing)


def compared(table, ahead=4, **more):
    experts = [name for name in table.columns if name[0] == "m"]
    options = {"time": "t", "by": "s", "expert": experts, "rule": [], "delay": ahead - 1}
    found = hannan.compare(table, "y", **options | {"baseline": "m0"} | more)
    return {each.name: each for each in found.ranking.groups[0].models}


def share_found(runs, size, **design):
    """The shares of runs with p at most 0.05, and with an interval that holds the true ratio."""
    tables = (simulated(seed, (1, size), **design) for seed in range(runs))
    found = [compared(table, design.get("ahead", 4))["m1"] for table in tables]
    return np.mean([(each.p_value <= 0.05, each.low <= size <= each.high) for each in found], 0)


def best_set(seed, missing):
    """Whether four equally good models are all in it, and one with twice their error is not."""
    table = simulated(seed, [1, 1, 1, 1, 2, *[50] * 10], missing=missing)
    # Ten that are always too high keep the mean and the median from being the best.
    high = [(pl.col(f"m{k}") - pl.col("y")).abs() + pl.col("y") for k in range(5, 15)]
    found = compared(table.with_columns(high))
    return all(found[f"m{k}"].in_best_set for k in range(4)), not found["m4"].in_best_set


def ever_excludes_zero(seed, size, rounds, series, ahead):
    """Whether the confidence sequence does, if it is read after every round."""
    rng = np.random.default_rng(seed)
    ours, theirs = (overlapping(rng, rounds, series, ahead) ** 2 for _ in range(2))
    each = leads(size**2 * ours.ravel(), theirs.ravel()).reshape(rounds, series)
    sums = zip(each.sum(axis=1).cumsum(), (each**2).sum(axis=1).cumsum(), strict=True)
    return any(
        LeadTotals(0, 0, squares, series * ahead).log_evidence(abs(total)) >= np.log(40)
        for total, squares in sums
    )


def seconds(work):
    work()
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def speed(series):
    table = simulated(0, np.linspace(1, 2, 10), 1_000_000 // series, series, ahead=1)
    rules, options = ["mlpoly", "boa", "adahedge"], {"time": "t", "by": "s"}
    alone = seconds(lambda: [hannan.combine(table, "y", rule=rule, **options) for rule in rules])
    together = seconds(lambda: hannan.compare(table, "y", rule=rules, **options))
    print(f"1,000,000 rows in {series} series: {together:.2f} s against {alone:.2f} s")


def main(runs):
    designs = [{}, {"missing": 0.2}, {"tails": 3}, {"rounds": 40}, {"rounds": 12, "ahead": 1}]
    for design in designs:
        (false, _), (found, held) = (share_found(runs, size, **design) for size in (1, 0.6))
        print(f"{design}: false {false:.1%}, found {found:.1%}, interval held {held:.1%}")
    for missing in 0, 0.2:
        kept, dropped = np.mean([best_set(seed, missing) for seed in range(runs)], axis=0)
        print(
            f"best set, missing {missing}: keeps all four {kept:.1%}, drops the fifth {dropped:.1%}"
        )
    for series, ahead in (1, 1), (20, 4):
        false, found = (
            np.mean([ever_excludes_zero(seed, size, 1000, series, ahead) for seed in range(runs)])
            for size in (1, 0.6)
        )
        print(f"sequence, {series} series, {ahead} ahead: false {false:.1%}, found {found:.1%}")


if __name__ == "__main__":
    if runs := int(sys.argv[1]) if len(sys.argv) > 1 else 1000:
        main(runs)
    for count in 1, 1000:
        speed(count)
