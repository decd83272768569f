"""ELLA as it was published."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.learners.builtin.ella.basis import WithNew, solution
from taskorder.learners.builtin.ella.engine import EllaEngine
from taskorder.learners.builtin.ella.outcomes import Outcomes, WhatIf
from taskorder.learners.builtin.ella.view import BasisView


class FullEngine(EllaEngine):
    """Each step solves for the whole basis."""

    def _learn(self, task: int) -> None:
        term = self.term(task, self.learning_code(np.array([task]))[0])
        sums = self.sums.plus(term, self.terms.get(task))
        self.components = self._revived(solution(sums, self.lam)[0])
        self.sums, self.terms[task] = sums, term

    def view(self, numbering: Mapping[int, int] | None = None) -> BasisView:
        return BasisView(self, numbering)

    def copy(self) -> Self:
        clone = super().copy()
        clone.terms = dict(self.terms)
        return clone

    def _what_if(self, tasks: Ints, codes: Floats) -> Outcomes:
        """A task that is learned again changes A by more than rank d, so its system is solved anew."""
        if self.terms.keys().isdisjoint(tasks.tolist()):
            return WithNew(self.sums, self.prepared, tasks, codes, self.mu, self.lam)
        rows = [
            solution(self.sums.plus(self.term(task, code), self.terms.get(task)), self.lam)
            for task, code in zip(tasks.tolist(), codes, strict=True)
        ]
        components, log_det, objective = map(np.array, zip(*rows, strict=True))
        return WhatIf(components.swapaxes(1, 2), log_det, objective)
