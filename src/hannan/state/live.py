"""The live objects, with `save` and `load`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Any, Self

import numpy as np

from hannan.compiling import saved_arrays
from hannan.errors import InputError
from hannan.learners.conformal import as_setting
from hannan.state import format1
from hannan.state.archive import (
    Entries,
    Header,
    Stored,
    pack,
    read_header,
    reading,
    under,
    unpack,
    within,
)
from hannan.state.settings import linear_method_of, rule_of
from hannan.tables import write_outputs
from hannan.tasks import classifier, live, regressor
from hannan.tasks.predictor import Predictor


class _Saving:
    """One way to save any live object: its settings, its models' arrays and its waiting rows."""

    _KIND: str
    _ROW_FIELDS: Sequence[str]
    _waiting: Any

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything, the waiting rows too, replacing the file in one step."""
        header = self._header() | {"waiting": [encoded(key) for key in self._waiting]}
        entries, rows = Entries(), self._rows()
        for k, name in enumerate(self._ROW_FIELDS):
            entries[f"rows/{name}"] = np.concatenate([np.arange(0), *(row[k] for row in rows)])
            entries[f"rows/{name}_ends"] = np.cumsum([len(row[k]) for row in rows], dtype=int)
        for folder, part in self._parts().items():
            entries |= under(folder, saved_arrays(part))
        write_outputs({Path(path): pack(self._KIND, header, entries)})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The object as it was saved."""
        file = Path(path)
        read_header(file, cls._KIND)
        header, entries = unpack(Stored(file), file)
        with reading(file):
            if header["version"] == 1:
                header, entries = format1.upgraded_live(header, entries)
            model = cls._made_from(header)
            for folder, part in model._parts().items():
                saved = within(entries, folder)
                for name, array in saved_arrays(part).items():
                    if name in saved or header["version"] > 1:  # what format 1 lacks starts afresh
                        array[...] = saved[name].reshape(array.shape)
            fields = [
                np.split(entries[f"rows/{f}"], entries[f"rows/{f}_ends"])[:-1]
                for f in cls._ROW_FIELDS
            ]
            model._take_rows([*map(decoded, header["waiting"])], [*zip(*fields, strict=True)])
        return model

    def _header(self) -> Header:
        raise NotImplementedError

    @classmethod
    def _made_from(cls, header: Header) -> Self:
        raise NotImplementedError

    def _parts(self) -> dict[str, Any]:
        raise NotImplementedError

    def _rows(self) -> list[Any]:
        return list(self._waiting.values())

    def _take_rows(self, keys: list[Any], rows: list[Any]) -> None:
        raise NotImplementedError


class Combiner(live.Combiner, _Saving):
    __doc__ = live.Combiner.__doc__
    _KIND, _ROW_FIELDS = "combiner", ("inputs", "cache", "interval", "forecast")

    def _header(self) -> Header:
        prior: Any = self._prior
        if hasattr(prior, "keys"):
            prior = {"by_name": [[encoded(name), float(prior[name])] for name in prior.keys()]}  # noqa: SIM118
        return {
            "settings": self._method.settings() | {"interval": as_setting(self._levels)},
            "prior": prior if isinstance(prior, dict | None) else [float(each) for each in prior],
            "experts": [encoded(name) for name in self._roster.names],
            "named": self._roster.named,
            "context": [encoded(name) for name in self._context],
        }

    @classmethod
    def _made_from(cls, header: Header) -> Self:
        settings, prior = header["settings"], header["prior"]
        if isinstance(prior, dict):
            prior = {decoded(name): weight for name, weight in prior["by_name"]}
        options = {name: settings[name] for name in ("loss", "quantile", "interval", "gradient")}
        model = cls(rule_of(settings), prior=prior, **options)
        model._roster.named = header["named"]
        model._widen([decoded(name) for name in header.get("context", ())])
        model._take_in({decoded(name): np.nan for name in header["experts"]})
        return model

    def _parts(self) -> dict[str, Any]:
        return {"model": self._model} | ({"interval": self._tracker} if self._tracker else {})

    def _rows(self) -> list[Any]:
        """The waiting ones, and then the latest, which `weights` and `interval` describe."""
        tickets = *self._waiting.values(), self._latest
        return [(each.row, each.cache, each.interval, [each.forecast]) for each in tickets]

    def _take_rows(self, keys: list[Any], rows: list[Any]) -> None:
        tickets = [self._spare.copy() for _ in rows]
        for ticket, (*arrays, forecast) in zip(tickets, rows, strict=True):
            ticket.row[:], ticket.cache[:], ticket.interval[:] = arrays
            ticket.forecast = float(forecast[0])
        self._latest = tickets.pop()
        self._waiting.update(zip(keys, tickets, strict=True))


class _SavingPredictor(Predictor, _Saving):
    _ROW_FIELDS = "values", "columns", "cache"

    def _header(self) -> Header:
        return {
            "settings": replace(self._method, classes=()).settings(),
            "classes": [encoded(label) for label in self._method.classes],
            "features": [encoded(name) for name in self._vocabulary.columns],
            "width": self._vocabulary.width,
            "room": self._room,
        }

    @classmethod
    def _made_from(cls, header: Header) -> Self:
        classes, names = ([*map(decoded, header[name])] for name in ("classes", "features"))
        model, method = cls.__new__(cls), linear_method_of(header["settings"])
        Predictor.__init__(model, replace(method, classes=classes, averages=True))
        model._make_room(header["room"])
        model._vocabulary.enter(names or np.arange(0), header["width"])
        if not len(names) <= header["width"] <= model._room:
            raise ValueError("its features do not fit its model")
        return model

    def _parts(self) -> dict[str, Any]:
        return {"model": self._model}

    def _take_rows(self, keys: list[Any], rows: list[Any]) -> None:
        for key, (values, columns, cache) in zip(keys, rows, strict=True):
            if len(values) != len(columns) or ((columns < 0) | (columns >= self._room)).any():
                raise ValueError("its rows do not fit its model")
            self._waiting[key] = values.astype(float), columns.astype(np.int64), cache.astype(float)


class Regressor(regressor.Regressor, _SavingPredictor):
    __doc__ = regressor.Regressor.__doc__
    _KIND = "regressor"


class Classifier(classifier.Classifier, _SavingPredictor):
    __doc__ = classifier.Classifier.__doc__
    _KIND = "classifier"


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
