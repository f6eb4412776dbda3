"""Hands out the work on a table in partitions, and adds up what the workers report."""

import shutil
from dataclasses import replace
from functools import partial

import numpy as np

from hannan.engine.partitions import work
from hannan.engine.partitions.on_disk import OnDisk
from hannan.engine.partitions.plan import Ahead, Plan, Saved
from hannan.engine.partitions.scratch import Scratch, using
from hannan.engine.partitions.sources import Scale, Source
from hannan.engine.partitions.workers import Dask
from hannan.engine.visiting import Keeping
from hannan.protocol.driver import Progress
from hannan.report.overview import all_overviews
from hannan.state.archive import Stored
from hannan.state.file import Partition


def run_in_partitions(
    source: Source, scale: Scale, keeping: Keeping | None, ahead: Ahead, progress: Progress | None
) -> OnDisk:
    scratch, rows = Scratch(scale.scratch), int(source.bounds[-1])

    def report(share: float) -> None:
        if progress:
            progress(int(rows * share), rows)

    try:
        plan = Plan(source.reading, source.bounds, source.partitions, scratch.path)
        slices, shuffled = [(j, source.slices[j]) for j in plan.filled], []
        for each in source.readers.map(partial(work.shuffle, plan, bool(keeping)), slices):
            shuffled.append(each)
            report(len(shuffled) / len(slices) / 10)
        plan = replace(plan, sizes=np.sum([each.sizes for each in shuffled], 0).tolist())
        if keeping:
            file, digest = keeping.file, f"{sum(each.checksum for each in shuffled) % 2**64:016x}"
            visit = keeping.begin(*source.sample[:3], digest)
            partitions = [_copied(each, plan, k) for k, each in enumerate(file.partitions)]
            plan = replace(plan, saved=Saved(file.path, file.job, partitions, visit))

        workers = Dask(scale.scheduler) if scale.scheduler else source.readers
        results = OnDisk(source, plan, scratch, workers)
        done = results.run(ahead, lambda share: report((1 + 9 * share) / 10))
        results.names = [*dict.fromkeys(str(name) for each in done for name in each.names)]
        results.has_offset = any(each.has_offset for each in done)
        overview = all_overviews([each.overview for each in done if each.overview])
        features = overview.features and list(results.names)
        results.overview = replace(
            overview, skipped_columns={**source.reading.skipped}, features=features
        )
        if keeping and overview.state:
            changes = replace(overview.state, waiting=sum(each.waiting for each in done))
            changes = keeping.end(
                visit, changes, results.names, [each.state for each in done], scratch
            )
            results.overview = replace(results.overview, state=changes)
            results.retired = visit.job.retired
    except BaseException:
        scratch.remove()
        raise
    return results


def _copied(partition: Partition, plan: Plan, number: int) -> Partition:
    """Workers need not see the state file, and a second pass comes after it has been replaced."""
    if partition is None:
        return None
    with using(plan.folder):
        if isinstance(partition, bytes) or partition.member is None:
            copy = plan.file("start", number)
            copy.write_bytes(partition if isinstance(partition, bytes) else partition.read())
            return Stored(copy)
        if not (copy := plan.file("start", "all")).exists():
            try:
                copy.hardlink_to(partition.path)  # a state is replaced, and never written in place
            except OSError:
                shutil.copyfile(partition.path, copy)
    return Stored(copy, partition.member)
