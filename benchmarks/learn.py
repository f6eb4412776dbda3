"""Time `learn` and the live objects beside scikit-learn, Vowpal Wabbit and River.

The peers come from `pip install scikit-learn vowpalwabbit river`.
"""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import SCRATCH, seconds, show, show_header
from scipy import sparse

import hannan

FEATURES = 20


def dense(rows, features):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, features)) / np.sqrt(features)
    return x, x @ rng.normal(size=features) + rng.normal(size=rows) / 10


def scattered(rows, features, filled):
    """Each row has one entry in each of `filled` equal bands of columns."""
    rng, band = np.random.default_rng(0), features // filled
    columns = rng.integers(band, size=(rows, filled)) + band * np.arange(filled)
    starts = np.arange(rows + 1, dtype=np.int32) * filled
    values = rng.normal(size=rows * filled) / np.sqrt(filled)
    x = sparse.csr_array((values, columns.ravel().astype(np.int32), starts), (rows, features))
    return x, x @ rng.normal(size=features) + rng.normal(size=rows) / 10


def forecast(*data, **options):
    return hannan.learn(*data, **options).forecast


def race(what, ours, against, theirs, target=None, laps=4):
    """The two take turns, so that a busy spell slows both."""
    times = np.array([[seconds(ours, 2), seconds(theirs, 2)] for _ in range(laps)]).min(axis=0)
    show(what, times[0] / times[1], against, target)


def against_scikit_learn():
    import sklearn
    from sklearn.linear_model import SGDRegressor

    def one_pass(x, y):  # in the rows' order, as ours is
        SGDRegressor(shuffle=False).partial_fit(x, y)

    def bare_pass(x, y):
        with sklearn.config_context(assume_finite=True):
            SGDRegressor(penalty=None, shuffle=False).partial_fit(x, y)

    for what, data, target in [
        ("1,000,000 x 20", dense(1_000_000, 20), 0.5),
        ("100,000 x 200", dense(100_000, 200), 0.5),
        ("sparse, 300,000 x 2^18, 30 to a row", scattered(300_000, 2**18, 30), 1),
    ]:
        ours = partial(forecast, *data, rule="ogd")
        for against, theirs in [
            ("a pass of `SGDRegressor`", one_pass),
            ("the same without its checks and penalty", bare_pass),
        ]:
            race(f"learn, ogd, {what}", ours, against, partial(theirs, *data), target)


def against_vowpal_wabbit():
    from vowpalwabbit import Workspace

    x, y = (values.round(6) for values in dense(200_000, FEATURES))
    text, table = Path(SCRATCH.name, "rows.vw"), Path(SCRATCH.name, "rows.csv")
    line = "%.6f | " + " ".join(f"x{k}:%.6f" for k in range(FEATURES))
    np.savetxt(text, np.column_stack([y, x]), fmt=line)
    pl.DataFrame(x).with_columns(y=y).write_csv(table)

    def one_pass():
        workspace = Workspace(data=str(text), quiet=True)
        assert workspace.get_weighted_examples() == len(y)
        workspace.finish()

    against = "Vowpal Wabbit on a text file"
    for rule, target in ("linear", 0.5), ("auto", None):
        for form, data in ("arrays", (x, y)), ("CSV", (table, "y")):
            ours = partial(forecast, *data, rule=rule)
            race(f"learn, {rule}, {form}, 200,000 x 20", ours, against, one_pass, target)


def against_river():
    from river.linear_model import LinearRegression

    x, y = dense(20_000, FEATURES)
    names, labels = [f"x{k}" for k in range(FEATURES)], y.tolist()
    forms = {"dicts": [dict(zip(names, row, strict=True)) for row in x.tolist()], "arrays": list(x)}

    def ours(make, rule, rows):
        model = make(rule)
        for row, label in zip(rows, labels, strict=True):
            model.predict(row)
            model.update(label)

    def theirs():
        model = LinearRegression()
        for row, label in zip(forms["dicts"], labels, strict=True):
            model.predict_one(row)
            model.learn_one(row, label)

    for make, rule, target in [
        (hannan.Regressor, "ogd", 0.5),
        (hannan.Combiner, "mlpoly", 0.5),
        (hannan.Regressor, "auto", None),
    ]:
        for form, rows in forms.items():
            what, work = f"{make.__name__} on {form} of 20, {rule}", partial(ours, make, rule, rows)
            race(what, work, "River's `LinearRegression`", theirs, target)


def main():
    against_scikit_learn()
    against_vowpal_wabbit()
    against_river()


if __name__ == "__main__":
    show_header()
    main()
