"""The learner nearest_mean as an estimator."""

from taskorder.learners.base.order_free_estimator import OrderFreeEstimator
from taskorder.learners.builtin.nearest_mean import Learner


class NearestMean(OrderFreeEstimator):
    """The class whose mean is closest, by cosine. Any order of the tasks gives the same model."""

    _kind = Learner
