"""Write plan/: synthetic monthly sales of four products, their totals, and statsforecast's output.

Needs statsforecast; made with 2.1.1.
"""

from pathlib import Path

import numpy as np
import pandas as pd

REGIONS, DRINKS = ("north", "south"), ("tea", "coffee")


def main():
    from statsforecast import StatsForecast
    from statsforecast.models import AutoETS, HistoricAverage, SeasonalNaive

    rng, months = np.random.default_rng(0), pd.date_range("2019-01-01", periods=72, freq="MS")
    season = 1 + 0.2 * np.sin(2 * np.pi * np.arange(len(months)) / 12)
    sales, pairs = pd.DataFrame(index=months.rename("ds")), []
    for region in REGIONS:
        pairs.append(("all", region))
        for drink in DRINKS:
            level = rng.uniform(100, 400) * np.exp(rng.normal(0, 0.03, len(months)).cumsum())
            sales[name := f"{region}/{drink}"] = rng.poisson(level * season)
            pairs += [(region, name), (drink, name)]
    sums = pd.DataFrame(pairs, columns=["total", "part"]).sort_values("total", kind="stable")
    for total in *REGIONS, *DRINKS, "all":
        sales[total] = sales[sums.part[sums.total == total]].sum(axis=1)
    history = sales.reset_index().melt("ds", var_name="unique_id", value_name="y")

    models = StatsForecast([AutoETS(12), SeasonalNaive(12), HistoricAverage()], freq="MS")
    tables = {
        "windows": models.cross_validation(df=history, h=3, step_size=3, n_windows=8),
        "future": models.forecast(df=history, h=3),
        "sums": sums,
    }
    for name, table in tables.items():
        path = Path(__file__).with_name("plan") / f"{name}.csv"
        table.to_csv(path, index=False, float_format="%.1f")


if __name__ == "__main__":
    main()
