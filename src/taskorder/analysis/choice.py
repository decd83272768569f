"""The choice of a cell: one rule for the workflow, the command line and the reference lines."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from taskorder.arrays import Floats
from taskorder.cells import Cell, distinct
from taskorder.learners.contract import Learner


class Tried(NamedTuple):
    """Runs of one cell on tuning splits. Steps lie along the last axis of `curves`."""

    cell: Cell
    curves: Floats
    zero_codes: float


class Choice(NamedTuple):
    cell: Cell
    performance: float


def measured(curves: Floats, measure: str) -> float:
    """The mean score at the "last" step, or the "mean" over all steps."""
    return float(np.mean(curves[..., -1] if measure == "last" else curves))


def best_cell(learner: Learner, tried: Iterable[Tried], measure: str, tasks: int | None, features: int) -> Choice:
    """The best of the cells that learn anything and that the learner prefers, averaged over all their runs."""
    tried = list(tried)
    cells = distinct([each.cell for each in tried])
    learning = [cell for cell in cells if any(each.zero_codes < 1 for each in tried if each.cell == cell)]
    choices = [
        Choice(cell, float(np.mean([measured(each.curves, measure) for each in tried if each.cell == cell])))
        for cell in learner.preferred(learning or cells, tasks, features)
    ]
    best = max(choice.performance for choice in choices)
    return next(choice for choice in choices if choice.performance >= best - 1e-12 * abs(best))
