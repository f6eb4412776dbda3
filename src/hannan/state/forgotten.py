"""A checksum of each series' forgotten outcomes, so that a full history can still be checked."""

from typing import NamedTuple

import numpy as np

from hannan.arrays import Flags, Ints
from hannan.state.journal import Journal


class Forgotten(NamedTuple):
    """Arrays with one entry to a series."""

    count: Ints  # type: ignore[assignment]
    checksum: Ints

    @staticmethod
    def nothing(series: int) -> Forgotten:
        return Forgotten(*np.zeros((2, series), dtype=np.int64))

    @staticmethod
    def of(rows: Journal, chosen: Flags, series: int) -> Forgotten:
        chosen = chosen & ~np.isnan(rows.outcome)
        fraction, exponent = np.frexp(rows.outcome[chosen])
        digits = np.round(fraction * 2**20).astype(np.int64) * 4096 + exponent
        mixed = (digits * 0x2545F4914F6CDD1D + rows.time[chosen]) * 0x5851F42D4C957F2D
        checksum = np.zeros(series, dtype=np.int64)
        np.add.at(checksum, rows.series[chosen], mixed ^ (mixed >> 29))
        return Forgotten(np.bincount(rows.series[chosen], minlength=series), checksum)

    def plus(self, other: Forgotten) -> Forgotten:
        return Forgotten(self.count + other.count, self.checksum + other.checksum)

    def check(self, shown: Forgotten) -> tuple[Forgotten, int]:
        """Where a table repeats all of them, adopt its checksum. Counts the series that differ."""
        revised = (shown.count == self.count) & (shown.checksum != self.checksum)
        adopted = self._replace(checksum=np.where(revised, shown.checksum, self.checksum))
        return adopted, int(revised.sum())
