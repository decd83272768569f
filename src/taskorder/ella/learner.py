"""The learner's state, and the two things that change it: rows arrive, and a task is learned."""

import copy
import math
from collections.abc import Sequence

import numpy as np

from taskorder.arrays import Floats, Ints
from taskorder.ella.basis import SINGULAR, System, Term
from taskorder.ella.cell import Cell
from taskorder.ella.coding import code_tasks
from taskorder.ella.fits import Fits
from taskorder.errors import TaskOrderError
from taskorder.seeds import Key, stream
from taskorder.tasks import Loss, Task

DEAD_COLUMN = 1e-10


class Learner:
    """ELLA over numbered tasks. `key` names the stream that draws the basis."""

    def __init__(self, cell: Cell, loss: Loss, d: int, key: Key) -> None:
        self.cell, self.loss, self.key = cell, loss, key
        self.tasks: dict[int, Task] = {}
        self.fits = Fits.zeros(0, d)
        self.terms: dict[int, Term] = {}
        self.system = System(np.zeros((cell.k * d, cell.k * d)), np.zeros(cell.k * d))
        self.steps = 0
        self.components: Floats = stream(*key, 0).standard_normal((cell.k, d))
        """The basis, transposed."""

    def copy(self) -> "Learner":
        twin = copy.copy(self)
        twin.tasks, twin.terms, twin.system = dict(self.tasks), dict(self.terms), self.system.copy()
        twin.fits = Fits(*(field.copy() for field in self.fits))
        return twin

    def receive(self, numbers: Ints, tasks: Sequence[Task], fits: Fits) -> None:
        """Take in each task's rows so far, and their fit. Nothing is learned yet."""
        held, d = self.fits.theta.shape
        if numbers.max() >= held:
            grown = Fits.zeros(max(2 * held, numbers.max() + 1), d)
            for field, old in zip(grown, self.fits, strict=True):
                field[:held] = old
            self.fits = grown
        for field, new in zip(self.fits, fits, strict=True):
            field[numbers] = new
        self.tasks.update(zip(numbers.tolist(), tasks, strict=True))

    def code(self, tasks: Ints) -> Floats:
        """The tasks' lasso codes on the current basis."""
        fits = self.fits
        return code_tasks(self.components[None], fits.D, fits.D_theta, tasks, float(self.cell.mu))[0][0]

    def learning_code(self, tasks: Ints) -> Floats:
        """The code that learning each task would use: a unit vector for each of the first k tasks."""
        codes = self.code(tasks)
        if len(self.terms) < self.cell.k:
            codes[[task not in self.terms for task in tasks.tolist()]] = np.eye(self.cell.k)[len(self.terms)]
        return codes

    def term(self, task: int, code: Floats) -> Term:
        fits = self.fits
        constant = self.cell.mu * sum(map(abs, code.tolist())) + fits.theta_D_theta[task]
        return Term(code, fits.D[task].copy(), fits.D_theta[task].copy(), constant, len(self.tasks[task]))

    def learn(self, task: int) -> None:
        """Code the task and update the basis. A task learned before gives up its old terms."""
        term = self.term(task, self.learning_code(np.array([task]))[0])
        self.system.put(term, self.terms.get(task))
        self.terms[task] = term
        solution = self.system.solve(self.system.count * self.cell.lam)[1]
        self.components = self.revived(solution.reshape(self.components.shape))
        self.steps += 1

    def revived(self, components: Floats) -> Floats:
        """The next step's basis (or several), with every column that has vanished drawn again."""
        norms = np.vecdot(components, components)
        listed = norms.ravel().tolist()  # on a few numbers, Python's sum and min beat NumPy's
        if not math.isfinite(sum(listed)):
            raise TaskOrderError(SINGULAR)
        if min(listed) >= DEAD_COLUMN:
            return components
        fresh = stream(*self.key, self.steps + 1).standard_normal(self.components.shape)
        return np.where((norms < DEAD_COLUMN)[..., None], fresh, components)
