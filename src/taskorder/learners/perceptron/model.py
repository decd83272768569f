"""The multitask perceptrons as an estimator."""

from typing import cast

import numpy as np

from taskorder.arrays import Floats
from taskorder.learners.estimator import Estimator
from taskorder.learners.perceptron import Learner
from taskorder.learners.perceptron.engine import PerceptronEngine
from taskorder.learners.perceptron.relations import column, factor


class Perceptron(Estimator):
    """A perceptron for each task of two classes, in one pass over its rows. Its probabilities only rank the rows.

    `relations` is "fixed"; "logdet", "von_neumann" or "covariance", which are learned after `burn_in` rows, the first
    two at the rate `eta`; or "none", with a `step` of C ("finite") or at most C ("implicit"). With `labels="active"`,
    it looks only at the labels that it asks for.
    """

    _kind, _options = Learner, tuple(Learner.options)
    loss = "logistic"

    def __init__(
        self,
        relations: str = "fixed",
        labels: str = "all",
        eta: float = 1e-4,
        burn_in: int = 100,
        step: str = "implicit",
        C: float = 1.0,
        random_state: int | None = None,
    ) -> None:
        self.relations, self.labels, self.eta, self.burn_in = relations, labels, eta, burn_in
        self.step, self.C, self.random_state = step, C, random_state

    @property
    def relations_(self) -> Floats:
        """A^-1, over the tasks as they were first learned. Two tasks that are opposed have a negative entry."""
        engine = cast(PerceptronEngine, self._fitted())
        columns = [column(self.relations, engine.model.related, task) for task in range(len(engine.model.names))]
        return factor(self.relations, len(engine.tasks)) * np.array(columns)

    @property
    def labels_used_(self) -> int:
        """How many labels it has asked for."""
        return cast(PerceptronEngine, self._fitted()).model.asked
