"""Predicted classes against the true ones."""

import numpy as np

from hannan.report.charts.chart import Chart
from hannan.report.charts.shares import share_against, share_along
from hannan.report.story import History, Story

_BINS = 10


def accuracy_chart(story: Story, history: History) -> Chart | None:
    if history.probabilities is None:
        return None
    hits = history.probabilities.argmax(axis=1) == history.outcomes
    caption = (
        "The share of rows whose likeliest class was the true one: "
        f"{hits[history.scored].mean():.1%} in all."
    )
    return Chart(f"Accuracy {story.along}", caption, *share_along(history, hits, None), 2.2)


def reliability_chart(history: History) -> Chart | None:
    if history.probabilities is None:
        return None
    chances, labels = history.probabilities[history.scored], history.outcomes[history.scored]
    came_true = np.arange(chances.shape[1]) == labels[:, None]
    if chances.shape[1] == 2:  # the first class would only mirror the second
        chances, came_true = chances[:, 1], came_true[:, 1]
    chances, came_true = chances[chances >= 0], came_true[chances >= 0]  # some have fewer classes
    bins = np.minimum(chances * _BINS, _BINS - 1).astype(int)
    counts = np.bincount(bins)
    stated, found = (
        np.bincount(bins, values)[counts > 0] / counts[counts > 0]
        for values in (chances, came_true)
    )
    caption = (
        f"How often a class came true, against the probability that it was given, in {_BINS} bins. "
        f"The smallest bin that is shown holds {counts[counts > 0].min():,}."
    )
    return Chart(
        "Forecast against outcome", caption, *share_against(stated, found, "forecast"), 2.6
    )
