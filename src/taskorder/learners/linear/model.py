"""The linear learner as an estimator."""

from taskorder.learners.estimator import Estimator
from taskorder.learners.linear import Learner
from taskorder.tasks import Loss


class Linear(Estimator):
    """One set of weights, which each task moves to its least mean squared error + `pull` |w - w_before|^2.

    It takes any number of classes. With `heads="task"`, each task has weights of its own. Nothing here is random.
    """

    _kind = Learner

    def __init__(
        self,
        pull: float = 0.1,
        bias: bool = True,
        loss: Loss = "squared",
        heads: str = "shared",
        random_state: int | None = None,
    ) -> None:
        self.pull, self.bias, self.loss, self.heads, self.random_state = pull, bias, loss, heads, random_state
