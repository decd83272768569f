"""Ridge regression from sums over rows, with a free bias. Generalised cross-validation chooses the penalty."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from taskorder.core.arrays import Floats

RIDGES = np.logspace(-4, 3, 15)
"""The penalties to choose from, as multiples of the mean eigenvalue of X'X."""
ROUNDING = 1e-12
"""An eigenvalue below this share of the largest is taken for 0."""


@dataclass(frozen=True, eq=False)
class Sums:
    """All that a ridge needs of rows X and targets Y. Products are taken around the means, and so lose no digits."""

    rows: int
    mean_X: Floats
    mean_Y: Floats
    XX: Floats
    XY: Floats
    YY: float
    """The sum of the targets' squares."""

    @classmethod
    def of(cls, X: Floats, Y: Floats, with_squares: bool = True) -> "Sums":
        mean_X = X.mean(axis=0)
        mean_Y = Y.mean(axis=0)
        X = X - mean_X
        Y = Y - mean_Y
        return cls(len(X), mean_X, mean_Y, X.T @ X if with_squares else np.empty((0, 0)), X.T @ Y, (Y**2).sum())

    def joined(self, other: "Sums") -> "Sums":
        """Return the sums over the rows of both (Chan et al., 1979)."""
        count = self.rows + other.rows
        weight = self.rows * other.rows / count
        shift_X = other.mean_X - self.mean_X
        shift_Y = other.mean_Y - self.mean_Y
        XX = self.XX + other.XX
        if XX.size:
            XX += np.outer(weight * shift_X, shift_X)
        return Sums(
            count,
            self.mean_X + shift_X * (other.rows / count),
            self.mean_Y + shift_Y * (other.rows / count),
            XX,
            self.XY + other.XY + np.outer(weight * shift_X, shift_Y),
            self.YY + other.YY + weight * (shift_Y**2).sum(),
        )

    def widened(self, outputs: int) -> "Sums":
        """Return the sums with further targets, which were 0 in all rows so far."""
        more = (0, outputs - len(self.mean_Y))
        return replace(self, mean_Y=np.pad(self.mean_Y, more), XY=np.pad(self.XY, [(0, 0), more]))


class Affine(NamedTuple):
    centre: Floats
    weights: Floats
    level: Floats

    def __call__(self, X: Floats) -> Floats:
        """Return (rows, outputs)."""
        return (X - self.centre) @ self.weights + self.level


def ridge_of_sums(sums: Sums) -> Affine:
    sizes, axes = eigenpairs(sums.XX)
    return Affine(sums.mean_X, axes @ _shrunk(sizes, axes.T @ sums.XY, sums), sums.mean_Y)


def ridge_of_few_rows(blocks: Iterable[tuple[Floats, Floats]]) -> Affine:
    """Return the same ridge for fewer rows than features. XX' has the same eigenvalues as X'X, and is smaller."""
    X, Y = map(np.concatenate, zip(*blocks, strict=True))
    sums = Sums.of(X, Y, with_squares=False)
    X -= sums.mean_X
    sizes, vectors = eigenpairs(X @ X.T)
    lengths = np.sqrt(sizes)[:, None]
    along = lengths * (vectors.T @ (Y - sums.mean_Y))
    return Affine(sums.mean_X, X.T @ (vectors @ (_shrunk(sizes, along, sums) / lengths)), sums.mean_Y)


def _shrunk(sizes: Floats, along: Floats, sums: Sums) -> Floats:
    """Return the weights on the principal axes, under the best penalty. `along` is X'Y on those axes."""
    ridges = RIDGES * sizes.sum() / len(sums.mean_X)
    kept = sizes / (sizes + ridges[:, None])  # of each axis, under each penalty
    errors = sums.YY - (kept * (2 - kept)) @ ((along**2).sum(axis=1) / sizes)
    freedom = np.maximum(sums.rows - 1 - kept.sum(axis=1), 1e-9)
    return along / (sizes + ridges[np.argmin(errors / freedom**2)])[:, None]


def eigenpairs(squares: Floats) -> tuple[Floats, Floats]:
    """Return the eigenvalues that are not rounding, and their vectors."""
    sizes, vectors = np.linalg.eigh(squares)
    is_real = sizes > ROUNDING * max(sizes[-1], 1e-200)
    return sizes[is_real], vectors[:, is_real]
