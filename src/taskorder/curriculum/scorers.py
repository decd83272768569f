"""Predefined scorers for rows of a table. Higher is harder.

Teacher, self-paced and self-taught scores are a model's losses, so whoever holds the model gives them.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import entr
from sklearn.covariance import LedoitWolf
from sklearn.neighbors import NearestNeighbors

from taskorder.core.arrays import Floats, Ints, standardised

NEIGHBOURS, BINS = 10, 16


def mahalanobis(X: Floats, y: Floats, classification: bool) -> Floats:
    """The distance from the class's mean, under one shrunk covariance. A regression has one class."""
    residuals, classes = standardised(X), y if classification else np.zeros(len(y))
    for label in np.unique(classes):
        residuals[classes == label] -= residuals[classes == label].mean(axis=0)
    return np.sqrt(LedoitWolf(assume_centered=True).fit(residuals).mahalanobis(residuals))


def density(X: Floats, y: Floats, classification: bool) -> Floats:
    """The mean distance to the nearest neighbours."""
    return _neighbours(X)[0].mean(axis=1)


def noise(X: Floats, y: Floats, classification: bool) -> Floats:
    """The share of the nearest neighbours in another class, or the mean distance to their targets."""
    theirs, own = y[_neighbours(X)[1]], y[:, None]
    return (theirs != own if classification else np.abs(theirs - own)).mean(axis=1)


def entropy(X: Floats, y: Floats, classification: bool) -> Floats:
    """The entropy of a row's own values, as of an image's pixels. Each feature's range is cut into bins."""
    unit = (X - X.min(axis=0)) / np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    bins = np.minimum(unit * BINS, BINS - 1).astype(int)
    return sum(entr((bins == value).mean(axis=1)) for value in range(BINS))  # type: ignore[return-value]


PREDEFINED: dict[str, Callable[[Floats, Floats, bool], Floats]] = {
    scorer.__name__: scorer for scorer in (mahalanobis, density, noise, entropy)
}


def _neighbours(X: Floats) -> tuple[Floats, Ints]:
    """No row is its own neighbour."""
    return NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(X) - 1)).fit(standardised(X)).kneighbors()
