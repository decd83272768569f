"""What the landscape says. Its array holds the retained score for each split, seed and order."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from taskorder.core.arrays import Floats, Ints


def chosen_by_other_seeds(retained: Floats) -> Ints:
    """For each split and seed, the order that does best under the other seeds: under its own, that is partly luck."""
    seeds = range(retained.shape[1])
    return np.stack([np.delete(retained, seed, axis=1).mean(axis=1).argmax(axis=1) for seed in seeds], axis=1)


def variances(retained: Floats) -> dict[str, float]:
    """The part of a split's variance that is the order's, and that which is the seed's, as means over splits.

    It is a two-way analysis of variance. The seed's part is all that varies under one order.
    """
    _, seeds, orders = retained.shape
    centred = retained - retained.mean(axis=2, keepdims=True)
    luck = centred.var(axis=1, ddof=1).mean() * orders / (orders - 1)
    order = retained.mean(axis=1).var(axis=1, ddof=1).mean() - luck / seeds
    return {"order": max(0.0, float(order)), "seed": float(retained.var(axis=1, ddof=1).mean())}


def reversed_share(learners: Mapping[str, Floats]) -> float:
    """The share of orders under which, with every seed, some learner is above one that it is below on average."""
    reversals = [
        ((one - other) * np.sign((one - other).mean()) < 0).all(axis=1)
        for one, other in combinations(learners.values(), 2)
    ]
    return float(np.any(reversals, axis=0).mean())
