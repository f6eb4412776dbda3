"""The default for features: a fit to all rows, beside models that follow a stream as it changes."""

from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Flags, Floats, Ints
from hannan.compiling import clear, copy, part, saved
from hannan.compiling.kernels import kernel
from hannan.learners.linear.features import Sparse
from hannan.learners.linear.fourier import Fourier, fourier
from hannan.learners.linear.neighbours import Neighbours, neighbours
from hannan.learners.linear.normalised import Normalised, normalised
from hannan.learners.linear.random_walk import Pace, RandomWalks, random_walks
from hannan.learners.linear.standardised import Standardised, standardised
from hannan.losses.label import LabelLoss
from hannan.reductions.guarded_share import GuardedShare, guarded_share
from hannan.reductions.linear import DIAGONAL, ROUNDS, LinearEnsemble, linear_ensemble

CONSTANT, STEADY, WIDE, FILTERS = range(4)  # the members; after the filters come the neighbours
TICKET, FELL_BACK, WEIGHTS = range(3)  # a cache; after the weights comes what the members said
ASKED, TAUGHT = range(2)

_BOLDNESS = 0.5  # for square loss, the rate at which Fixed Share is Bayes' rule for normal noise


class Recipe(NamedTuple):
    straight: tuple[Pace, ...]
    curved: tuple[Pace, ...] = ()
    waves: int = 0
    window: int = 0  # of the neighbours

    @property
    def prior(self) -> Floats:
        """Half is the steady member's, so that a stream which does not change pays little."""
        prior = np.ones(FILTERS + len(self.straight) + len(self.curved) + bool(self.window))
        prior[STEADY] = len(prior) - 3  # the wide member repeats it, unless rows are wide
        return prior / prior.sum()

    def cache_size(self, outputs: int) -> int:
        return WEIGHTS + len(self.prior) * (1 + outputs)

    def weights_in(self, caches: Floats) -> Floats:
        return caches[:, WEIGHTS : WEIGHTS + len(self.prior)]

    def said_in(self, caches: Floats) -> Floats:
        """(rows, members, outputs)"""
        return caches[:, WEIGHTS + len(self.prior) :].reshape(len(caches), len(self.prior), -1)


def was_kept(caches: Floats) -> Flags:
    """Whether each holds what the members said. Those from a state of format 1 do not."""
    return caches[:, TICKET] > 0


# The fastest filters take every class at its word, or they would put a change down to chance.
_FAST = Pace(0.3, 0.03, strays=1e-3)

RECIPES = {
    "auto": Recipe(
        straight=(Pace(2e-3, 6e-4), Pace(0.01, 0.01), _FAST),
        curved=(Pace(3e-4, 1e-4, 3e-3), Pace(0.1, 3e-3, 0.2, strays=1e-3)),
        waves=64,
        window=512,
    ),
    "linear": Recipe(straight=(Pace(3e-3, 1e-3), _FAST)),
}


@part
@saved(
    "steady", "wide", "standardised", "straight", "fourier", "curved", "neighbours", "top", "counts"
)
class Following(NamedTuple):
    """Members learn from what they would say now, and are judged on what they said at the time."""

    loss: LabelLoss
    steady: LinearEnsemble
    wide: Normalised  # for rows with more features than the filters follow
    standardised: Standardised
    straight: RandomWalks
    fourier: Fourier
    curved: RandomWalks
    neighbours: Neighbours
    top: GuardedShare
    counts: Floats
    latest: Floats  # scratch, from here on: the start of the latest row's cache
    columns: Ints  # those of the latest row, and then room to spare
    members: Floats  # (members, outputs)
    corrected: Floats  # the wide member's predictions, before they are reined in
    losses: Floats
    predictions: Floats

    def infer(self, row: Any) -> float:
        for i in range(len(row.values)):  # so that one kernel serves every kind of row
            self.columns[i] = row.column(i)
        return _infer(self, row.values)

    def judge_members(self, cache: Floats, label: float, weight: float) -> None:
        _judge(self, cache, label, weight)

    def train(self, row: Any, label: float, weight: float) -> None:
        _train(self, row.values, label, weight)

    def consult_members(self, row: Sparse) -> float:
        self.steady.infer(row)
        members, steady = self.members, self.steady
        copy(members[CONSTANT], steady.constant)
        for j in range(STEADY, len(members)):  # a member that cannot speak repeats the steady one
            copy(members[j], steady.predictions)
        self.standardised.standardise(steady.newton.frame, self.summary())
        values = self.standardised.values[: self.standardised.places_in(steady.newton.frame)]
        for bank in range(1 + self.has_curves()):
            walks = self.curved if bank else self.straight
            first, waves = FILTERS + bank * len(self.straight.steps), bank * self.wave_count()
            if bank:
                self.fourier.expand(values, walks.features[1 : 1 + waves])
            copy(walks.features[1 + waves : 1 + waves + len(values)], values)
            walks.filter_row(1 + waves + len(values), members[first:])
        if self.has_neighbours():
            self.neighbours.vote(values, steady.predictions, members[len(members) - 1])
        if self.standardised.leaves_out(steady.newton.frame):
            copy(self.corrected, steady.scores[DIAGONAL])
            self.wide.add_correction(steady.diagonal, row, self.corrected)
            self.loss.link(self.corrected)
            copy(members[WIDE], self.corrected)
        for j in range(WIDE, 0 if self.loss.classifies() else len(members)):
            reined = steady.labels.rein(members[j, 0], steady.constant[0])
            members[j, 0] = reined if self.counts[TAUGHT] else steady.predictions[0]

        self.counts[ASKED] += 1
        self.latest[TICKET], weights = self.counts[ASKED], self.latest[WEIGHTS:]
        self.latest[FELL_BACK] = 1.0 if self.top.choose_weights(weights) else 0.0
        for c in range(len(self.predictions)):
            beyond = 0.0  # from one member, so that members who agree are repeated exactly
            for j in range(len(members)):
                beyond += weights[j] * (members[j, c] - members[STEADY, c])
            self.predictions[c] = members[STEADY, c] + beyond
        return self.loss.headline(self.predictions)

    def write_cache(self, cache: Floats) -> None:
        copy(cache[: len(self.latest)], self.latest)
        for j in range(len(self.members)):
            copy(cache[self.start_of(j) : self.start_of(j + 1)], self.members[j])

    def has_moved_on(self, cache: Floats) -> bool:
        return cache[TICKET] == 0 or cache[TICKET] != self.latest[TICKET]

    def charge_members(self, cache: Floats, label: float, weight: float) -> None:
        if cache[TICKET] > 0:  # or else what they said was not kept
            for j in range(len(self.losses)):
                said = cache[self.start_of(j) : self.start_of(j + 1)]
                self.losses[j] = weight * self.loss.cost(said, label)
            self.top.account(cache[WEIGHTS : len(self.latest)], cache[FELL_BACK] > 0, self.losses)

    def train_members(self, row: Sparse, label: float, weight: float) -> None:
        steady, summary = self.steady, self.summary()
        label, frame = steady.tempered(label), steady.newton.frame
        values = self.standardised.values[: self.standardised.places_in(frame)]
        starts = self.counts[TAUGHT] == 0 and not self.loss.classifies()
        for bank in range(0 if starts else 1 + self.has_curves()):
            walks = self.curved if bank else self.straight
            walks.correct_filters(1 + bank * self.wave_count() + len(values), label, weight)
            if bank:
                self.fourier.turn_waves(values, walks, label, weight)
        if self.has_neighbours():
            self.neighbours.remember(values, label, weight)
        for c in range(len(self.corrected) if self.standardised.leaves_out(frame) else 0):
            unit = steady.usual_curvature()
            pull, curvature = steady.quadratic(self.corrected, c, label, unit)
            self.wide.chase(
                steady.diagonal, row, c, weight * pull / unit, weight * curvature / unit
            )
        steady.fit_row(row, label, weight)
        if self.counts[TAUGHT]:  # before which the steady member had nothing to say
            self.standardised.follow_moments(frame, summary)
        self.counts[TAUGHT] += 1
        self.latest[TICKET] = 0.0
        if starts or steady.totals[ROUNDS] == 0:  # the second: a wild label spoilt the opening
            for bank in range(2):
                (self.curved if bank else self.straight).start_at(steady.constant[0])
            self.fourier.straighten()
            clear(self.wide.coefficients)
            clear(self.wide.intercepts)
            self.neighbours.taken[0], self.standardised.counts[0] = 0, 0.0

    def summary(self) -> float:
        """What the first-order model, which has room for every feature, makes of the row."""
        return self.steady.scores[DIAGONAL, 0]

    def wave_count(self) -> int:
        return 2 * len(self.fourier.angles)

    def has_curves(self) -> int:
        return 1 if self.wave_count() > 0 and self.steady.newton.frame.width() > 0 else 0

    def has_neighbours(self) -> bool:
        return self.has_curves() > 0 and not self.loss.loss.is_kinked()

    def start_of(self, member: int) -> int:
        """Where in a cache its predictions start."""
        return len(self.latest) + member * len(self.predictions)

    def outputs(self, predictions: Floats) -> None:
        copy(predictions, self.predictions)

    def _batch_model(self) -> tuple[Floats, Floats, Floats]:
        return self.steady._batch_model()

    def _admit_class(self, known: int) -> None:
        self.steady._admit_class(known)
        if known == 2:  # the two have changed places
            self.neighbours.labels[:] = 1 - self.neighbours.labels


@kernel
def _infer(model: Following, values: Floats) -> float:
    return model.consult_members(Sparse(values, model.columns))


@kernel
def _judge(model: Following, cache: Floats, label: float, weight: float) -> None:
    model.charge_members(cache, label, weight)


@kernel
def _train(model: Following, values: Floats, label: float, weight: float) -> None:
    model.train_members(Sparse(values, model.columns), label, weight)


def following(recipe: Recipe, loss: LabelLoss, features: int, outputs: int) -> Following:
    scaler, prior = standardised(features), recipe.prior
    places = len(scaler.values)
    return Following(
        loss=loss,
        steady=linear_ensemble(loss, features, outputs),
        wide=normalised(features, outputs),
        standardised=scaler,
        straight=random_walks(loss, recipe.straight, places, 0, outputs),
        fourier=fourier(places, recipe.waves),
        curved=random_walks(loss, recipe.curved, places, recipe.waves, outputs),
        neighbours=neighbours(loss, places, recipe.window),
        top=guarded_share(prior, 0.0 if loss.classifies() else _BOLDNESS),
        counts=np.zeros(2),
        latest=np.zeros(WEIGHTS + len(prior)),
        columns=np.zeros(features, np.int64),
        members=np.zeros((len(prior), outputs)),
        corrected=np.zeros(outputs),
        losses=np.zeros(len(prior)),
        predictions=np.zeros(outputs),
    )
