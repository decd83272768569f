"""The two kinds of luck that can set few runs apart, and the test that orders differ by more than both.

The luck of a run changes with the seed. The luck of the rows does not: a small test set favours the same models
under every seed. All variances here are of one run's retained score. See docs/reference/verdicts.md.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, stdtrit

from taskorder.analysis.landscape import Anova
from taskorder.core.arrays import Floats

SMALL_TEST_SET = 20
"""The test rows that a task is assumed to have, where that is not known and there are no other rows to tell by."""


class Variance(NamedTuple):
    """An estimate, with its degrees of freedom. Those are infinite for a bound."""

    value: float
    freedom: float = np.inf

    def times(self, factor: float) -> "Variance":
        return Variance(factor * self.value, self.freedom)


def total(parts: Iterable[Variance]) -> Variance:
    """Return the sum of independent estimates, with Satterthwaite's degrees of freedom.

    >>> total([Variance(1, 4), Variance(1, 4)])
    Variance(value=2.0, freedom=8.0)
    """
    values, freedoms = np.array(list(parts), dtype=float).T
    value = float(values.sum())
    uncertainty = float(((values / value) ** 2 / freedoms).sum()) if value else 0.0
    return Variance(value, 1 / uncertainty if uncertainty else np.inf)


def measured_rows_luck(validation: Floats, test: Floats, endings: int) -> Variance:
    """Estimate the luck of the rows from the same checkpoints' scores on two sets of rows, each (runs, tasks).

    The test set may be the smaller one, so the whole difference is charged to it. Orders with the same last task
    give similar models, which share their luck, so only the `endings` count as independent.
    """
    differences = test - validation
    tasks = differences.shape[1]
    freedom = max(1, endings - 1)
    by_task = total(Variance(each / tasks**2, freedom) for each in differences.var(axis=0, ddof=1))
    together = float(differences.mean(axis=1).var(ddof=1))  # which is larger if the tasks share their luck
    return Variance(max(by_task.value, together), by_task.freedom)


def bounded_rows_luck(test: Floats, rows: int, are_shares: bool, weights: Floats | float = 1.0) -> Variance:
    """Bound the luck of the rows from their number for each task. `test` has the final scores, (runs, tasks).

    A share such as accuracy is binomial. Of any other score, one row's standard deviation is taken to be its mean.
    The tasks' `weights` have a mean of 1.
    """
    means = test.mean(axis=0)
    of_one_row = means * (1 - means) if are_shares else means**2
    return Variance(float((weights**2 * of_one_row).sum()) / rows / len(means) ** 2)


def doubt_beyond_luck(table: Anova, rows_luck: Variance, endings: int) -> float:
    """Return the p-value that orders differ by more than the luck of runs and of rows together would make them."""
    luck = total([Variance(table.noise, table.noise_freedom), rows_luck.times(table.runs_per_order)])
    freedom = min(table.order_freedom, max(1, endings - 1))
    return float(fdtrc(freedom, min(luck.freedom, 1e9), table.between_orders / luck.value))


def margin_beyond_seeds(rows_luck: Variance, random_orders: Floats, are_all: bool) -> float:
    """Return the half-width of a gain's 95% interval that no number of seeds would narrow. It may be NaN.

    Every seed has the same test rows, and the same `random_orders`, of which these are the mean scores.
    """
    count = len(random_orders)
    if count < 2:
        return np.nan
    parts = [rows_luck.times(1 + 1 / count)]
    if not are_all:
        parts.append(Variance(float(random_orders.var(ddof=1)) / count, count - 1))
    variance = total(parts)
    return float(stdtrit(min(variance.freedom, 1e9), 0.975) * np.sqrt(variance.value))
