"""A and b of the basis's system as d by d blocks, for the updates that never solve it whole."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dspmv

from taskorder.arrays import Floats
from taskorder.compiled import kernel
from taskorder.learners.ella.basis import Term
from taskorder.learners.fits import packed_index


class Sums(NamedTuple):
    """Over the tasks learned. A_jm is the sum of s_j s_m D, and b_j that of s_j D theta."""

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
        j, m = np.nonzero(np.tri(codes.shape[1], dtype=bool))
        return cls((codes[:, j] * codes[:, m]).T @ D, codes.T @ D_theta, float(constants.sum()), len(codes))

    def plus(self, term: Term, sign: int = 1) -> "Sums":
        b = self.b + sign * np.outer(term.code, term.D_theta)
        return Sums(
            _plus(self.blocks, term.code, term.D, sign), b, self.constant + sign * term.constant, self.tasks + sign
        )

    def block(self, j: int) -> Floats:
        """A_jj."""
        k, d = self.b.shape
        return self.blocks[packed_index(k)[j, j]].take(packed_index(d))

    def times(self, j: int, components: Floats, leaving_out: int = -1) -> Floats:
        """The sum of A_jm l_m over m."""
        total = np.zeros(components.shape[1])
        for m, pair in enumerate(packed_index(len(components))[j].tolist()):
            if m != leaving_out:
                total += dspmv(len(total), 1.0, self.blocks[pair], components[m])
        return total

    def objective(self, components: Floats, lam: float) -> float:
        """lambda |L|^2 + the tasks' mean loss."""
        quadratic = sum(column @ self.times(j, components) for j, column in enumerate(components))
        total = quadratic - 2 * np.vdot(self.b, components) + self.constant
        return float(lam * np.vdot(components, components) + total / self.tasks)

    def log_det(self, lam: float) -> float:
        """Of A / T + lambda I. Only this needs the whole matrix."""
        k, d = self.b.shape
        H = (
            self.blocks[packed_index(k)[:, None, :, None], packed_index(d)[None, :, None, :]].reshape(k * d, -1)
            / self.tasks
        )
        H.flat[:: k * d + 1] += lam
        return float(np.linalg.slogdet(H).logabsdet)


@kernel
def _plus(blocks: Floats, code: Floats, D: Floats, sign: int) -> Floats:
    summed = np.empty_like(blocks)
    for j in range(len(code)):
        for m in range(j + 1):
            pair, weight = j * (j + 1) // 2 + m, sign * code[j] * code[m]
            for at in range(len(D)):
                summed[pair, at] = blocks[pair, at] + weight * D[at]
    return summed
