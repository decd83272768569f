"""What the tasks learned add up to. Their total loss at L is vec(L)' A vec(L) - 2 b' vec(L) + constant."""

from typing import NamedTuple

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.numerics.compiled import kernel
from taskorder.numerics.packed import packed_index, packed_times
from taskorder.numerics.simd import LANES, item, load, spread, store
from taskorder.numerics.tiled import as_columns


class Term(NamedTuple):
    """What one task puts into the sums. `constant` is mu |s|_1 + theta' D theta."""

    code: Floats
    D: Floats
    theta: Floats
    D_theta: Floats
    constant: float


class Sums(NamedTuple):
    """A in blocks of d by d: A_jm is the sum of s_j s_m D, and b_j that of s_j D theta. They never change."""

    blocks: Floats
    """A_jm for m <= j. Both the pairs and each block are packed."""
    b: Floats
    constant: float
    tasks: int

    @classmethod
    def empty(cls, k: int, d: int) -> "Sums":
        return cls(np.zeros((k * (k + 1) // 2, d * (d + 1) // 2)), np.zeros((k, d)), 0.0, 0)

    @classmethod
    def of(cls, codes: Floats, D: Floats, D_theta: Floats, constants: Floats) -> "Sums":
        """From the fields of the terms, with a row for each task."""
        return cls(_pairs(codes).T @ D, codes.T @ D_theta, float(constants.sum()), len(codes))

    def plus(self, term: Term, replacing: Term | None) -> "Sums":
        """A task that was learned before gives up its old term."""
        return (self._plus(replacing, -1) if replacing else self)._plus(term, 1)

    def _plus(self, term: Term, sign: int) -> "Sums":
        blocks, b = self.blocks.copy(), self.b.copy()
        _add(blocks, b, term.code, term.D, term.D_theta, sign)
        return Sums(blocks, b, self.constant + sign * term.constant, self.tasks + sign)

    def block(self, j: int) -> Floats:
        """A_jj."""
        k, d = self.b.shape
        return self.blocks[packed_index(k)[j, j]].take(packed_index(d))

    def from_others(self, j: int, components: Floats) -> Floats:
        """The sum of A_jm l_m over every m but j."""
        parts = packed_times(self.blocks, packed_index(len(components))[j], components)
        parts[j] = 0.0
        return parts.sum(axis=0)

    def mean_losses(self, bases: Floats) -> Floats:
        """The tasks' mean loss on each basis (bases, k, d)."""
        return (_varying(self.blocks, self.b, bases) + self.constant) / self.tasks

    def objective(self, components: Floats, lam: float) -> float:
        """lambda |L|^2 + the tasks' mean loss."""
        return float(lam * np.vdot(components, components) + self.mean_losses(components[None]).item())


@kernel
def _pairs(codes: Floats) -> Floats:
    n, k = codes.shape
    pairs = np.empty((n, k * (k + 1) // 2))
    for t in range(n):
        for j in range(k):
            for m in range(j + 1):
                pairs[t, j * (j + 1) // 2 + m] = codes[t, j] * codes[t, m]
    return pairs


@kernel
def _add(blocks: Floats, b: Floats, code: Floats, D: Floats, D_theta: Floats, sign: int) -> None:
    for j in range(len(code)):
        for i in range(len(D_theta)):
            b[j, i] += sign * code[j] * D_theta[i]
        for m in range(j + 1):
            pair, weight = j * (j + 1) // 2 + m, sign * code[j] * code[m]
            for at in range(len(D) if weight else 0):
                blocks[pair, at] += weight * D[at]


@kernel
def _varying(blocks: Floats, b: Floats, bases: Floats) -> Floats:
    """vec(L)' A vec(L) - 2 b' vec(L), with the bases in lanes."""
    n, k, d = bases.shape
    L = as_columns(bases.reshape(n, k * d), np.arange(n))
    found = np.empty((len(L), LANES))
    for s in range(len(L)):
        strip, half = L[s], spread(0.0)
        for j in range(k):
            for i in range(d):
                u_i, row = load(strip, j * d + i, 0), i * (i + 1) // 2
                half -= b[j, i] * u_i
                for m in range(j + 1):
                    pair, v_i = j * (j + 1) // 2 + m, load(strip, m * d + i, 0)
                    with_u, with_v = spread(0.0), blocks[pair, row + i] * v_i
                    for e in range(i):
                        with_u += item(blocks, pair, row + e) * load(strip, j * d + e, 0)
                        with_v += item(blocks, pair, row + e) * load(strip, m * d + e, 0)
                    half += (0.5 if m == j else 1.0) * (u_i * with_v + v_i * with_u)
        store(found, s, 0, 2.0 * half)
    return found.reshape(-1)[:n]
