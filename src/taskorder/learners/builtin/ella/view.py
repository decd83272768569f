"""What an orderer that needs a basis may ask of ELLA."""

import numpy as np
from numpy.typing import ArrayLike

from taskorder.core.arrays import Floats, Ints, read_only
from taskorder.learners.base.view import LearnerView
from taskorder.learners.builtin.ella.engine import EllaEngine
from taskorder.learners.builtin.ella.outcomes import Outcomes
from taskorder.learners.builtin.ella.sums import Sums
from taskorder.numerics.packed import packed_index, packed_times


class BasisView(LearnerView):
    """`bases` are (n, d, k).

    The loss of task i is l(L, s, i) = mu |s|_1 + (theta_i - L s)' D_i (theta_i - L s).
    """

    __slots__ = ()
    _engine: EllaEngine

    @property
    def basis(self) -> Floats:
        """L, d by k. The bias is its last row."""
        return read_only(self._engine.components.T)

    @property
    def lam(self) -> float:
        return self._engine.lam

    def code(self, tasks: ArrayLike) -> Floats:
        """Each task's lasso code on the current basis."""
        return self._engine.code(self._numbers(tasks))

    def learned_code(self, tasks: ArrayLike) -> Floats:
        """The code that each of these learned tasks was learned with."""
        terms, numbers = self._engine.terms, self._numbers(np.ravel(tasks))
        return np.array([terms[task].code for task in numbers.tolist()]).reshape(-1, self._engine.k)

    def misfit(self, tasks: ArrayLike, codes: Floats) -> Floats:
        """(theta - L s)' D (theta - L s) for each task and its code."""
        fits, tasks = self._engine.prepared, self._numbers(tasks)
        residuals = fits.theta.take(tasks, 0) - codes @ self._engine.components
        return np.vecdot(residuals, packed_times(fits.D, tasks, residuals))

    def what_if(self, tasks: ArrayLike, codes: Floats | None = None) -> Outcomes:
        """What learning each task would give, with these codes or else those that learning would use."""
        tasks = self._tried(tasks)
        return self._engine.what_if(tasks, None if codes is None else self._codes(codes, tasks))

    def precision(self, tasks: ArrayLike, codes: Floats, along: Floats) -> Floats:
        """Psi' H Psi for each task: H = A / T + lambda I once it is learned, and Psi = along (x) I."""
        engine, d, tasks = self._engine, self._engine.d, self._numbers(tasks)
        added = (codes @ along)[:, None] ** 2 * engine.prepared.D[tasks]
        counts = np.full((len(tasks), 1, 1), len(engine.terms) + 1)
        for i, task in enumerate(tasks.tolist()):
            if old := engine.terms.get(task):
                added[i] -= (old.code @ along) ** 2 * old.D
                counts[i] -= 1
        held = sum((term.code @ along) ** 2 * term.D for term in engine.terms.values())
        return (held + added)[:, packed_index(d)] / counts + self.lam * (along @ along) * np.eye(d)

    def best_loss(self, bases: Floats, tasks: ArrayLike) -> Floats:
        """The least l(L, s, i) over s, as (bases, tasks)."""
        return self._engine.best_losses(self._transposed(bases), self._numbers(tasks))

    def mean_loss(self, bases: Floats, tasks: ArrayLike, codes: Floats) -> Floats:
        """For each basis, the mean of l(L, s_i, i) over the tasks, at the given codes."""
        fits, tasks = self._engine.prepared, self._numbers(tasks)
        bases, codes = self._transposed(bases), self._codes(codes, tasks)
        constants = self._engine.mu * np.abs(codes).sum(axis=1) + fits.theta_D_theta.take(tasks)
        return Sums.of(codes, fits.D.take(tasks, 0), fits.D_theta.take(tasks, 0), constants).mean_losses(bases)

    def _codes(self, codes: Floats, tasks: Ints) -> Floats:
        if codes.shape != (len(tasks), self._engine.k):
            raise ValueError(f"codes have shape {codes.shape}, not (tasks, k)")
        return np.ascontiguousarray(codes, dtype=np.float64)

    def _transposed(self, bases: Floats) -> Floats:
        if bases.shape[1:] != self._engine.components.shape[::-1]:
            raise ValueError(f"bases have shape {bases.shape}, not (n, d, k)")
        return np.ascontiguousarray(bases.swapaxes(1, 2), dtype=np.float64)
