"""Array types, and the helpers that every layer needs."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
A = TypeVar("A", bound=NDArray[Any])
UNWANTED = np.empty(0)
"""Given to a kernel in the place of an output that it need not work out."""


def read_only(array: A) -> A:
    """A view that cannot be written through."""
    view = array.view()
    view.setflags(write=False)
    return view


def location_and_scale(values: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each column. A constant column has scale 1."""
    constant = values.min(axis=0) == values.max(axis=0)
    return values.mean(axis=0), np.where(constant, 1.0, values.std(axis=0))


def standardised(values: Floats) -> Floats:
    centre, scale = location_and_scale(values)
    return (values - centre) / scale


def early_mean(curves: Floats) -> Floats:
    """Step n has the weight 1 / n. All orders meet in the end, so a plain mean would dilute a lead.

    >>> float(early_mean(np.array([4.0, 1.0])))
    3.0
    """
    return np.average(curves, axis=-1, weights=1 / np.arange(1, curves.shape[-1] + 1))


def with_bias(X: Floats) -> Floats:
    return np.column_stack([X, np.ones(len(X))])


def linear_margins(weights: A, X: A) -> A:
    """Weights (..., d), with the bias last, give (..., rows)."""
    return weights[..., :-1] @ X.T + weights[..., -1:]
