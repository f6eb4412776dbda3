"""A hub as a table for each of its outputs, with a column for each model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from hannan.arrays import Flags, Floats
from hannan.errors import InputError, require
from hannan.names import loose_name
from hannan.tables.layouts.hub import notes
from hannan.tables.layouts.hub.cells import Reader
from hannan.tables.layouts.hub.config import LEVEL, OUTPUT_TYPE, VALUE, model_folder, read_config
from hannan.tables.layouts.hub.forecasts import HAS_DATE, IS_ASKED, LABEL, TARGET
from hannan.tables.layouts.hub.matching import choose_data, with_scored_outcomes
from hannan.tables.layouts.hub.models import KEY, Models, model_names, read_models
from hannan.tables.layouts.hub.outcomes import OUTCOME, Sources, TargetData
from hannan.tables.layouts.hub.seasons import with_seasons
from hannan.tables.layouts.hub.tasks import CDF, MEAN, MEDIAN, PMF, QUANTILE, TYPES, Output
from hannan.tables.layouts.hub.versions import KNOWN_AT, REPORTED, Calendar
from hannan.tables.layouts.long import refuse_unfit
from hannan.tables.notation import Notation
from hannan.tables.patterns import choose_models
from hannan.tables.roles import Roles
from hannan.tables.table import Table, listed

DEFAULT_LAG, LONGEST_LAG = 7, 3650  # days


@dataclass(frozen=True, eq=False, kw_only=True)
class HubTable(Table):
    """Its errors point at the models' own files."""

    roles: Roles  # they ignore the columns for `reported_outcomes` and `rows_by_target`
    models: Models
    keys: pl.Series

    def error(self, row: int, column: str | None, problem: str) -> InputError:
        if column in self.models.files:
            for place in self.models.places(self.keys[int(row)], column):
                return InputError(f"{self.source}, {place}, column {VALUE!r}: {problem}")
        return super().error(row, column, problem)


class Hub:
    """`asked` may choose models and one of the targets. `lag` is the days until one is reported."""

    def __init__(self, path: Path, asked: Roles, lag: int | None, read: Reader) -> None:
        fits = lag is None or lag in range(LONGEST_LAG + 1)
        require(fits, "--reporting-lag", lag, f"0 to {LONGEST_LAG} days")
        self._path, self._target, self._lag = path, asked.target, lag
        self._config = config = read_config(path)
        self._require_target(config.target_values)
        columns = set(map(loose_name, [*config.task_ids, LEVEL, KNOWN_AT, OUTCOME]))
        self._ignored_columns = [name for name in asked.ignore if loose_name(name) in columns]
        ignore = [name for name in asked.ignore if name not in self._ignored_columns]
        folder = model_folder(path)
        self._experts, self._ignored = choose_models(
            asked.experts, ignore, model_names(folder), str(path)
        )
        self._sources = Sources(path, config, read)
        self._models = read_models(folder, config, read)
        self._keys = self._split()

    @property
    def outputs(self) -> list[Output]:
        """The first is the hub's main one: its quantiles with a date, if it has any."""
        return list(self._keys)

    def table(self, output: Output) -> HubTable:
        config, forecasts, kind = self._config, self._keys[output], output.type
        is_seasonal = not forecasts[HAS_DATE].any()
        if kind in (CDF, PMF):
            forecasts = forecasts.with_columns(pl.col(LABEL).alias(LEVEL))
        if is_seasonal:
            forecasts = with_seasons(forecasts, config.round_id)
        data = self._data(output, forecasts, is_seasonal)
        lag = (0 if data.is_versioned else DEFAULT_LAG) if self._lag is None else self._lag
        calendar = Calendar.of(self._models.keys.filter(output_type=kind), config.round_id)
        rows = with_scored_outcomes(forecasts, kind, data, calendar, lag, config)

        hidden = [REPORTED, TARGET] if rows[TARGET].n_unique() > 1 else [REPORTED]
        roles = self._roles(kind, is_seasonal, hidden)
        shared = rows.select(
            *config.task_ids, *[LEVEL] * (kind != MEAN), KNOWN_AT, OUTCOME, *hidden
        )
        refuse_unfit(str(self._path), list(self._models.files), shared)
        keys = rows[KEY]
        columns = self._models.columns(keys.to_numpy())
        absent = np.full(len(keys), np.nan)
        models = [name for name in self._experts if name in columns]
        used = [pl.Series(name, columns.get(name, absent)) for name in (*models, *self._ignored)]
        on_files = [f"{table.source}: {note}" for table in data.tables for note in table.notes]
        is_main = output == self.outputs[0]
        return HubTable(
            cells=shared.hstack(used),
            source=str(self._path),
            notation=Notation(end_levels=True),
            place=lambda row: self._models.places(keys[row])[0],
            left_out=dict(self._left_out()) if is_main else {},
            notes=[
                notes.on_versions(data, rows, config, lag),
                *([] if is_seasonal else notes.on_added_task_ids(data, rows)),
                *notes.on_files(on_files + self._models.notes * is_main),
            ],
            roles=replace(roles, experts=models),
            models=self._models,
            keys=keys,
        )

    def _roles(self, kind: str, is_seasonal: bool, hidden: Sequence[str]) -> Roles:
        config = self._config
        dates = [config.target_date] if config.target_date and not is_seasonal else []
        columns = [*config.task_ids, *[LEVEL] * (kind != MEAN), KNOWN_AT, OUTCOME]
        ignored = [n for n in self._ignored_columns if loose_name(n) in map(loose_name, columns)]
        undated = [config.target_date] if config.target_date and is_seasonal else []
        return Roles(
            target=OUTCOME,
            time=config.round_id,
            known_at=KNOWN_AT,
            by=config.series_ids,
            id=[*dates, *[LEVEL] * (kind in (CDF, PMF))],
            ignore=[*ignored, *undated, *self._ignored, *hidden],
            quantile=LEVEL if kind in (QUANTILE, MEDIAN) else None,
        )

    def _require_target(self, names: Sequence[str]) -> None:
        if self._target is not None and self._target not in names:
            raise InputError(
                "in a hub, --target names a target with forecasts: "
                f"{listed(names) or 'none'} in {self._path}, and not {self._target!r}"
            )

    def _split(self) -> dict[Output, pl.DataFrame]:
        """The keys of each output that a chosen model has."""
        keys = self._models.keys.filter(IS_ASKED)
        if self._target is not None:
            self._require_target(self._targets(keys))
            keys = keys.filter(pl.col(self._config.target_key or "") == self._target)
        together = (pl.col(OUTPUT_TYPE) == QUANTILE) & pl.col(HAS_DATE)
        parts = keys.with_columns(_of=pl.when(~together).then(TARGET)).partition_by(
            OUTPUT_TYPE, "_of", as_dict=True
        )
        is_forecast = self._models.forecast_by(self._experts)
        outputs = {Output(*name): own for name, own in parts.items() if is_forecast[own[KEY]].any()}
        if not outputs:
            raise InputError(
                f"{model_folder(self._path)} holds no forecasts to combine from the models that "
                f"were chosen: {listed(self._experts) or 'none'}"
            )

        def rank(output: Output) -> tuple[bool, int, str]:
            return not outputs[output][HAS_DATE].any(), TYPES.index(output.type), str(output)

        return {output: outputs[output] for output in sorted(outputs, key=rank)}

    def _data(self, output: Output, forecasts: pl.DataFrame, is_seasonal: bool) -> TargetData:
        """Target data that does not say which target it holds is of the main output's."""
        key, main = self._config.target_key, self.outputs[0]
        names, main_names = self._targets(forecasts), self._targets(self._keys[main])
        is_only = names == main_names and (not is_seasonal or len(self._all_targets) < 2)

        def offers() -> Iterable[TargetData]:
            for data in self._sources.offers(output.type):
                if key is None or key in data.keys or LEVEL in data.keys:
                    yield data
                elif output == main and len(names) > 1:
                    raise InputError(
                        f"{self._path} has several targets ({listed(names)}), and its target data "
                        f"has no column {key!r}; say with --target which one that data is of"
                    )
                elif is_only:
                    yield data

        found = choose_data(offers(), forecasts, output.type, is_seasonal)
        if found is None and output == Output(QUANTILE):  # its notes may say why none is found
            found = next(iter(offers()), None)
        return found or TargetData.none()

    @property
    def _all_targets(self) -> Sequence[str]:
        return self._targets(self._models.keys)

    def _targets(self, keys: pl.DataFrame) -> list[str]:
        key = self._config.target_key
        return keys[key].drop_nulls().unique().sort().to_list() if key else []

    def _left_out(self) -> Iterable[tuple[str, str]]:
        for kind in sorted(self._models.other_types):
            yield f"{kind} output", "not asked for" if kind in TYPES else "cannot be combined"
        used = {name for keys in self._keys.values() for name in self._targets(keys)}
        for name in self._all_targets:
            if name not in used:
                yield name, "another target" if self._target else "no forecasts to combine"


def reported_outcomes(table: Table) -> Floats | None:
    """Each outcome as it stood when it could first be learned from, if this table is a hub's."""
    return table.cells[REPORTED].to_numpy(writable=True) if REPORTED in table.cells else None


def rows_by_target(table: Table) -> dict[str, Flags]:
    """Empty unless this table is from a hub with several targets. A partition may hold just one."""
    if TARGET not in table.cells:
        return {}
    names = table.cells[TARGET].fill_null("(unnamed)")
    return {name: (names == name).to_numpy() for name in names.unique().sort()}
