"""What the estimators of the learners with no order share."""

from numpy.typing import ArrayLike

from taskorder.core.tasks import Loss
from taskorder.learners.base.estimator import Estimator


class OrderFreeEstimator(Estimator):
    """`heads` is "shared", "task" or "class", and `classes` may list the labels beforehand."""

    _options = ("heads", "classes")

    def __init__(
        self,
        loss: Loss = "squared",
        heads: str = "shared",
        classes: ArrayLike | None = None,
        random_state: int | None = None,
    ) -> None:
        self.loss = loss
        self.heads = heads
        self.classes = classes
        self.random_state = random_state
