"""The learner random_ridge as an estimator."""

from taskorder.learners.base.order_free_estimator import OrderFreeEstimator
from taskorder.learners.builtin.random_ridge import Learner


class RandomRidge(OrderFreeEstimator):
    """Ridge regression after a layer of ReLU units, which `random_state` draws. Any order gives the same model."""

    _kind = Learner
