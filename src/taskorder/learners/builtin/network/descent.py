"""Gradient descent on a stack of networks that all see the same mini-batches.

A stack has a first axis with an entry for each network. Each network's arithmetic is the same whatever stands
beside it, so stacking changes no number. The bias is the last column of a layer's weights.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.floating[Any]]
"""In single precision, as is usual for networks."""

BETAS, EPSILON = (0.9, 0.999), 1e-8  # Adam's (Kingma and Ba, 2015)


class Rows(NamedTuple):
    X: Singles
    """(rows, features + 1), with a last column of ones."""
    targets: Singles
    """(outputs, rows)."""
    counted: NDArray[np.bool_] | None = None
    """(outputs, rows): the outputs of each row's own head, if there are several heads."""


class Penalty(NamedTuple):
    """The penalty sum(stiffness (w - anchor)^2) / 2 on one layer."""

    stiffness: Singles
    anchor: Singles


def hidden_units(body: Singles, X: Singles) -> Singles:
    """(..., units + 1, rows), with a last row of ones."""
    units = np.empty((*body.shape[:-2], body.shape[-2] + 1, len(X)), body.dtype)
    np.matmul(body, X.T, out=units[..., :-1, :])
    units[..., -1, :] = 1
    return np.maximum(units, 0, out=units)


def softmax(outputs: Singles) -> Singles:
    odds = np.exp(outputs - outputs.max(axis=-2, keepdims=True))
    return odds / odds.sum(axis=-2, keepdims=True)


def gradients(body: Singles, head: Singles, rows: Rows, classifies: bool, scale: float = 1.0) -> list[Singles]:
    """Of the mean log loss, or of half the mean squared error, times `scale`."""
    units = hidden_units(body, rows.X)
    outputs = head @ units
    if rows.counted is not None:
        outputs = np.where(rows.counted, outputs, np.float32(-np.inf if classifies else 0))
    errors = ((softmax(outputs) if classifies else outputs) - rows.targets) * (scale / len(rows.X))
    back = head[..., :-1].swapaxes(-1, -2) @ errors
    back *= units[..., :-1, :] > 0
    return [back @ rows.X, errors @ units.swapaxes(-1, -2)]


def fisher(body: Singles, head: Singles, X: Singles, classifies: bool) -> list[Singles]:
    """The diagonal of one network's Fisher information, with the labels that the network itself expects."""
    units, weights = hidden_units(body, X), head[:, :-1].T
    if classifies:
        p = softmax(head @ units)
        at_outputs, at_units = p * (1 - p), np.maximum(weights**2 @ p - (weights @ p) ** 2, 0)
    else:
        at_outputs, at_units = np.ones((1, len(X)), X.dtype), weights**2
    return [(at_units * (units[:-1] > 0)) @ X**2 / len(X), at_outputs @ (units**2).T / len(X)]


def sgd(
    layers: Sequence[Singles], batches: Iterable[Rows], classifies: bool, penalties: Sequence[Penalty], rate: float
) -> None:
    """Changes the layers. A spring never pulls a weight past its anchor, so that no strength can diverge."""
    shares = [np.minimum(rate * penalty.stiffness, 1) for penalty in penalties]
    pulls = [(1 - share, share * penalty.anchor) for share, penalty in zip(shares, penalties, strict=True)]
    for rows in batches:
        steps = gradients(layers[0], layers[1], rows, classifies, rate)
        for layer, (kept, pulled) in zip(layers, pulls, strict=False):
            layer *= kept
            layer += pulled
        for layer, step in zip(layers, steps, strict=True):
            layer -= step


def adam(
    layers: Sequence[Singles], batches: Iterable[Rows], classifies: bool, penalties: Sequence[Penalty], rate: float
) -> None:
    """Changes the layers. Its moments start at 0."""
    moments = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in layers]
    for count, rows in enumerate(batches, 1):
        slopes = gradients(layers[0], layers[1], rows, classifies)
        for slope, layer, penalty in zip(slopes, layers, penalties, strict=False):
            slope += penalty.stiffness * (layer - penalty.anchor)
        for slope, layer, (mean, square) in zip(slopes, layers, moments, strict=True):
            mean += (1 - BETAS[0]) * (slope - mean)
            square += (1 - BETAS[1]) * (slope * slope - square)
            layer -= rate / (1 - BETAS[0] ** count) * mean / (np.sqrt(square / (1 - BETAS[1] ** count)) + EPSILON)
