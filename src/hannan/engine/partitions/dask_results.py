"""Results as a Dask frame, with the partitions and the index of the frame that was given."""

import pickle
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hannan.engine.partitions.scratch import Scratch
from hannan.errors import InputError
from hannan.tables import as_table
from hannan.tables.formats.columnar import scan_parquet

# Dask may read a result at any later time, even after its frame is gone, so these stay to the end.
_in_use: list[Scratch] = []


@dataclass(frozen=True)
class _Results:
    files: Mapping[int, tuple[Path, Path]]  # for each partition with rows: results, and keys

    def read(self, number: int, given: Any = None) -> Any:
        if number not in self.files:
            return self.read(next(iter(self.files))).iloc[:0]
        results, keys = self.files[number][0], pickle.loads(self.files[number][1].read_bytes())
        if given is not None and not given[keys.columns].equals(keys):
            raise InputError(
                "Dask has put the frame's rows in another order than they were combined in; "
                "persist the frame first, or use to_frame(), which has the keys"
            )
        frame = scan_parquet(results).collect()
        return as_table(keys).like_input(frame)

    def beside(self, given: Any, partition_info: Any = None) -> Any:
        return self.read(partition_info["number"], given)


def as_dask_frame(
    pieces: Mapping[int, tuple[Path, Path]], scratch: Scratch, like: Any, has_keys: bool
) -> Any:
    """Results without keys are derived from the frame, or Dask would match them by index alone."""
    import dask.dataframe as dd

    _in_use.append(scratch)
    results = _Results(
        {k: (file, Path(shutil.copy(keys, scratch.path))) for k, (file, keys) in pieces.items()}
    )
    empty = results.read(-1)
    if has_keys:
        return dd.from_map(
            results.read, range(like.npartitions), meta=empty, divisions=like.divisions
        )
    return like.map_partitions(results.beside, meta=empty)
