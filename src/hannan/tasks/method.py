"""A rule and a loss as a forecaster: what the whole-table run and the live object share."""

from dataclasses import asdict, dataclass
from typing import Any

from hannan.arrays import Floats
from hannan.errors import InputError
from hannan.learners.base import ContextRule, Forecaster, ForecastRule
from hannan.losses.forecast import NAMES, PINBALL, ForecastLoss
from hannan.reductions import pooling
from hannan.reductions.mixture import mixture
from hannan.tasks.rules import RULES, Rule

MOST_EXPERTS = 10_000


@dataclass(frozen=True)
class Method:
    rule: Rule
    loss: ForecastLoss
    on_gradient: bool
    pooled: bool = False
    rooms: tuple[int, ...] = ()  # for the categories in each column of a ContextRule's context

    def __post_init__(self) -> None:
        if not (self.on_gradient or self.rule.may_skip_gradient):
            raise InputError("this rule uses both the loss and its gradient, and offers no choice")

    @property
    def cache_size(self) -> int:
        own = self.rule.cache_size(self.pooled) or pooling.CACHE_SIZE * self.pooled
        return own + len(self.rooms)

    def settings(self) -> dict[str, Any]:
        """As plain data, under the options' names."""
        names = [name for name, kind in RULES.items() if type(self.rule) is kind]
        if not names:
            raise InputError("only the built-in rules can be saved")
        rule: Any = self.rule
        return {
            "rule": names[0],
            **{
                name: None if value is None else float(value)
                for name, value in asdict(rule).items()
            },
            "gradient": bool(self.on_gradient),
            "loss": NAMES[self.loss.kind] if self.loss.kind >= 0 else "given",
            "quantile": self.loss.level if self.loss.kind == PINBALL else None,
        }

    def forecaster(self, prior: Floats, level: float | None = None) -> Forecaster:
        if len(prior) > MOST_EXPERTS:
            raise InputError(f"{len(prior):,} experts are more than the limit of {MOST_EXPERTS:,}")
        loss = self.loss if level is None else self.loss._replace(level=level)
        if isinstance(self.rule, ContextRule):
            return self.rule.in_context(loss, prior, self.pooled, self.rooms)
        if self.pooled:
            return pooling.pooled(
                self._alone(loss, prior), self._alone(loss, prior), loss, len(prior)
            )
        return self._alone(loss, prior)

    def _alone(self, loss: ForecastLoss, prior: Floats) -> Forecaster:
        if isinstance(self.rule, ForecastRule):
            return self.rule.forecaster(loss, prior)
        return mixture(self.rule, loss, prior, self.on_gradient)
