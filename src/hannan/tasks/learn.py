"""Predict labels from features, over a whole table."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hannan.arrays import Floats, refuse_huge
from hannan.compiling import Pinned, at, stack
from hannan.errors import InputError, require_positive
from hannan.learners.linear.descent import linear_descent
from hannan.losses.forecast import LOG, NAMES, PINBALL, ForecastLoss
from hannan.losses.issued import issued_losses
from hannan.losses.label import LabelLoss, outputs_for
from hannan.protocol.banks import Apart, WithFeatures
from hannan.protocol.driver import Detail, drive
from hannan.protocol.schedule import Timing, plan
from hannan.reductions.following import RECIPES, following, was_kept
from hannan.reductions.row_weights import WithWeights
from hannan.reductions.supervised import OnDense, WithRows
from hannan.regret.audit import Audit, Guarantee, Questions
from hannan.regret.evidence import Replayed
from hannan.regret.findings import Findings
from hannan.regret.linear import audit_linear
from hannan.regret.linear.members import (
    OnOwnMembers,
    against_members,
    best_member_pays,
    member_totals,
)
from hannan.regret.linear.segments import segment_numbers
from hannan.regret.record import ROWS, RUN, empty_record
from hannan.regret.running import Payments, linear_payments
from hannan.tasks.batch import Batch, Outputs
from hannan.tasks.features import MOST_FEATURES, Features, refuse_huge_features, sparse_arrays
from hannan.tasks.learners import Learned, Learners
from hannan.tasks.linear_model import LinearModel
from hannan.tasks.scoring import Scoring
from hannan.tasks.task import Earlier, Resumable, Wanted

RULES = (*RECIPES, "ogd")


@dataclass(frozen=True)
class LinearMethod:
    rule: str
    loss: ForecastLoss
    rate: float | None = None
    classes: Sequence[Any] = ()
    averages: bool = False  # whether `ogd` pays to keep its average

    def __post_init__(self) -> None:
        if self.rule not in RULES:
            raise InputError(f"unknown rule {self.rule!r}; choose from {', '.join(RULES)}")
        require_positive(rate=self.rate)
        if self.rate is not None and self.rule != "ogd":
            raise InputError(f"the rule {self.rule} takes no rate; ogd does")

    @property
    def loss_name(self) -> str:
        return "logistic" if self.loss.kind == LOG else NAMES[self.loss.kind]

    @property
    def outputs(self) -> int:
        return outputs_for(len(self.classes))

    @property
    def cache_size(self) -> int:
        return RECIPES[self.rule].cache_size(self.outputs) if self.rule in RECIPES else 0

    def settings(self) -> dict[str, Any]:
        """As plain data, under the options' names."""
        return {
            "rule": f"linear {self.rule}",
            "rate": None if self.rate is None else float(self.rate),
            "loss": self.loss_name,
            "quantile": self.loss.level if self.loss.kind == PINBALL else None,
            "class": list(self.classes),
        }

    def model(self, features: int) -> Any:
        if features * self.outputs > MOST_FEATURES:
            raise InputError(f"features times classes may be at most {MOST_FEATURES:,}")
        loss = LabelLoss(self.loss)
        if self.rule == "ogd":
            return linear_descent(loss, features, self.outputs, self.rate, self.averages)
        return following(RECIPES[self.rule], loss, features, self.outputs)


@dataclass(frozen=True)
class Learn(Resumable):
    """It issues a number or, for classes, the probabilities that its model gives."""

    method: LinearMethod
    folder: str = "series"  # where a state keeps its models
    weight: str | None = None  # the column of row weights

    @property
    def rule_name(self) -> str:  # type: ignore[override]
        return self.method.rule

    @property
    def loss(self) -> ForecastLoss:  # type: ignore[override]
        return self.method.loss

    @property
    def member_count(self) -> int:
        """What the members said closes a row's cache, so the audit needs all of it."""
        return self.method.cache_size

    @property
    def sizes(self) -> tuple[int, int]:
        return self.method.outputs, self.method.cache_size

    def settings(self) -> dict[str, Any]:
        return self.method.settings() | ({"weight": self.weight} if self.weight else {})

    def when_absent(self, name: Hashable) -> float:
        """A category's feature is 0 in a table that lacks it. Any other is missing."""
        return 0.0 if "=" in str(name) else math.nan

    def check(self, batch: Batch) -> None:
        labels = batch.scored_outcomes
        if len(batch) != len(labels):
            raise InputError(f"there are {len(batch)} rows but {len(labels)} labels")
        if not len(batch):
            raise InputError("there are no rows to learn from")
        refuse_huge(labels)

    def predict(self, learners: Learners, earlier: Earlier, wanted: Wanted) -> Outputs:
        batch, outputs = learners.batch, self.method.outputs
        chances = np.full((len(batch) * (outputs > 1), outputs), np.nan)
        caches = earlier.caches
        if wanted.findings and not earlier.resumes:
            caches = np.empty((len(batch), self.member_count))
        detail = Detail(chances, caches, earlier.predictions)
        predictions = learners.run(
            self._models(batch),
            _rows(batch),
            self.method.cache_size,
            detail,
            self.folder,
            _reading(batch),
        )
        if not np.isfinite(predictions).all():
            refuse_huge_features(Features(batch.inputs, len(batch.names), batch.sparse))
            row = int(np.isfinite(predictions).argmin())
            raise InputError(f"the model diverged by row {row}; lower the rate, or leave it out")
        issued = chances if outputs > 1 else predictions[:, None]
        return Outputs(issued, predictions, caches)

    def untaught(self, learners: Learners) -> Learned:
        batch = learners.batch
        return learners.untaught(self._models(batch), self.folder) | self._empty_record(batch)

    def recorded(
        self, record: Learned, batch: Batch, outputs: Outputs, meanwhile: Floats
    ) -> tuple[Learned, Floats]:
        _, labels, issued = self._scored(batch, outputs)
        rows = np.flatnonzero(~np.isnan(labels))
        paid = issued_losses(self.loss, issued[rows], labels[rows])
        more = [np.bincount(batch.series[rows], each, batch.series_count) for each in (None, paid)]
        record = self._empty_record(batch) | record
        longer = record | {"record/totals": record["record/totals"] + np.column_stack(more)}
        if not (evidence := self._evidence):
            return longer, np.zeros(meanwhile.shape)
        proof, meanwhile = evidence.with_rows(record, self._replayed(batch, outputs, meanwhile))
        return longer | proof, meanwhile

    @property
    def audits_its_life(self) -> bool:  # type: ignore[override]
        return self._evidence is not None

    def lifetime(self, record: Learned, batch: Batch) -> Findings:
        rows, loss = record["record/totals"].sum(axis=0).tolist()
        audit = Audit(loss, int(rows), {}, Guarantee("none claimed"))
        return self._evidence.findings(record, audit) if self._evidence else Findings(audit)

    def findings(self, batch: Batch, outputs: Outputs, asked: Questions) -> Findings:
        features, labels, issued = self._scored(batch, outputs)
        order = batch.schedule.order if len(batch.schedule.order) else slice(None)
        series, segments = batch.series[order], np.empty(len(batch), np.int64)
        scored = ~np.isnan(labels[order])
        segments[order] = segment_numbers(series, batch.rounds, scored, len(batch.names), asked)
        audit = audit_linear(
            self.loss, features, labels, issued, batch.timing.series, batch.names, segments
        )
        # With weights, the bound is about weighted losses, which the audit does not add up.
        if not (outputs.caches.size and audit.scored_rows and batch.row_weights is None):
            return Findings(audit)
        recipe = RECIPES[self.method.rule]
        said = recipe.said_in(outputs.caches)[order]
        totals = member_totals(self.loss, said, labels[order], series, batch.due)
        return against_members(audit, recipe.prior, totals)

    def payments(
        self, batch: Batch, outputs: Outputs, audit: Audit, segments: Sequence[int]
    ) -> Payments:
        paid = linear_payments(self.loss, *self._scored(batch, outputs), batch.series, audit)
        if "best_member" in audit.comparators:
            said = RECIPES[self.method.rule].said_in(outputs.caches[paid.rows])
            scored = batch.scored_outcomes[paid.rows], batch.series[paid.rows]
            paid.rivals["best_member"] = best_member_pays(self.loss, said, *scored)
        return paid

    def columns(self, weighed: bool) -> Sequence[str]:
        return ["forecast", *(f"p({label})" for label in self.method.classes)]

    def column(self, name: str, batch: Batch, outputs: Outputs) -> Any:
        classes, issued = self.method.classes, outputs.issued
        if name != "forecast":
            place = self.columns(False).index(name) - 1
            return issued[:, place] if len(classes) > 2 else abs(1 - place - issued[:, 0])
        if len(classes) <= 2:
            return issued[:, 0]
        likeliest = np.where(np.isnan(issued[:, 0]), -1, issued.argmax(axis=1))
        if isinstance(batch.names, range):
            return np.array(classes)[likeliest]
        return np.array([*classes, None], dtype=object)[likeliest].tolist()

    def batch_model(self, batch: Batch) -> LinearModel:
        """Run once more in the same order, with every label known at once."""
        if batch.series_count > 1:
            raise InputError("there is a model for each series; learn from one to get its own")
        rows = batch.schedule.order if len(batch.schedule.order) else slice(None)
        models = replace(self, method=replace(self.method, averages=True))._models(batch)
        stacked = stack(models)
        bank, data = (
            _reading(batch)(Apart(0, stacked)),
            (_rows(batch)[rows], batch.scored_outcomes[rows]),
        )
        drive([(bank, len(batch))], plan(len(batch), Timing()), *data, self.method.cache_size)
        model = at(stacked.model if batch.sparse is None else stacked, 0)
        coefficients, intercepts, fills = model._batch_model()
        return LinearModel(coefficients, intercepts, fills, batch.names, self.method.classes)

    @property
    def _evidence(self) -> OnOwnMembers | None:
        recipe = RECIPES.get(self.method.rule)
        return OnOwnMembers(recipe.prior) if recipe and not self.weight else None

    def _empty_record(self, batch: Batch) -> Learned:
        """Its totals are each series' rows and loss."""
        record = empty_record(batch.series_count, 0, 0)
        return {
            "record/totals": record["record/totals"][:, [ROWS, RUN]],
            "record/unknown_past": record["record/unknown_past"],
            **(self._evidence.empty(batch.series_count) if self._evidence else {}),
        }

    def _replayed(self, batch: Batch, outputs: Outputs, meanwhile: Floats) -> Replayed:
        """Several classes are scored as one event: that the label's class would come."""
        recipe, caches = RECIPES[self.method.rule], outputs.caches[:, : self.method.cache_size]
        _, labels, issued = self._scored(batch, outputs)
        said, labels = recipe.said_in(caches), np.where(was_kept(caches), labels, np.nan)
        picked: Any = np.arange(len(batch)), ..., 0
        if self.method.outputs > 1:
            picked, labels = (*picked[:2], np.nan_to_num(labels).astype(int)), 1 + 0 * labels
        forecasts, members = issued[picked], said[picked]
        event = replace(batch, inputs=members, outcomes=labels)
        scored = Scoring(self.loss, event).scored(forecasts)
        mixed = np.vecdot(recipe.weights_in(caches), members)
        return Replayed(scored, mixed[scored.rows], members[scored.rows], batch.schedule, meanwhile)

    def _scored(self, batch: Batch, outputs: Outputs) -> tuple[Any, Floats, Floats]:
        labels = np.where(np.isnan(outputs.forecasts), np.nan, batch.scored_outcomes)
        features = batch.inputs if batch.sparse is None else batch.sparse
        return features, labels, outputs.issued[:, : self.method.outputs]

    def _models(self, batch: Batch) -> list[Any]:
        model = self.method.model(len(batch.names))
        return [OnDense(model) if batch.sparse is None else model]


def _reading(batch: Batch) -> Callable[[Any], Any]:
    """Let a bank of models read the batch's features, wherever they are."""

    def wrap(bank: Any) -> Any:
        models = bank.models.model if batch.sparse is None else bank.models
        pinned: Any = Pinned((bank.first, models))
        if batch.sparse is None:
            bank = WithRows(pinned)
        else:
            bank = WithFeatures(pinned, *sparse_arrays(batch.sparse))
        return bank if batch.row_weights is None else WithWeights(bank)

    return wrap


def _rows(batch: Batch) -> Floats:
    weights = batch.row_weights
    return batch.inputs if weights is None else np.column_stack([batch.inputs, weights])
