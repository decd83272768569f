"""One ridge regression after a fixed random layer (McDonnell et al., 2023). It is the same after any order."""

from taskorder.core.params import Params
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key
from taskorder.learners.base import learner


class Learner(learner.Learner):
    """It has no hyperparameters."""

    model_class = "RandomRidge"
    is_order_free = True

    def engine(self, params: Params, problem: Problem, key: Key) -> "learner.Engine":
        from taskorder.learners.base.order_free import RandomRidgeEngine

        return RandomRidgeEngine(problem, key)
