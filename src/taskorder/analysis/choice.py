"""The choice of hyperparameters."""

from collections import defaultdict
from collections.abc import Iterable

from taskorder.arrays import Floats
from taskorder.ella.cell import Cell


def best_cell(curves: Iterable[tuple[Cell, Floats]]) -> Cell:
    """The cell with the best mean over its curves. A tie, to rounding, goes to the smaller k."""
    means = defaultdict(list)
    for cell, curve in curves:
        means[cell].append(float(curve.mean()))
    mean = {cell: sum(values) / len(values) for cell, values in means.items()}
    best = max(mean.values())
    return min(cell for cell in mean if mean[cell] >= best - 1e-12 * abs(best))
