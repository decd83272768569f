"""The learner joint_ridge as an estimator."""

from taskorder.learners.base.order_free_estimator import OrderFreeEstimator
from taskorder.learners.builtin.joint_ridge import Learner


class JointRidge(OrderFreeEstimator):
    """Ridge regression on all rows so far, which chooses its own penalty. Any order gives the same model."""

    _kind = Learner
