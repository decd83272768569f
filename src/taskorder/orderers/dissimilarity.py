"""How unlike two tasks are (Li and Hiratani, 2025), for the orderers that plan from it."""

import numpy as np

from taskorder.core.arrays import Floats, Ints, with_bias
from taskorder.numerics.fits import log_softmax, row_loss
from taskorder.orderers.base import View


def dissimilarity(view: View, tasks: Ints) -> Floats:
    """1 - rho_ij = (sqrt(l_ij / m_ij) + sqrt(l_ji / m_ji)) / 2, with 0 on the diagonal.

    l_ij is the loss of task i's model on task j. m_ij is the same with j's targets shuffled, taken
    as the exact mean over all shuffles, so it adds no noise.
    """
    theta, ratios = view.learner.theta(tasks), np.ones((len(tasks), len(tasks)))
    for j, task in enumerate(tasks):
        rows = view.tasks[task]
        margins, mean = theta @ with_bias(rows.X).T, rows.y.mean()
        if margins.ndim > 2:
            shares = np.bincount(rows.y.astype(int), minlength=margins.shape[1]) / len(rows)
            shuffled = -log_softmax(margins).mean(axis=2) @ shares
        elif view.classification:
            shuffled = (np.logaddexp(0, margins) - mean * margins).mean(axis=1)
        else:
            shuffled = ((margins - mean) ** 2).mean(axis=1) + rows.y.var()
        loss = row_loss(margins, rows.y, view._problem.loss, view._problem.classes).mean(axis=1)
        np.divide(loss, shuffled, out=ratios[:, j], where=shuffled > 0)
    np.fill_diagonal(ratios, 0)
    return (np.sqrt(ratios) + np.sqrt(ratios).T) / 2


def longest_path(distance: Floats) -> Ints:
    """Found greedily, then improved by reversing stretches (2-opt). It starts from its less typical end."""
    n, totals = len(distance), distance.sum(axis=1)
    path, free = [int(totals.argmax())], np.ones(n, dtype=bool)
    while len(path) < n:
        free[path[-1]] = False
        path.append(int(np.where(free, distance[path[-1]], -np.inf).argmax()))

    # Both ends are tied to a node at distance 0 from all, so that a stretch may include an end.
    padded, tour, improved = np.pad(distance, (0, 1)), np.array([n, *path, n]), True
    while improved:
        improved = False
        for i in range(1, n):
            before, first, last, after = tour[i - 1], tour[i], tour[i:-1], tour[i + 1 :]
            gains = padded[before, last] + padded[first, after] - padded[before, first] - padded[last, after]
            if gains.max() > 1e-9:
                stop = i + gains.argmax() + 1
                tour[i:stop], improved = tour[i:stop][::-1], True
    return tour[1:-1] if totals[tour[1]] >= totals[tour[-2]] else tour[-2:0:-1]
