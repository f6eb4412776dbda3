"""A model of labels that is run one row at a time, and grows as features arrive."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from hannan.arrays import LARGEST, Floats, Ints
from hannan.compiling import Pinned, at, copy_into, entry, stack, unchecked
from hannan.errors import InputError
from hannan.learners.linear.features import Sparse
from hannan.protocol.banks import WithFeatures
from hannan.protocol.driver import Detail, drive
from hannan.protocol.schedule import Timing, plan
from hannan.reductions.row_weights import WithWeights
from hannan.reductions.supervised import WithRows, ask, teach
from hannan.tasks.features import MOST_FEATURES, Features, sparse_arrays
from hannan.tasks.learn import LinearMethod
from hannan.tasks.linear_model import LinearModel
from hannan.tasks.vocabulary import Vocabulary
from hannan.tasks.waiting import Waiting

Row = tuple[Floats, Ints, Floats]  # values, their columns, and the model's cache

_DIVERGED = "the model has diverged; start a new one with a lower rate, or with none"


class Predictor:
    """What `Regressor` and `Classifier` share. Inside, a class is its position among them."""

    _model: Any  # the one part in `_stack`, whose memory it shares

    def __init__(self, method: LinearMethod) -> None:
        self._method, self._vocabulary, self._room = method, Vocabulary(), 0
        self._stack = stack([method.model(0)])
        self._waiting = Waiting[Row]()
        self._is_fresh = False  # whether the model's scratch arrays describe the row without a key
        self._bind()

    @property
    def model(self) -> LinearModel:
        """The averaged model so far, for batch use."""
        coefficients, intercepts, fills = self._model._batch_model()
        used, names = self._vocabulary.width, self._vocabulary.names
        return LinearModel(
            coefficients[:, :used], intercepts, fills[:used], names, self._method.classes
        )

    def _infer_row(self, features: Any, key: Hashable) -> float:
        if key is not None:
            self._waiting.require_free(key)
        row = self._vocabulary.read_usual(features) or self._take_in(features)
        cache = np.empty(self._cache_size)
        answer: float = self._infer(self._pinned, row[0], row[1], cache)
        if not -math.inf < answer < math.inf:
            self._vocabulary.read(features)  # which names a number that is past the limit
            self._is_fresh = False
            raise InputError(_DIVERGED)
        self._waiting[key], self._is_fresh = (row[0], row[1], cache), key is None
        return answer

    def _train_row(self, label: float, key: Hashable, weight: float) -> None:
        values, columns, cache = self._waiting.claim(key)
        if len(cache) != self._cache_size:  # it was about fewer classes, or was not kept
            cache = np.zeros(self._cache_size)
        self._train(
            self._pinned, values, columns, cache, label, weight, self._is_fresh and key is None
        )
        self._is_fresh = False

    def _take_in(self, features: Any) -> tuple[Floats, Ints]:
        values, names, width = self._vocabulary.read(features)
        self._make_room(width)
        return values, self._vocabulary.enter(names, width)

    def _take_in_many(self, features: Any, labels: int | None = None) -> Features:
        given, names = self._vocabulary.read_many(features)
        if labels is not None and labels != len(given.rows):
            raise InputError(f"there are {len(given.rows)} rows but {labels} labels")
        self._make_room(given.width)
        self._vocabulary.enter(names, given.width)
        return given

    def _run(
        self, given: Features, labels: Floats | None = None, weights: Floats | None = None
    ) -> Floats:
        """Many rows at compiled speed, each predicted and then learned from if it has a label."""
        labels = np.full(len(given.rows), np.nan) if labels is None else labels
        bank: Any = WithRows(self._pinned)
        if given.matrix is not None:
            bank = WithFeatures(self._pinned, *sparse_arrays(given.matrix))
        rows = given.rows
        if weights is not None:
            bank, rows = WithWeights(bank), np.column_stack([rows, weights])
        detail = Detail(np.empty((len(labels), self._method.outputs)))
        self._is_fresh = False
        schedule = plan(len(labels), Timing())
        drive([(bank, len(labels))], schedule, rows, labels, self._cache_size, detail)
        if not np.isfinite(detail.outputs).all():
            raise InputError(_DIVERGED)
        return detail.outputs

    def _make_room(self, width: int) -> None:
        if width > self._room:
            ample = min(2 * self._room, MOST_FEATURES // self._method.outputs)
            self._rebuild(self._method, max(width, ample))

    def _rebuild(self, method: LinearMethod, room: int) -> None:
        larger = stack([method.model(room)])
        copy_into(at(larger, 0), self._model)
        self._method, self._room, self._stack, self._is_fresh = method, room, larger, False
        self._pin()

    def _pin(self) -> None:
        self._model, self._cache_size = at(self._stack, 0), self._method.cache_size
        self._pinned: Any = Pinned((0, self._stack))

    def _bind(self) -> None:
        self._pin()
        row = np.empty(0), np.arange(0), np.empty(0)
        self._infer = unchecked(_infer, self._pinned, *row)
        self._train = unchecked(_train, self._pinned, *row, 0.0, 1.0, True)

    def __getstate__(self) -> dict[str, Any]:
        bound = "_model", "_pinned", "_infer", "_train"
        return {name: value for name, value in vars(self).items() if name not in bound}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._stack = stack([at(self._stack, 0)])  # unpickled arrays may be read-only
        self._bind()


@entry
def _infer(model: Pinned, values: Floats, columns: Ints, cache: Floats) -> float:
    """The prediction, or infinity if the row holds a number past the limit."""
    huge = False
    for i in range(len(values)):
        huge |= abs(values[i]) > LARGEST
    return math.inf if huge else ask(model.pick(0), Sparse(values, columns), cache)


@entry
def _train(
    model: Pinned,
    values: Floats,
    columns: Ints,
    cache: Floats,
    label: float,
    weight: float,
    is_fresh: bool,
) -> None:
    if weight > 0 and not math.isnan(label):
        teach(model.pick(0), Sparse(values, columns), label, weight, cache, not is_fresh)
