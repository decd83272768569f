"""Random effects as an estimator."""

from typing import cast

from taskorder.core.arrays import Floats
from taskorder.core.tasks import Loss
from taskorder.learners.base.estimator import Estimator
from taskorder.learners.builtin.random_effects import Learner
from taskorder.learners.builtin.random_effects.engine import RandomEffectsEngine
from taskorder.learners.builtin.random_effects.posteriors import Prior


class RandomEffects(Estimator):
    """Each task's weights are drawn from N(m, S), and m and S are learned. Give it standardised data.

    S starts at `tau` I, and is held there with the weight of `nu` tasks. A task with no rows gets m.
    Nothing here is random: `random_state` only seeds `order_tasks`.
    """

    _kind = Learner

    def __init__(
        self, nu: float = 10.0, tau: float = 0.1, loss: Loss = "squared", random_state: int | None = None
    ) -> None:
        self.nu, self.tau, self.loss, self.random_state = nu, tau, loss, random_state

    @property
    def mean_(self) -> Floats:
        """m, with the bias last."""
        return self._prior().mean.copy()

    @property
    def covariance_(self) -> Floats:
        """S."""
        return self._prior().covariance.copy()

    @property
    def noise_(self) -> float:
        """v, the variance of a row's target around its task's line. It is 1 for classes."""
        return self._prior().noise

    def _prior(self) -> Prior:
        return cast(RandomEffectsEngine, self._fitted()).prior
