"""Rows of a regression that are pickled as their count, mean and covariance, which is all that least squares sees."""

from typing import Any

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.tasks import Task


class Moments(Task):
    """Unpickled, it holds made-up rows that have the same moments."""

    __slots__ = ()

    @classmethod
    def of(cls, rows: Task) -> "Moments":
        return cls(rows.name, rows.X, rows.y)

    def __reduce__(self) -> tuple[Any, ...]:
        rows = np.column_stack([self.X, self.y])
        _, lengths, axes = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
        return _made_up, (self.name, len(rows), rows.mean(axis=0), (lengths[:, None] * axes)[: len(rows) - 1])


def _made_up(name: str, count: int, mean: Floats, spread: Floats) -> Moments:
    """Helmert's contrasts are orthonormal and sum to 0, so they add the spread and leave the mean."""
    from scipy.linalg import helmert  # slow to import, and no job needs it

    rows = np.tile(mean, (count, 1))
    rows[: len(spread) + 1] += helmert(len(spread) + 1).T @ spread
    return Moments(name, rows[:, :-1], rows[:, -1])
