"""From difficulty and an open share to each item's weight."""

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.core.errors import unknown
from taskorder.curriculum import WEIGHTINGS


def self_paced(losses: Floats, threshold: float | Floats, weighting: str) -> Floats:
    """All are 0 above the threshold. The logarithmic one needs a threshold between 0 and 1.

    >>> self_paced(np.array([0.0, 0.25, 0.75]), 0.5, "linear").tolist()
    [1.0, 0.5, 0.0]
    """
    below = np.minimum(losses, threshold)
    if weighting == "linear":
        return 1 - below / threshold
    if weighting == "logarithmic":
        return np.log1p(below - threshold) / np.log1p(-threshold)
    return (losses <= threshold).astype(float)


def ranks(difficulty: Floats, classes: Ints | None = None) -> Floats:
    """The share of its class that is easier than each item. A tie goes to the earlier item."""
    classes = np.zeros(len(difficulty), dtype=int) if classes is None else classes
    order, sizes = np.lexsort((difficulty, classes)), np.bincount(classes)
    within = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[classes[order]]
    return (within / sizes[classes[order]])[np.argsort(order)]


def open_weights(difficulty: Floats, rank: Floats, share: float, weighting: str, classes: Ints | None = None) -> Floats:
    """0 for items that are not open. Soft weights take the easiest closed item of the class as the threshold.

    Once all are open, all weigh 1.
    """
    opened = rank < share - 1e-12
    weights = opened.astype(float)
    if weighting == "hard":
        return weights
    if weighting not in WEIGHTINGS:
        raise unknown("weighting", weighting, WEIGHTINGS)
    losses = difficulty - min(0, difficulty.min())
    losses = np.minimum(losses / (1 + losses), 1 - 1e-12)  # into [0, 1), as the logarithmic weight needs
    for members in [opened | ~opened] if classes is None else classes == np.unique(classes)[:, None]:
        inside, outside = members & opened, members & ~opened
        if outside.any() and losses[inside].min() < losses[outside].min():
            soft = self_paced(losses[inside], losses[outside].min(), weighting)
            weights[inside] = soft / soft.mean()  # each class keeps its share of the whole
    return weights
