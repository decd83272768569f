"""The multitask perceptrons as an estimator."""

from typing import cast

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key
from taskorder.learners.base.engine import Engine
from taskorder.learners.base.estimator import Estimator
from taskorder.learners.builtin.perceptron import Learner
from taskorder.learners.builtin.perceptron.engine import PerceptronEngine
from taskorder.learners.builtin.perceptron.relations import column, factor


class Perceptron(Estimator):
    """A perceptron for each task of two classes, in one pass over its rows. Its probabilities only rank the rows.

    `relations` is "fixed"; "logdet", "von_neumann" or "covariance", which are learned after `burn_in` rows, the first
    two at the rate `eta`; or "none", with a `step` of C ("finite") or at most C ("implicit"). With `labels="active"`,
    it looks only at the labels that it asks for. K is the number of tasks learned so far, or `tasks` if that is more.
    """

    _kind, _options = Learner, tuple(Learner.options)
    loss = "logistic"

    def __init__(
        self,
        relations: str = "fixed",
        labels: str = "all",
        eta: float | None = None,
        burn_in: int = 100,
        step: str = "implicit",
        C: float = 1.0,
        tasks: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.relations, self.labels, self.eta, self.burn_in = relations, labels, eta, burn_in
        self.step, self.C, self.tasks, self.random_state = step, C, tasks, random_state

    def _released(self, problem: Problem, key: Key) -> Engine:
        """The tasks to be ordered count too."""
        engine = cast(PerceptronEngine, super()._released(problem, key))
        if self.tasks == 1:
            engine.settings = engine.settings._replace(tasks=None)
        return engine

    @property
    def relations_(self) -> Floats:
        """A^-1, over the tasks as they were learned. Under logdet, opposed tasks get a negative entry."""
        engine = cast(PerceptronEngine, self._fitted())
        columns = [column(self.relations, engine.model.related, task) for task in range(len(engine.model.names))]
        return factor(self.relations, engine.count(set(engine.model.names))) * np.array(columns)

    @property
    def labels_used_(self) -> int:
        """How many labels it has asked for."""
        return cast(PerceptronEngine, self._fitted()).model.asked
