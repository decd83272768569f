"""The metric, "% less tasks required". Curves lie along the last axis, and may be stacked before it."""

from typing import NamedTuple

import numpy as np

from taskorder.core.arrays import Bools, Floats
from taskorder.numerics.compiled import kernel

FRACTIONS = np.arange(1, 20) / 20  # at 100% the curves have met, and the figure is a coin toss
LEAST_RISE = 1e-9  # relative: less is rounding


class Savings(NamedTuple):
    """A value for each level. All are NaN where Random does not rise."""

    level: Floats
    saving: Floats
    """100 (n_random - n) / n_random."""
    share: Floats
    """100 (n_random - n) / N."""
    needed: Floats
    """n, the steps after which the curve maintains the level."""
    missed: Bools
    """The curve never maintains the level, and counts as N + 1 steps."""


def steps_to_maintain(curves: Floats, levels: Floats) -> Floats:
    """The step, interpolated, after which a curve never falls below each level; N + 1 if there is none.

    >>> steps_to_maintain(np.array([1.0, 3.0, 2.0, 4.0]), np.array([0.5, 1.5, 2.5, 5.0])).tolist()
    [1.0, 1.25, 3.25, 5.0]
    """
    stack = np.broadcast_shapes(curves.shape[:-1], levels.shape[:-1])
    rows = (np.broadcast_to(each, (*stack, each.shape[-1])).reshape(-1, each.shape[-1]) for each in (curves, levels))
    return _steps(*(np.array(each, dtype=np.float64, order="C") for each in rows)).reshape(*stack, -1)


@kernel
def _steps(curves: Floats, levels: Floats) -> Floats:
    """A bootstrap asks this of thousands of curves."""
    steps, n = np.empty(levels.shape), curves.shape[1]
    for row, curve in enumerate(curves):
        maintained = curve.copy()
        for i in range(n - 2, -1, -1):
            maintained[i] = min(maintained[i], maintained[i + 1])
        for j, level in enumerate(levels[row]):
            below = np.searchsorted(maintained, level)
            share = (level - curve[below - 1]) / (curve[below] - curve[below - 1]) if 0 < below < n else 1.0
            steps[row, j] = below + share
    return steps


def savings(random: Floats, curves: Floats) -> Savings:
    """The levels depend on Random alone, so a new orderer changes no other's figure."""
    first, lowest, last = random[..., :1], random.min(axis=-1, keepdims=True), random[..., -1:]
    rises = last - first > LEAST_RISE * np.abs(first)  # a curve that dips and partly recovers does not
    levels = lowest + FRACTIONS * np.where(rises, last - lowest, np.nan)
    needed, usual = np.where(rises, steps_to_maintain(curves, levels), np.nan), steps_to_maintain(random, levels)
    saved, steps = 100 * (usual - needed), random.shape[-1]
    return Savings(levels, saved / usual, saved / steps, needed, needed > steps)
