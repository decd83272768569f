"""The least lambda |L|^2 + the mean over tasks of (the mean loss of L s + mu |s|_1), by turns in the codes and in L.

Each turn minimises the loss's quadratic expansion, which is exact for squares, and is halved while it would do harm.
Turns alone would take very long to find the basis's scale, which has a closed form.

The basis starts from the top singular vectors of the single-task weights at a ridge of 1. Each turn first scales every
column against its codes, so only mu^2 lambda counts. A held-out task gets its best code under the same loss.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.linalg.lapack import dposv

from taskorder.core.arrays import Floats, with_bias
from taskorder.core.errors import TaskOrderError
from taskorder.core.problem import Problem
from taskorder.core.tasks import Loss, Task
from taskorder.numerics.coding import best_codes
from taskorder.numerics.fits import row_loss, sigmoid, weights_of
from taskorder.numerics.packed import packed_index

TURNS, TOLERANCE, HALVINGS = 200, 1e-6, 12


class Pool:
    """Tasks with their true losses. Weights are (tasks, d), codes (tasks, k), and components are L, transposed."""

    def __init__(self, tasks: Sequence[Task], loss: Loss, mu: float) -> None:
        self.tasks, self.loss, self.mu = tasks, loss, float(mu)
        self.sizes = np.array(list(map(len, tasks)))
        self.starts = self.sizes.cumsum() - self.sizes
        self.X, self.y = with_bias(np.concatenate([t.X for t in tasks])), np.concatenate([t.y for t in tasks])
        self._exact = self._quadratic(np.ones(len(self.y)), self.y) if loss == "squared" else None

    def losses(self, components: Floats, codes: Floats) -> Floats:
        """Each task's, with the penalty on its code."""
        losses = row_loss(self._margins(codes @ components), self.y, self.loss)
        return np.add.reduceat(losses, self.starts) / self.sizes + self.mu * np.abs(codes).sum(axis=1)

    def objective(self, components: Floats, codes: Floats, lam: float) -> float:
        return float(lam * (components**2).sum() + self.losses(components, codes).mean())

    def recoded(self, components: Floats, codes: Floats) -> Floats:
        D, D_theta = self._expansion(codes @ components)
        aim = best_codes(components, D, D_theta, np.arange(len(D)), self.mu)
        return _toward(codes, aim, lambda trial: self.losses(components, trial)[:, None])

    def coded(self, components: Floats) -> Floats:
        """Each task's best code."""
        codes = np.zeros((len(self.tasks), len(components)))
        for _ in range(1 if self._exact else TURNS):
            before, codes = codes, self.recoded(components, codes)
            if (self.losses(components, before) - self.losses(components, codes)).max() < TOLERANCE**2:
                break
        return codes

    def rebased(self, components: Floats, codes: Floats, lam: float) -> Floats:
        (k, d), (D, D_theta) = components.shape, self._expansion(codes @ components)
        blocks = ((codes[:, :, None] * codes[:, None]).reshape(len(D), -1).T @ D)[:, packed_index(d)]
        A = blocks.reshape(k, k, d, d).swapaxes(1, 2).reshape(k * d, -1) + len(D) * lam * np.eye(k * d)
        _, aim, failed = dposv(A, (codes.T @ D_theta).ravel())
        if failed:
            raise TaskOrderError("The basis of go_mtl is singular or non-finite. Scale the data, or raise lam.")
        return _toward(components, aim.reshape(k, d), lambda trial: np.array(self.objective(trial, codes, lam)))

    def balanced(self, components: Floats, codes: Floats, lam: float) -> tuple[Floats, Floats]:
        """The same weights, with each column scaled against its codes so that the two penalties are least."""
        on_codes, on_basis = self.mu * np.abs(codes).mean(axis=0), 2 * lam * (components**2).sum(axis=1)
        scales = np.cbrt(np.divide(on_codes, on_basis, out=np.ones(len(components)), where=on_codes * on_basis > 0))
        return components * scales[:, None], codes / scales

    def turns(self, k: int, lam: float) -> Iterator[tuple[Floats, float]]:
        """The components and the objective after each turn, from the top singular vectors of the tasks' own weights."""
        weights = np.array([weights_of(task, Problem(self.loss), ridge=1.0) for task in self.tasks])
        leading = np.linalg.svd(weights, full_matrices=False).Vh[:k]
        components = np.pad(leading, [(0, k - len(leading)), (0, 0)])
        codes, before = weights @ components.T, np.inf
        for _ in range(TURNS):
            components, codes = self.balanced(components, codes, lam)
            codes = self.recoded(components, codes)
            components = self.rebased(components, codes, lam)
            yield components, (objective := self.objective(components, codes, lam))
            if before - objective < TOLERANCE * objective:
                return
            before = objective

    def _margins(self, weights: Floats) -> Floats:
        return np.vecdot(self.X, weights.repeat(self.sizes, axis=0))

    def _expansion(self, weights: Floats) -> tuple[Floats, Floats]:
        """D and D theta, such that a task's loss near its weights is (w - theta)'D (w - theta) and a constant."""
        if self._exact:
            return self._exact
        p = sigmoid(margins := self._margins(weights))
        return self._quadratic(p * (1 - p) / 2, (p * (1 - p) * margins + self.y - p) / 2)

    def _quadratic(self, curvatures: Floats, pulls: Floats) -> tuple[Floats, Floats]:
        lower, parts = np.tril_indices(self.X.shape[1]), map(slice, self.starts, self.starts + self.sizes)
        D = np.array([((self.X[rows].T * curvatures[rows]) @ self.X[rows])[lower] for rows in parts])
        return D / self.sizes[:, None], np.add.reduceat(self.X * pulls[:, None], self.starts) / self.sizes[:, None]


def _toward(start: Floats, aim: Floats, value: Callable[[Floats], Floats]) -> Floats:
    """As far toward the aim as does no harm. Where `value` has an entry for each row, each row goes its own way."""
    before = value(start)
    for _ in range(HALVINGS):
        harmless = value(aim) <= before
        if harmless.all():
            return aim
        aim = np.where(harmless, aim, (start + aim) / 2)
    return np.where(value(aim) <= before, aim, start)
