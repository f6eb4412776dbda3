"""What a run did to its state."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Changes:
    retry: bool = False  # the table was that of the latest run, which was repeated
    dry_run: bool = False
    outcomes: int = 0  # that came for the first time
    forecasts: int = 0  # that were issued
    learned: int = 0
    waiting: int = 0
    expired: int = 0  # rows whose outcomes never came
    new_series: int = 0
    new_experts: list[str] = field(default_factory=list)
    repeated_rows: int = 0  # forecast by an earlier run, whose forecast is given again
    earlier_rows: int = 0  # from before the window and not remembered, so passed over
    missed_rows: int = 0  # those of them that had forecasts to combine
    empty_rows: int = 0  # for times to come, in a table with columns of forecasts
    revised_outcomes: int = 0
    withdrawn_outcomes: int = 0
    revised_too_late: int = 0  # those of the last two that were before the window
    changed_forecasts: int = 0  # rows whose experts' forecasts changed too late to be used
