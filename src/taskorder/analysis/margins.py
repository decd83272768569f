"""The row "Diff." of the tables of Pang et al. (2014)."""

from typing import Any

import numpy as np
import pandas as pd

NEW, OLD = ("qr", "minimal_loss"), ("infomax", "diversity")  # the paper's orderers, and their rivals


def margins(summary: pd.DataFrame, measure: str) -> dict[str, Any]:
    """The paper's "Diff." and its "Average", where an older orderer is clearly above 0: it is a ratio to that."""
    each = {
        name: margin(dict(zip(rows.orderer, rows[measure], strict=True)))
        for name, rows in summary.groupby("dataset")
        if (rows[rows.orderer.isin(OLD)][f"{measure}_low"] > 0).any()
    }
    each = {name: value for name, value in each.items() if not np.isnan(value)}
    return {"datasets": each, "mean": float(np.mean(list(each.values()))) if each else None}


def margin(values: dict[str, float]) -> float:
    """The paper's "Diff.": how far the better of its orderers lies above the better older one, in percent.

    NaN unless all four are there and the older one is above 0.

    >>> round(margin({"qr": 33.5, "minimal_loss": 36.1, "infomax": 5.1, "diversity": 29.4}), 1)
    22.8
    """
    new, old = (np.max([values.get(name, np.nan) for name in pair]) for pair in (NEW, OLD))
    return float(100 * (new - old) / old) if old > 0 else np.nan
