"""What each column is for."""

from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass, replace

from hannan.errors import InputError
from hannan.names import loose_name
from hannan.tables.hints import names_a_time
from hannan.tables.patterns import choose, is_pattern
from hannan.tables.rounds import round_length
from hannan.tables.split_time import find_split_time
from hannan.tables.table import Table, listed
from hannan.tables.times import holds_dates, holds_numbered_dates

# A key may also date the outcomes, or be the horizon or context. An ignored one does none of that.
_MAY_SHARE = [
    {key, other}
    for key in ("--by", "--id")
    for other in ("--known-at", "--horizon", "--ignore", "--context")
] + [{"--horizon", "--context"}, {"--id", "--pmf"}]


@dataclass(frozen=True)
class Roles:
    target: str | None = None
    time: str | None = None
    known_at: str | None = None
    by: Sequence[str] = ()
    alike: Sequence[str] = ()  # the keys of `by` over which a layout offers to pool
    id: Sequence[str] = ()
    experts: Sequence[str] = ()
    ignore: Sequence[str] = ()
    context: Sequence[str] = ()
    quantile: str | None = None
    round: str | None = None  # the length of a round, whose rows `time` then tells apart
    model: str | None = None  # this and `value` are columns of a long table
    value: str | None = None
    horizon: str | None = None
    time_parts: Sequence[str] = ()  # what follows `time` where it is split, as an hour does a date
    pmf: str | None = None  # the classes of an outcome, which it tells apart as an id does

    @property
    def times(self) -> list[str]:
        return [name for name in (self.time, self.known_at) if name is not None]


def with_implied(table: Table, asked: Roles, implied: Roles) -> Roles:
    """Add a layout's roles to the user's. A column that the user gave a role keeps that role."""
    single = asked.target, asked.time, asked.quantile, asked.model, asked.value
    taken = set(map(table.find, [*filter(None, single), *asked.by, *asked.experts, *asked.ignore]))
    taken |= set(map(table.find, asked.time_parts))
    ids = set(map(table.find, asked.id)) - {implied.known_at}

    def spare(name: str | None) -> str | None:
        return None if name in taken or name in ids else name

    # Where a layout's column of series has another name, `--by` names it and asks for nothing more.
    is_renamed = implied.known_at and not (implied.by or implied.model or asked.known_at)
    # An outcome that is not the target must not pass for an expert.
    unused_outcome = spare(implied.target) if asked.target else None
    return replace(
        asked,
        target=asked.target or spare(implied.target),
        time=asked.time or spare(implied.time),
        known_at=asked.known_at or spare(implied.known_at),
        by=[*filter(spare, implied.by), *asked.by],
        alike=asked.by if is_renamed else [*filter(spare, implied.alike)],
        id=[*filter(spare, implied.id), *asked.id],
        ignore=[*asked.ignore, *filter(None, [unused_outcome])],
        quantile=asked.quantile or spare(implied.quantile),
        model=asked.model or implied.model,
        value=asked.value or implied.value,
    )


def with_patterns_expanded(table: Table, asked: Roles, known: Collection[str] = ()) -> Roles:
    """A pattern passes over the columns that have another role, and over the time.

    A table may lack experts that are `known` to its job, and they are then dropped from the roles.
    """
    unfound = [name for name in (*asked.experts, *asked.ignore) if not table.find(name)]
    absent = {loose_name(name): name for name in known if unfound and not table.find(name)}
    if not any(is_pattern(name) or loose_name(name) in absent for name in unfound):
        return asked
    others = astuple(replace(asked, experts=(), ignore=(), round=None))
    names = (name for role in others for name in ([role] if isinstance(role, str) else role or ()))
    taken = set(map(table.find, names))
    free = [name for name in table.columns if name not in taken]
    if asked.time is None and len(dates := [n for n in free if holds_dates(table, n)]) == 1:
        free.remove(dates[0])

    def find(name: str) -> str | None:
        return table.find(name) or absent.get(loose_name(name))

    def unknown(name: str) -> InputError:
        if not is_pattern(name):
            table.column(name)  # which raises the usual error
        return InputError(
            f"{table.source}: {name!r} matches none of the columns without a role ({listed(free)})"
        )

    chosen = choose(asked.experts, asked.ignore, [*free, *absent.values()], find, unknown)
    experts, ignore = ([name for name in names if name in table.cells] for names in chosen)
    return replace(asked, experts=experts, ignore=ignore)


def settle_roles(
    table: Table, asked: Roles, join_time: bool = True, known: Collection[str] = ()
) -> tuple[Roles, list[str]]:
    """The roles under the table's own names, with the time found, and the columns left over.

    `known` experts are left over, whatever they look like.
    """
    asked = with_patterns_expanded(table, asked, known)
    taken: dict[str, str] = {}

    def claim(option: str, names: Sequence[str]) -> list[str]:
        columns = list(
            dict.fromkeys(map(table.column, [names] if isinstance(names, str) else names))
        )
        for column in columns:
            if {taken.setdefault(column, option), option} not in ({option}, *_MAY_SHARE):
                raise InputError(
                    f"column {column!r} is given as both {taken[column]} and {option}; "
                    "a column has one role"
                )
        return columns

    def claim_one(option: str, name: str | None) -> str | None:
        return None if name is None else claim(option, [name])[0]

    roles = Roles(
        target=claim_one("--target", asked.target),
        time=claim_one("--time", asked.time),
        known_at=claim_one("--known-at", asked.known_at),
        by=claim("--by", asked.by),
        id=claim("--id", asked.id),
        experts=claim("--expert", asked.experts),
        ignore=claim("--ignore", asked.ignore),
        context=claim("--context", asked.context),
        quantile=claim_one("--quantile", asked.quantile),
        round=None if asked.round is None else round_length(asked.round),
        model=claim_one("--model", asked.model),
        value=claim_one("--value", asked.value),
        horizon=claim_one("--horizon", asked.horizon),
        time_parts=claim("--time", asked.time_parts),
        pmf=claim_one("--pmf", asked.pmf),
    )
    free = [name for name in table.columns if name not in taken]
    unknown = [name for name in free if name not in known]
    if roles.horizon and roles.horizon not in (*roles.by, *roles.id):
        roles = replace(roles, id=[*roles.id, roles.horizon])
    if roles.pmf and roles.pmf not in roles.id:
        roles = replace(roles, id=[*roles.id, roles.pmf])
    keys = [*roles.by, *roles.id, *filter(None, [roles.quantile, roles.model])]
    if (
        join_time
        and not roles.time_parts
        and (split := find_split_time(table, unknown, roles.time, keys))
    ):
        roles = replace(roles, time=split[0], time_parts=split[1:])
    if roles.time is None:
        roles = replace(roles, time=_only_date_column(table, unknown))
    for option, given in (
        ("--known-at", roles.known_at),
        ("--horizon", roles.horizon),
        ("--pmf", roles.pmf),
        ("--id", roles.id),
        ("--round", roles.round),
    ):
        if given and roles.time is None:
            raise InputError(
                f"{option} needs the time of each forecast; name its column with --time"
            )
    return roles, [name for name in free if name not in (roles.time, *roles.time_parts)]


def _only_date_column(table: Table, names: Sequence[str]) -> str | None:
    dates = [name for name in names if holds_dates(table, name)]
    if not dates:
        dates = [name for name in names if holds_numbered_dates(table, name)]
        if len(dates) == 1 and any(names_a_time(name) for name in names if name not in dates):
            return None  # it may be only a part of the time, as a year is beside a month
    if len(dates) > 1:
        raise InputError(
            f"{table.source} has several date columns ({listed(dates)}); "
            "say with --time which one is when the forecast was made, and with --known-at which "
            "is the date that it is for"
        )
    return dates[0] if dates else None
