"""The class whose mean is closest, by cosine. It is the same after any order."""

from taskorder.core.params import Params
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key
from taskorder.learners.base import learner


class Learner(learner.Learner):
    """It has no hyperparameters."""

    model_class = "NearestMean"
    is_order_free = True

    def engine(self, params: Params, problem: Problem, key: Key) -> "learner.Engine":
        from taskorder.learners.base.order_free import NearestMeanEngine

        return NearestMeanEngine(problem, key)

    def unfit(self, problem: Problem) -> str:
        return "" if problem.loss == "logistic" else "it needs classes, and their target is an amount"
