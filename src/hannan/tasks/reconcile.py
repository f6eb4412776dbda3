"""Combine each series' forecasts, and then make them add up."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hannan.arrays import Flags, Floats
from hannan.learners.error_variance import (
    CACHE_SIZE,
    COUNT,
    GAPS,
    NEGATIVES,
    PRODUCTS,
    SQUARES,
    error_variance,
)
from hannan.protocol.driver import Detail
from hannan.reductions.pooling import Joined
from hannan.regret.audit import Questions, SumsRecord
from hannan.regret.findings import Findings
from hannan.regret.scored import Scored, row_losses
from hannan.sets.coherent import Projection
from hannan.tasks.batch import Batch, Outputs
from hannan.tasks.combine import Combine
from hannan.tasks.learners import Learned, Learners
from hannan.tasks.sums import Block, Sums
from hannan.tasks.task import Earlier, Wanted

# After the rule's, a row's cache has the variance learner's, and then what the projection did.
_VARIANCE, _FLOOR, _COHERENT, _FORECASTS = range(CACHE_SIZE, _CACHED := CACHE_SIZE + 4)

_LEAST_SHARE = 0.01  # that a total and its parts each have, which also keeps the solver quick
_SHARE_VARIANCE = 1 / 12  # before any outcome, as if it were uniform between 0 and 1
_STRAY_NEGATIVES = 0.01  # the share of a cross-section's size that is taken for models' error
_ROUNDING = 1e-9
_RECORD = "record/sums"


@dataclass(frozen=True, kw_only=True)
class Reconcile(Combine):
    """The rule learns from its own forecasts, and what is issued is their projection."""

    sums: Sums

    @property
    def forecast_cache_size(self) -> int:
        return self.method.cache_size + _CACHED

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"sums": self.sums.key, "totals": self.sums.parts}

    def point_forecasts(self, learners: Learners, earlier: Earlier, wanted: Wanted) -> Outputs:
        batch, resumes = learners.batch, earlier.resumes
        own, cached = earlier.caches_cut_at(self.method.cache_size)
        outputs = super().point_forecasts(learners, earlier._replace(caches=own), wanted)
        base, cached = outputs.predictions, cached if resumes else np.zeros((len(batch), _CACHED))
        ahead = np.isinf(earlier.predictions) if resumes else np.ones(len(batch), dtype=bool)
        blocks = list(self.sums.blocks(batch, ahead & ~np.isnan(base)))
        learned, rows = cached[:, :CACHE_SIZE].copy(), np.column_stack([base, np.zeros(len(base))])
        for block in blocks:
            gaps = block.gaps(block.of(base))
            rows[block.rows[block.totals][~np.isnan(gaps)], 1] = -gaps[~np.isnan(gaps)]
        detail = Detail(caches=learned, earlier=earlier.predictions)
        learners.quietly().run([_learner(batch)], rows, CACHE_SIZE, detail, "sums")

        cached[:, :CACHE_SIZE], cached[ahead, _COHERENT] = learned, base[ahead]
        all_negative = ~(batch.inputs >= 0).any(axis=1)
        for block in blocks:
            _project(block, base, _floors(block, base, all_negative, cached), cached)
        whole = np.hstack([own, cached]) if resumes else outputs.caches
        return outputs._replace(issued=cached[:, [_COHERENT]], caches=whole, projection=cached)

    def untaught(self, learners: Learners) -> Learned:
        own = learners.untaught([_learner(learners.batch)], "sums")
        return super().untaught(learners) | own | {_RECORD: _no_checks(learners.batch)}

    def adjustment(self, batch: Batch) -> str:
        return "made to add up with its totals"

    def has_offset(self, batch: Batch) -> bool:
        return True

    def findings(self, batch: Batch, outputs: Outputs, asked: Questions) -> Findings:
        found = super().findings(batch, outputs, asked)
        if not len(outputs.projection):
            return found
        return _with_checks(found, self._checks(batch, outputs, outputs.projection))

    def recorded(
        self, record: Learned, batch: Batch, outputs: Outputs, meanwhile: Floats
    ) -> tuple[Learned, Floats]:
        cached = outputs.caches[:, self.method.cache_size : self.forecast_cache_size]
        checks = record.get(_RECORD, 0.0) + self._checks(batch, outputs, cached)
        longer, meanwhile = super().recorded(record, batch, outputs, meanwhile)
        return longer | {_RECORD: checks}, meanwhile

    def lifetime(self, record: Learned, batch: Batch) -> Findings:
        return _with_checks(super().lifetime(record, batch), record[_RECORD])

    def _claim(
        self, batch: Batch, outputs: Outputs, asked: Questions, found: Findings, scored: Scored
    ) -> Findings:
        """The bound is on the rule's own forecasts, so it gains what the issued ones lost more."""
        found = super()._claim(batch, outputs, asked, found, scored)
        both = np.column_stack([scored.forecasts, outputs.predictions[scored.rows]])
        issued, own = row_losses(scored, both).T
        claim = found.claim and replace(found.claim, corrections=float((issued - own).sum()))
        return replace(found, claim=claim)

    def _checks(self, batch: Batch, outputs: Outputs, cached: Floats) -> Floats:
        """The fields of a `SumsRecord`. A cross-section counts for its first series."""
        checks = _no_checks(batch)
        is_scored = self.is_scored(batch, outputs.forecasts)
        for block in self.sums.blocks(batch, is_scored):
            found = _checked(block, is_scored, outputs.predictions, batch.scored_outcomes, cached)
            first = block.rows[(block.rows >= 0).argmax(axis=0), np.arange(len(found))]
            np.add.at(checks, batch.series[first], found)
        return checks


def _learner(batch: Batch) -> Any:
    return error_variance() if batch.pools is None else Joined(error_variance(), error_variance())


def _floors(block: Block, forecasts: Floats, all_negative: Flags, cached: Floats) -> Floats:
    """Of the bottom series: 0, or minus infinity where the quantity has been shown to be signed.

    Until a series has an outcome, the others' speak for it. Until any has, the forecasts do.
    """
    bottom = block.bottom
    has_past, was_negative = (block.of(cached[:, k] > 0, False)[bottom] for k in (COUNT, NEGATIVES))
    sizes = np.abs(np.nan_to_num(block.of(forecasts)[bottom]))
    is_below = block.of(all_negative, False)[bottom]
    looks_signed = (sizes * is_below).sum(axis=0) > _STRAY_NEGATIVES * sizes.sum(axis=0)
    others_are = np.where(has_past.any(axis=0), was_negative.any(axis=0), looks_signed)
    return np.where(np.where(has_past, was_negative, is_below & others_are), -np.inf, 0.0)


def _project(block: Block, forecasts: Floats, floors: Floats, cached: Floats) -> None:
    """Fill in the caches of these cross-sections."""
    totals, bottom = block.totals, block.bottom
    base = block.of(forecasts)
    given, applies = ~np.isnan(base), ~np.isnan(block.gaps(base))
    base = np.nan_to_num(base)
    squares, counts = (given * block.of(cached[:, each], 0.0) for each in (SQUARES, COUNT))
    variances = _variances(np.abs(base), squares, counts) * given
    own, of_parts = variances[totals], block.summed(variances)
    gaps, products = (block.of(cached[:, each], 0.0)[totals] for each in (GAPS, PRODUCTS))
    variances[totals] = _against_parts(own, of_parts, gaps, products, counts[totals])
    parts = Projection(
        block.matrix,
        base[bottom],
        variances[bottom],
        floors,
        base[totals],
        np.where(applies, variances[totals], 1.0),
        applies,
    ).solve()
    coherent = np.vstack([np.where(applies, block.matrix @ parts, base[totals]), parts])
    rows = block.rows[given]
    cached[rows, _VARIANCE], cached[rows, _COHERENT] = variances[given], coherent[given]
    cached[block.rows[bottom][given[bottom]], _FLOOR] = floors[given[bottom]]
    cached[rows, _FORECASTS] = given.sum(axis=0)[given.nonzero()[1]]


def _variances(sizes: Floats, squares: Floats, counts: Floats) -> Floats:
    """Each series' mean square error, with one more error that is typical of its size.

    Variances of independent parts add up as their sizes do, so that one is in proportion to size.
    """
    largest = sizes.max(axis=0)
    sizes = np.where(largest > 0, np.maximum(sizes, 1e-9 * largest), 1.0)
    has_erred = squares > 0
    ratios = np.where(has_erred, squares / np.maximum(counts, 1) / sizes, np.inf)
    middle = np.maximum(has_erred.sum(axis=0) - 1, 0) // 2
    typical = np.sort(ratios, axis=0)[middle, np.arange(len(middle))]
    typical = np.where(has_erred.any(axis=0), typical, sizes.max(axis=0))
    return (squares + typical * sizes) / (counts + 1)


def _against_parts(
    own: Floats, of_parts: Floats, gaps: Floats, products: Floats, counts: Floats
) -> Floats:
    """A total's variance, set so that it moves as far towards its parts' sum as has paid so far.

    Parts tend to err together, so their own variances would overrate their sum. The share comes
    from a regression of the total's error on its gap, and its prior from the two's square errors.
    """
    with np.errstate(invalid="ignore"):
        of_sum = np.maximum(own + (gaps - 2 * products) / (counts + 1), 0)
        prior, weight = own / (own + of_sum), own / _SHARE_VARIANCE
        share = (products + weight * prior) / (gaps + weight)
    share = share.clip(_LEAST_SHARE, 1 - _LEAST_SHARE)
    return np.where((own > 0) & (of_parts > 0), of_parts * share / (1 - share), own)


def _checked(
    block: Block, is_scored: Flags, forecasts: Floats, outcomes: Floats, cached: Floats
) -> Floats:
    """Each cross-section's record; 0 unless all its outcomes are in, and respect its floors."""
    scored, base = block.of(is_scored, False), block.of(forecasts)
    coherent, actual = block.of(cached[:, _COHERENT]), block.of(outcomes)
    applies = ~np.isnan(block.gaps(base))
    # An outcome of a total may have been rounded, and the proof is about the exact sum.
    actual[block.totals][applies] = block.summed(actual)[applies]
    is_whole = np.all(~scored | (block.of(cached[:, _FORECASTS]) == scored.sum(axis=0)), axis=0)
    is_whole &= ~(scored & (actual < block.of(cached[:, _FLOOR])))[block.bottom].any(axis=0)
    weights = 1 / np.where(scored, block.of(cached[:, _VARIANCE]), np.inf).clip(1e-300)

    def norm(values: Floats) -> Floats:
        return np.sum(np.where(scored & is_whole, values, 0.0) ** 2 * weights, axis=0)

    before, after = norm(base - actual), norm(coherent - actual)
    failed = np.sqrt(after) > np.sqrt(before) + _ROUNDING * np.sqrt(norm(base))
    apart = np.abs(block.gaps(coherent)) > _ROUNDING * block.summed(np.abs(coherent))
    failed |= is_whole & apart.any(axis=0)
    return np.column_stack([is_whole, failed, before, after])


def _no_checks(batch: Batch) -> Floats:
    return np.zeros((batch.series_count, 4))


def _with_checks(found: Findings, checks: Floats) -> Findings:
    checked, failed, before, after = checks.sum(axis=0).tolist()
    record = SumsRecord(int(checked), int(failed), before, after)
    return replace(found, audit=replace(found.audit, sums=record))
