"""Draw docs/combined.png from the synthetic table that make_demand.py writes.

Run it as: python examples/make_figure.py [FIGURE.png]
"""

import sys
from datetime import timedelta
from pathlib import Path

from make_demand import ARRIVAL, CLOSURE, FIRST_DAY

import hannan

HERE = Path(__file__).parent

run = hannan.combine(HERE / "demand.csv", "demand")
verdict = run.audit().verdict
mean, best = (verdict.against[name].score for name in ("mean", "best_expert"))

figure = run.plot("weights")
title, caption = figure.texts
rivals = f"{mean:.0f} for the plain mean and {best:.0f} for the best model"
title.set_text(f"Combined RMSE {verdict.score:.0f}, against {rivals}")
caption.set_text("Each model's weight in a forecast of daily electricity demand (synthetic data)")

(axes,) = figure.axes
for day, event in (ARRIVAL, "A new model arrives"), (CLOSURE, "A plant closes"):
    when = FIRST_DAY + timedelta(day)
    axes.axvline(when, color="white", linewidth=1, linestyle=":")
    axes.text(when + timedelta(7), 96, event, color="white", size=9, weight="bold", va="top")
figure.savefig(sys.argv[1] if sys.argv[1:] else HERE.parent / "docs" / "combined.png", dpi=160)
