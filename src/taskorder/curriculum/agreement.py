"""Whether models learn examples in an order of their own."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from taskorder.core.arrays import Bools, Floats, Ints, standardised


def agreement(right: Bools) -> dict[str, float]:
    """Of (models, examples): those that all get right over those that any does (Pliushch et al., 2022)."""
    accuracy = right.mean(axis=1)
    by_chance = 1 - np.prod(1 - accuracy)
    return {
        "agreement": float(right.all(axis=0).sum() / max(1, right.any(axis=0).sum())),
        "lower bound": float(1 - min(1, (1 - accuracy).sum())),
        "independent errors": float(np.prod(accuracy) / by_chance) if by_chance else 0.0,
    }


def learned_at(right: Bools) -> Ints:
    """Of (epochs, examples): the first epoch from which each is always right; one past the last if none.

    >>> learned_at(np.array([[1, 1, 1], [1, 0, 1], [1, 1, 0]], dtype=bool)).tolist()
    [1, 3, 4]
    """
    return 1 + len(right) - np.logical_and.accumulate(right[::-1]).sum(axis=0)


def match_units(one: Floats, other: Floats) -> tuple[Ints, Floats]:
    """For each unit of one network, its partner in the other and their correlation, in the best matching.

    Both are activations, (examples, units). A unit that never changes has correlation 0 with all.
    """
    correlations = standardised(one).T @ standardised(other) / len(one)
    units, partners = linear_sum_assignment(correlations, maximize=True)
    return partners, correlations[units, partners]
