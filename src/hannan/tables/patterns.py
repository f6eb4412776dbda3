"""Patterns such as `FluSight-*`, among the names of experts and of what to ignore."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from hannan.errors import InputError
from hannan.names import loose_name
from hannan.tables.table import listed


def is_pattern(name: str) -> bool:
    return "*" in name or "?" in name


def matching(pattern: str, names: Sequence[str]) -> list[str]:
    """Brackets stand for themselves, since they are common in names: `load [MW]`."""
    plain = loose_name(pattern).replace("[", "[[]")
    return [name for name in names if fnmatchcase(loose_name(name), plain)]


def choose(
    experts: Sequence[str],
    ignore: Sequence[str],
    candidates: Sequence[str],
    find: Callable[[str], str | None],
    unknown: Callable[[str], InputError],
) -> tuple[list[str], list[str]]:
    """Both lists, with each pattern replaced by the `candidates` that it matches.

    What `find` knows is a name and no pattern. A name wins over a pattern of the other list, and
    of two patterns, the one that ignores.
    """
    named = {each: find(each) for each in (*experts, *ignore)}

    def expand(wanted: Sequence[str], taken: Sequence[str | None]) -> list[str]:
        chosen = []
        for each in wanted:
            if (name := named[each]) is not None:
                chosen.append(name)
            elif is_pattern(each) and (matches := matching(each, candidates)):
                chosen += [match for match in matches if match not in taken]
            else:
                raise unknown(each)
        return list(dict.fromkeys(chosen))

    ignored = expand(ignore, [named[each] for each in experts])
    chosen = expand(experts, ignored)
    if experts and not chosen:
        raise InputError(f"--ignore leaves none of the experts {listed(experts)}")
    return chosen, ignored


def choose_models(
    experts: Sequence[str], ignore: Sequence[str], models: Sequence[str], source: str
) -> tuple[list[str], list[str]]:
    """The models to use, and those to ignore."""
    spellings = {loose_name(model): model for model in models}

    def find(name: str) -> str | None:
        return name if name in models else spellings.get(loose_name(name))

    def unknown(name: str) -> InputError:
        return InputError(f"{source} has no model {name!r}. Its models are {listed(models)}")

    chosen, ignored = choose(experts, ignore, models, find, unknown)
    if both := [name for name in chosen if name in ignored]:
        raise InputError(f"{listed(both)} is given as both --expert and --ignore")
    return chosen or [name for name in models if name not in ignored], ignored
