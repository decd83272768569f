"""The linear learner as an estimator."""

from numpy.typing import ArrayLike

from taskorder.core.tasks import Loss
from taskorder.learners.base.estimator import Estimator
from taskorder.learners.builtin.linear import Learner


class Linear(Estimator):
    """One set of weights, which each task moves to its least mean squared error + `pull` |w - w_before|^2.

    It takes any number of classes. `heads` is "shared", "task" or "class", and `classes` may list the labels
    beforehand. Nothing here is random.
    """

    _kind, _options = Learner, ("heads", "classes")

    def __init__(
        self,
        pull: float = 0.1,
        bias: bool = True,
        loss: Loss = "squared",
        heads: str = "shared",
        classes: ArrayLike | None = None,
        random_state: int | None = None,
    ) -> None:
        self.pull, self.bias = pull, bias
        self.loss, self.heads, self.classes, self.random_state = loss, heads, classes, random_state
