"""The measures of retention, each a function of the matrix alone.

A matrix is (..., tasks + 1, tasks). Row i holds the test scores after i steps, and tasks stand in the order learned.
"""

import numpy as np

from taskorder.core.arrays import Floats


def retained(matrix: Floats) -> Floats:
    return matrix[..., -1, :].mean(axis=-1)


def forgetting(matrix: Floats) -> Floats:
    """Over all tasks but the last: the best score from when it was learned to the last step but one, less the last."""
    earlier = matrix[..., 1:-1, :-1]
    best = np.where(np.tri(earlier.shape[-1], dtype=bool), earlier, -np.inf).max(axis=-2)
    return (best - matrix[..., -1, :-1]).mean(axis=-1)


def backward_transfer(matrix: Floats) -> Floats:
    """Over all tasks but the last: the last score, less that when it was learned (Lopez-Paz and Ranzato, 2017)."""
    return (matrix[..., -1, :] - matrix.diagonal(-1, -2, -1))[..., :-1].mean(axis=-1)


def forward_transfer(matrix: Floats) -> Floats:
    """Over all tasks but the first: the score just before it is learned, less that before any is (the same)."""
    return (matrix.diagonal(0, -2, -1) - matrix[..., 0, :])[..., 1:].mean(axis=-1)


MEASURES = {measure.__name__: measure for measure in (retained, forgetting, backward_transfer, forward_transfer)}
