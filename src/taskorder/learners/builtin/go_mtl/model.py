"""GO-MTL as an estimator."""

from taskorder.core.tasks import Loss
from taskorder.learners.base.estimator import Estimator
from taskorder.learners.builtin.go_mtl import Learner


class GOMTL(Estimator):
    """ELLA's model with each task's true loss (Kumar and Daumé, 2012). Nothing here is random.

    All tasks learned are fitted at once, when it is next asked to predict. So their order has no effect.
    """

    _kind = Learner

    def __init__(
        self, k: int = 3, mu: float = 0.007, lam: float = 0.007, loss: Loss = "squared", random_state: int | None = None
    ) -> None:
        self.k, self.mu, self.lam, self.loss, self.random_state = k, mu, lam, loss, random_state
