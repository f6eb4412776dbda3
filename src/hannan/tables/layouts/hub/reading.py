"""A hub's quantile forecasts and their outcomes, as one long table."""

from pathlib import Path

import polars as pl

from hannan.arrays import Flags, Floats
from hannan.errors import InputError, require
from hannan.tables.keys import plainly
from hannan.tables.layouts.hub import notes
from hannan.tables.layouts.hub.cells import Reader, table_files
from hannan.tables.layouts.hub.config import (
    LEVEL,
    OUTPUT_TYPE,
    QUANTILE,
    VALUE,
    HubConfig,
    model_folder,
    read_config,
)
from hannan.tables.layouts.hub.forecasts import ROW, TARGET, read_quantiles
from hannan.tables.layouts.hub.outcomes import OUTCOME, OUTCOME_DATE, read_target_data
from hannan.tables.layouts.hub.versions import DEADLINE, KNOWN_AT, REPORTED, Calendar, with_outcomes
from hannan.tables.notation import Notation
from hannan.tables.roles import Roles
from hannan.tables.table import Table, listed

DEFAULT_LAG, LONGEST_LAG = 7, 3650  # days
_MODEL, _FILE = "model_id", "_file"


def read_hub(hub: Path, target: str | None, lag: int | None, read: Reader) -> tuple[Table, Roles]:
    """`target` picks one of the hub's targets, and `lag` is the days until one is reported.

    The roles ignore the columns that are there for `reported_outcomes` and `rows_by_target`.
    """
    fits = lag is None or lag in range(LONGEST_LAG + 1)
    require(fits, "--reporting-lag", lag, f"0 to {LONGEST_LAG} days")
    config = read_config(hub)
    data = read_target_data(hub, config, read)
    if lag is None:
        lag = 0 if data.is_versioned else DEFAULT_LAG
    files = table_files(model_folder(hub), "[!.]*/*")
    parts, other_types = [], set[str]()
    on_files = [f"{table.source}: {note}" for table in data.tables for note in table.notes]
    for number, file in enumerate(files):
        table = read(file)
        on_files += [f"{table.source}: {note}" for note in table.notes]
        types = plainly(table.text(table.column(OUTPUT_TYPE)))
        table.refuse(types.is_null().to_numpy(), OUTPUT_TYPE, "the output type is missing")
        other_types |= set(types.unique()) - {QUANTILE}
        if len(rows := (types == QUANTILE).arg_true()):
            origin = pl.lit(file.parent.name).alias(_MODEL), pl.lit(number).alias(_FILE)
            parts.append(read_quantiles(table, rows, config).with_columns(origin))
    if not parts:
        raise InputError(f"{model_folder(hub)} holds no model's folder with quantile forecasts")

    every = pl.concat(parts)
    forecasts = _choose_targets(every, config, target, data.keys, hub)
    calendar = Calendar.of(every, config.round_id)
    cells = with_outcomes(forecasts, data.versions_of(forecasts), calendar, lag)
    left_out = {f"{kind} output": "not quantiles" for kind in sorted(other_types)}
    if config.target_key:
        unused = {*every[config.target_key].unique()} - {*forecasts[config.target_key].unique()}
        why = "another target" if target else "a target without a date"
        left_out |= dict.fromkeys(sorted(map(str, unused)), why)
    said = [
        notes.on_versions(data, cells, config, lag),
        *notes.on_added_task_ids(data, cells),
        *notes.on_files(on_files),
    ]

    def place(row: int) -> str:
        file = files[cells[_FILE][row]]
        return f"{file.name}, {read(file).place(cells[ROW][row])}"

    roles = Roles(
        target=OUTCOME,
        time=config.round_id,
        known_at=KNOWN_AT,
        by=config.series_ids,
        id=[config.target_date] if config.target_date else [],
        ignore=[REPORTED, TARGET],
        quantile=LEVEL,
        model=_MODEL,
        value=VALUE,
    )
    long = cells.drop(_FILE, ROW, OUTCOME_DATE, DEADLINE)
    notation = Notation(end_levels=True)
    return Table(long, str(hub), notation, place, left_out=left_out, notes=said), roles


def reported_outcomes(table: Table) -> Floats | None:
    """Each outcome as it stood when it could first be learned from, if this table is a hub's."""
    return table.cells[REPORTED].to_numpy(writable=True) if REPORTED in table.cells else None


def rows_by_target(table: Table) -> dict[str, Flags]:
    """Empty unless this table is a hub's, and has several targets."""
    if TARGET not in table.cells or table.cells[TARGET].n_unique() < 2:
        return {}
    names = table.cells[TARGET].fill_null("(unnamed)")
    return {name: (names == name).to_numpy() for name in names.unique().sort()}


def _choose_targets(
    forecasts: pl.DataFrame, config: HubConfig, target: str | None, known: list[str], hub: Path
) -> pl.DataFrame:
    """Those that have a date, by which to find an outcome. `known` are the outcomes' columns."""
    dated, key = forecasts.drop_nulls(OUTCOME_DATE), config.target_key
    names = dated[key].drop_nulls().unique().sort().to_list() if key else []
    if target is not None:
        if key is None or target not in names:
            raise InputError(
                f"in a hub, --target names a target with dated quantiles: {listed(names) or 'none'}"
                f" in {hub}, and not {target!r}"
            )
        return dated.filter(pl.col(key) == target)
    if len(names) > 1 and key not in known:
        raise InputError(
            f"{hub} has several targets ({listed(names)}), and its target data has no column "
            f"{key!r}; say with --target which one that data is of"
        )
    return dated
