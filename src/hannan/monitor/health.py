"""What watching a run found. That of different series adds up."""

from dataclasses import dataclass, field
from typing import Any

from hannan.monitor.watched import Watched


@dataclass(frozen=True)
class Health:
    alarms: list[Any] = field(default_factory=list)

    def __add__(self, other: "Health") -> "Health":
        return Health([*self.alarms, *other.alarms])


def health_of(watched: Watched) -> Health:
    return Health()
