"""The path with the most dissimilarity between neighbours (Li and Hiratani, 2025).

Found greedily, then improved by reversing stretches (2-opt). It starts from its less typical end.
"""

import numpy as np

from taskorder.arrays import Floats, Ints
from taskorder.orderers.contract import View, declare
from taskorder.orderers.dissimilarity import dissimilarity


@declare(needs="fits", work="little")
def scores(view: View) -> Floats:
    return -view.once(lambda view: np.argsort(longest_path(dissimilarity(view, view.batch))))


def longest_path(distance: Floats) -> Ints:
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
