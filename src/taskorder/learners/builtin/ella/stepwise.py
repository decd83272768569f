"""ELLA with one of the updates that go column by column."""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.core.limits import BASIS, check_limit
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key
from taskorder.learners.builtin.ella.basis import solution
from taskorder.learners.builtin.ella.engine import EllaEngine
from taskorder.learners.builtin.ella.sums import Term
from taskorder.learners.builtin.ella.updates import UPDATES, State
from taskorder.learners.builtin.ella.view import BasisView


class StepwiseEngine(EllaEngine):
    """Its terms and sums are replaced and never changed, so copies share them."""

    def __init__(self, problem: Problem, key: Key, update: str, **params: Any) -> None:
        super().__init__(problem, key, **params)
        self.update = update

    def view(self, numbering: Mapping[int, int] | None = None) -> BasisView:
        return BasisView(self, numbering)

    def _learn(self, task: int) -> None:
        state = self._after(self._state, task, self.term(task, self.learning_code(np.array([task]))[0]))
        self.components, self.terms, self.sums = self._revived(state.components), state.terms, state.sums

    def _what_if(self, tasks: Ints, codes: Floats) -> "_Outcomes":
        state = self._state
        terms = [(task, self.term(task, code)) for task, code in zip(tasks.tolist(), codes, strict=True)]
        return _Outcomes(lambda: (self._after(state, *each) for each in terms), self.lam, self.components.size)

    @property
    def _state(self) -> State:
        return State(self.components, self.terms, self.sums)

    def _after(self, state: State, task: int, term: Term) -> State:
        held = State(state.components, state.terms | {task: term}, state.sums.plus(term, state.terms.get(task)))
        with np.errstate(all="ignore"):  # a basis that is not finite is refused by name
            return UPDATES[self.update](held, np.flatnonzero(term.code).tolist(), self.mu, self.lam)


class _Outcomes:
    """Each part is worked out when it is first read, from one candidate's state at a time."""

    def __init__(self, states: Callable[[], Iterator[State]], lam: float, side: int) -> None:
        self._states, self._lam, self._side = states, lam, side

    @functools.cached_property
    def bases(self) -> Floats:
        return np.array([state.components.T for state in self._states()])

    @functools.cached_property
    def log_det(self) -> Floats:
        check_limit("(features + 1) x k, for a log determinant", self._side, BASIS, "Choose another orderer")
        return np.array([solution(state.sums, self._lam)[1] for state in self._states()])

    @functools.cached_property
    def objective(self) -> Floats:
        return np.array([state.sums.objective(state.components, self._lam) for state in self._states()])
