"""The rows that a live object has predicted, until their outcomes come."""

from collections.abc import Hashable

from hannan.errors import InputError, is_among


class Waiting[Row](dict[Hashable, Row]):
    """By key. None stands for the latest row that was given no key."""

    def require_free(self, key: Hashable) -> None:
        if is_among(key, self):
            raise InputError(
                f"a row with the key {key!r} is already waiting for its outcome; "
                "use another key, or drop that row with update(None, key)"
            )

    def require(self, key: Hashable) -> None:
        if is_among(key, self):
            return
        if key is None and self:
            oldest = next(iter(self))
            raise InputError(
                f"only rows with a key are waiting: pass the key, such as key={oldest!r}"
            )
        if key is None:
            raise InputError("no row is waiting for an outcome: call predict first")
        raise InputError(f"no row with the key {key!r} is waiting for an outcome")

    def claim(self, key: Hashable) -> Row:
        try:
            return self.pop(key)
        except KeyError, TypeError:
            self.require(key)
            raise
