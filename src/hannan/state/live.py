"""The live object, with `save` and `load`."""

import os
from datetime import date, datetime
from pathlib import Path
from typing import Any, Self

import numpy as np

from hannan.errors import InputError
from hannan.state.archive import pack, reading, under, unpack, within
from hannan.state.models import arrays_of, fill
from hannan.state.settings import method_settings, rule_of
from hannan.tables import write_outputs
from hannan.tasks import live

_TICKET = ("row", "cache", "interval", "forecast")


class Combiner(live.Combiner):
    __doc__ = live.Combiner.__doc__

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything, the waiting rows too, replacing the file in one step."""
        prior: Any = self._prior
        if hasattr(prior, "keys"):
            prior = {"by_name": [[encoded(name), float(prior[name])] for name in prior.keys()]}  # noqa: SIM118
        header = {
            "settings": method_settings(self._method, self._tracker and self._tracker.level),
            "prior": prior if isinstance(prior, dict | None) else [float(each) for each in prior],
            "experts": [encoded(name) for name in self._roster.names],
            "named": self._roster.named,
            "is_open": self._is_open,
            "keys": [encoded(key) for key in self._keyed],
        }
        tickets = [self._unkeyed, self._latest, *self._keyed.values()]
        entries = under("rows", {f: np.array([getattr(t, f) for t in tickets]) for f in _TICKET})
        for folder, part in self._parts().items():
            entries |= under(folder, arrays_of(part))
        write_outputs({Path(path): pack("combiner", header, entries)})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The object as it was saved."""
        header, entries = unpack(Path(path), "combiner")
        with reading(Path(path)):
            settings, prior = header["settings"], header["prior"]
            if isinstance(prior, dict):
                prior = {decoded(name): weight for name, weight in prior["by_name"]}
            options = {
                name: settings[name] for name in ("loss", "quantile", "interval", "gradient")
            }
            model = cls(rule_of(settings), prior=prior, **options)
            model._roster.named = header["named"]
            model._take_in({decoded(name): np.nan for name in header["experts"]})
            for folder, part in model._parts().items():
                fill(part, within(entries, folder))
            model._unkeyed, model._latest, *keyed = (
                model._ticket_from(*fields)
                for fields in zip(*(entries[f"rows/{f}"] for f in _TICKET), strict=True)
            )
            model._keyed = dict(zip(map(decoded, header["keys"]), keyed, strict=True))
            model._is_open = header["is_open"]
        return model

    def _parts(self) -> dict[str, Any]:
        return {"model": self._model} | ({"interval": self._tracker} if self._tracker else {})

    def _ticket_from(self, row: Any, note: Any, interval: Any, forecast: Any) -> Any:
        ticket = self._spare.copy()
        ticket.row[:], ticket.cache[:], ticket.interval[:] = row, note, interval
        ticket.forecast = float(forecast)
        return ticket


def encoded(name: Any) -> Any:
    """An expert's name or a row's key as JSON."""
    if isinstance(name, np.generic) and not isinstance(name, np.datetime64):
        name = name.item()
    if isinstance(name, tuple):
        return [encoded(each) for each in name]
    if isinstance(name, date):
        return {"datetime" if isinstance(name, datetime) else "date": name.isoformat()}
    if not isinstance(name, str | int | float | None):
        raise InputError(f"cannot save {name!r}: use text, numbers, dates or tuples of them")
    return name


def decoded(name: Any) -> Any:
    if isinstance(name, dict):
        ((kind, text),) = name.items()
        return {"datetime": datetime, "date": date}[kind].fromisoformat(text)
    return tuple(map(decoded, name)) if isinstance(name, list) else name
