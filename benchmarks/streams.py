"""`learn` on public streams, beside River and Vowpal Wabbit.

The peers' losses are the recorded ones, but for Vowpal Wabbit's on the drifting streams. Times are
of the processor. The peers come from `pip install river vowpalwabbit`.
"""

import sys
from pathlib import Path
from time import process_time

import numpy as np
import polars as pl
from river import forest
from vowpalwabbit import Workspace

import hannan
from hannan.compiling import tier

STREAMS = Path(__file__).parents[2] / "shared" / "data" / "streams"
TIMED_ROWS = 10_000  # for models that take dicts


def mean_loss(said, y, loss):
    if loss == "square":
        return np.mean((said - y) ** 2)
    return -np.log(np.where(y == 1, said, 1 - said)).mean()


def through_arrays(x, y, loss, rule):
    """The mean loss, and microseconds to a row."""
    hannan.learn(x[:100], y[:100], rule=rule)  # loads the compiled code
    start = process_time()
    said = hannan.learn(x, y, loss=loss, rule=rule).forecast
    return mean_loss(said, y, loss), (process_time() - start) / len(y) * 1e6


def through_dicts(ask, tell, x, y, loss):
    rows = [{f"x{k}": value for k, value in enumerate(row)} for row in x[:TIMED_ROWS].tolist()]
    labels = (y if loss == "square" else y == 1).tolist()
    start = process_time()
    for row, label in zip(rows, labels, strict=False):
        ask(row)
        tell(row, label)
    return (process_time() - start) / len(rows) * 1e6


def vowpal_wabbit(x, y, loss):
    """The better mean loss of its default and `--coin`, and microseconds to a line of text."""
    rows = ["| " + " ".join(f"x{k}:{value}" for k, value in enumerate(row)) for row in x.tolist()]
    link = "" if loss == "square" else "--loss_function logistic --link logistic"
    losses, start = [], process_time()
    for option in "", "--coin":
        model, said = Workspace(f"--quiet {link} {option}"), []
        for row, label in zip(rows, y if loss == "square" else 2 * y - 1, strict=True):
            said.append(model.predict(row))
            model.learn(f"{label} {row}")
        losses.append(mean_loss(np.clip(said, 1e-3, 1 - 1e-3) if link else np.array(said), y, loss))
    return min(losses), (process_time() - start) / (2 * len(y)) * 1e6


def figures(folder, peer):
    table, loss = pl.read_parquet(folder / f"{peer['stream']}.parquet"), peer["loss"]
    x, y = (each.to_numpy().astype(float, order="C") for each in (table.drop("y"), table["y"]))
    (auto, auto_time), (linear, linear_time) = (
        through_arrays(x, y, loss, rule) for rule in ("auto", "linear")
    )
    best = min(value for name, value in peer.items() if name.startswith("river"))
    vw, vw_time = vowpal_wabbit(x, y, loss)
    vw = min(peer["vw"], peer["vw_coin"]) if "vw" in peer else vw
    if loss == "square":
        ours, trees = hannan.Regressor(), forest.ARFRegressor(seed=0)
        asks = ours.predict, trees.predict_one
    else:
        ours, trees = hannan.Classifier(), forest.ARFClassifier(seed=0)
        asks = ours.predict_proba, trees.predict_proba_one
    tells = lambda _, label: ours.update(label), trees.learn_one
    by_row = [through_dicts(*calls, x, y, loss) for calls in zip(asks, tells, strict=True)]
    times = auto_time, linear_time, *by_row, vw_time
    losses = [f"{each:.4g}" for each in (auto, linear, best, vw)]
    return [f"`{peer['stream']}`", *losses, f"{auto / best:.2f}", *(f"{t:.1f}" for t in times)]


def main():
    if not STREAMS.is_dir():
        sys.exit(f"Skipped: {STREAMS} is absent.")
    losses = "`auto` | `linear` | River | Vowpal Wabbit | `auto` over River"
    print(f"| Stream | {losses} | µs: `auto` | `linear` | `auto`, dicts | Forest | Vowpal Wabbit |")
    print("|---|" + "--:|" * 10)
    for folder in STREAMS / "drifting", STREAMS:
        for peer in pl.read_csv(folder / "peers.csv").to_dicts():
            print(f"| {' | '.join(figures(folder, peer))} |", flush=True)


if __name__ == "__main__":
    with tier("compiled"):
        main()
