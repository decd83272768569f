"""The choice of a setting: one rule for the workflow, the command line and the reference lines."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.params import Params, distinct
from taskorder.learners.base.learner import Learner


class Tried(NamedTuple):
    """Runs of one setting on tuning splits. Steps lie along the last axis of `curves`."""

    params: Params
    curves: Floats
    zero_codes: float


class Choice(NamedTuple):
    params: Params
    performance: float


def measured(curves: Floats, measure: str) -> float:
    """The mean score at the "last" step, or the "mean" over all steps."""
    return float(np.mean(curves[..., -1] if measure == "last" else curves))


def best_params(learner: Learner, tried: Iterable[Tried], measure: str, tasks: int | None, features: int) -> Choice:
    """The best of the settings that learn anything and that the learner prefers, averaged over all their runs."""
    tried = list(tried)
    param_grid = distinct([each.params for each in tried])
    learning = [params for params in param_grid if any(each.zero_codes < 1 for each in tried if each.params == params)]
    choices = [
        Choice(params, float(np.mean([measured(each.curves, measure) for each in tried if each.params == params])))
        for params in learner.preferred(learning or param_grid, tasks, features)
    ]
    best = max(choice.performance for choice in choices)
    return next(choice for choice in choices if choice.performance >= best - 1e-12 * abs(best))
