"""The learner as an orderer sees it: batched questions, none of which changes it."""

import numpy as np
from numpy.typing import ArrayLike

from taskorder.arrays import Floats, Ints, read_only
from taskorder.ella.basis import WhatIf
from taskorder.ella.coding import code_tasks, quadratic_forms, total_losses
from taskorder.ella.fits import packed_index, row_loss
from taskorder.ella.learner import Learner


class LearnerView:
    """`tasks` are task numbers, such as `view.candidates`. `bases` are (n, d, k).

    The loss of task i is l(L, s, i) = mu |s|_1 + (theta_i - L s)' D_i (theta_i - L s).
    """

    __slots__ = ("_learner",)

    def __init__(self, learner: Learner) -> None:
        self._learner = learner

    @property
    def basis(self) -> Floats:
        """L, d by k. The bias is its last row."""
        return read_only(self._learner.components.T)

    @property
    def lam(self) -> float:
        return self._learner.cell.lam

    def theta(self, tasks: ArrayLike) -> Floats:
        """Each task's own weights, fitted alone."""
        return self._learner.fits.theta[self._numbers(tasks)]

    def code(self, tasks: ArrayLike) -> Floats:
        """Each task's lasso code on the current basis."""
        return self._learner.code(self._numbers(tasks))

    def learned_code(self, tasks: ArrayLike) -> Floats:
        """The code that each of these learned tasks was learned with."""
        terms = self._learner.terms
        return np.array([terms[task].code for task in np.ravel(tasks).tolist()]).reshape(-1, self._learner.cell.k)

    def learned_rows(self, task: int) -> int:
        """How many of the task's rows have been learned: 0 for a new task."""
        term = self._learner.terms.get(task)
        return term.rows if term else 0

    def misfit(self, tasks: ArrayLike, codes: Floats) -> Floats:
        """(theta - L s)' D (theta - L s) for each task and its code."""
        fits, tasks = self._learner.fits, self._numbers(tasks)
        return quadratic_forms(fits.D, tasks, fits.theta.take(tasks, 0) - codes @ self._learner.components)

    def row_loss(self, task: int, weights: Floats) -> Floats:
        """The loss of each of a task's rows under weights of shape (d,), or under several, (n, d)."""
        rows = self._learner.tasks[task]
        return row_loss(weights[..., :-1] @ rows.X.T + weights[..., -1:], rows.y, self._learner.loss)

    def what_if(self, tasks: ArrayLike, codes: Floats | None = None) -> WhatIf:
        """What learning each task would give, with these codes or else those that learning would use."""
        learner, cell, tasks = self._learner, self._learner.cell, self._numbers(tasks)
        codes = learner.learning_code(tasks) if codes is None else self._codes(codes, tasks)
        if learner.terms.keys().isdisjoint(tasks.tolist()):
            return learner.system.with_new(learner.fits, tasks, codes, cell.mu, cell.lam)
        rows = [
            learner.system.with_replaced(learner.term(task, code), learner.terms.get(task), cell.lam)
            for task, code in zip(tasks.tolist(), codes, strict=True)
        ]
        return WhatIf(*map(np.array, zip(*rows, strict=True)))

    def precision(self, tasks: ArrayLike, codes: Floats, along: Floats) -> Floats:
        """Psi' H Psi for each task: H = A / T + lambda I once it is learned, and Psi = along (x) I."""
        learner, (k, d), tasks = self._learner, self._learner.components.shape, self._numbers(tasks)
        added = (codes @ along)[:, None] ** 2 * learner.fits.D[tasks]
        counts = np.full((len(tasks), 1, 1), len(learner.terms) + 1)
        for i, task in enumerate(tasks.tolist()):
            if old := learner.terms.get(task):
                added[i] -= (old.code @ along) ** 2 * old.D
                counts[i] -= 1
        held = np.einsum("a,aibj,b->ij", along, learner.system.A.reshape(k, d, k, d), along)
        return (held + added[:, packed_index(d)]) / counts + self.lam * (along @ along) * np.eye(d)

    def best_loss(self, bases: Floats, tasks: ArrayLike) -> Floats:
        """The least l(L, s, i) over s, as (bases, tasks)."""
        fits, tasks = self._learner.fits, self._numbers(tasks)
        minima = code_tasks(self._transposed(bases), fits.D, fits.D_theta, tasks, float(self._learner.cell.mu))[1]
        return minima + fits.theta_D_theta[tasks]

    def mean_loss(self, bases: Floats, tasks: ArrayLike, codes: Floats) -> Floats:
        """For each basis, the mean of l(L, s_i, i) over the tasks, at the given codes."""
        fits, tasks, mu = self._learner.fits, self._numbers(tasks), float(self._learner.cell.mu)
        bases, codes = self._transposed(bases), self._codes(codes, tasks)
        return total_losses(bases, codes, fits.D, fits.D_theta, fits.theta_D_theta, tasks, mu) / len(tasks)

    def after(self, tasks: ArrayLike) -> "LearnerView":
        """A copy that has gone on to learn these tasks, in this order."""
        twin = self._learner.copy()
        for task in self._numbers(tasks).tolist():
            twin.learn(task)
        return LearnerView(twin)

    # Kernels check no bounds, so what an orderer passes is checked here.

    def _numbers(self, tasks: ArrayLike) -> Ints:
        numbers = np.array(tasks, dtype=np.int64, ndmin=1)
        if numbers.ndim > 1 or not self._learner.tasks.keys() >= set(numbers.tolist()):
            raise IndexError("tasks must be numbers of tasks that have arrived")
        return numbers

    def _codes(self, codes: Floats, tasks: Ints) -> Floats:
        if codes.shape != (len(tasks), self._learner.cell.k):
            raise ValueError(f"codes have shape {codes.shape}, not (tasks, k)")
        return np.ascontiguousarray(codes, dtype=np.float64)

    def _transposed(self, bases: Floats) -> Floats:
        if bases.shape[1:] != self._learner.components.shape[::-1]:
            raise ValueError(f"bases have shape {bases.shape}, not (n, d, k)")
        return np.ascontiguousarray(bases.swapaxes(1, 2), dtype=np.float64)
