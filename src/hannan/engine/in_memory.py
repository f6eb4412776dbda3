"""The executor that takes a whole table in one step."""

from dataclasses import replace

from hannan.engine.inputs import Inputs
from hannan.engine.step import InMemory, step
from hannan.engine.visiting import Keeping, starting_state
from hannan.protocol.driver import Progress
from hannan.state.aligning import digest_of
from hannan.state.codec import packed
from hannan.tasks.task import Wanted


def run_in_memory(
    inputs: Inputs, wanted: Wanted, keeping: Keeping | None, progress: Progress | None
) -> InMemory:
    if keeping is None or inputs.panel is None:
        # A table is a copy already, so its run keeps what the audit needs and is not repeated.
        return step(inputs, wanted._replace(findings=bool(inputs.panel)), progress=progress)[0]
    file, batch = keeping.file, inputs.batch
    visit = keeping.begin(
        inputs.task, batch.names, inputs.settings(), digest_of(inputs.panel, batch)
    )
    start = (
        starting_state(file.partitions[0], file.job, visit, file.path) if file.partitions else None
    )
    inputs = replace(inputs, batch=replace(batch, place=(0, visit.job.next_run)))
    results, state = step(inputs, wanted, visit, start, progress)
    assert state and results.overview.state
    changes = keeping.end(visit, results.overview.state, state.names, [packed(state)])
    results.overview = replace(results.overview, state=changes)
    return results
