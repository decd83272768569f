"""The network as an estimator."""

from numpy.typing import ArrayLike

from taskorder.core.tasks import Loss
from taskorder.learners.base.estimator import Estimator
from taskorder.learners.builtin.network import Learner


class Network(Estimator):
    """One hidden layer of ReLU units, which each task trains for `steps` updates of `batch` rows.

    `method` is "finetune"; "l2" or "ewc", with a penalty of this `strength`; or "replay", which stores `memory`
    rows of each task. `optimizer` is "sgd" or "adam", and each has its own default `rate`. It takes any number of
    classes. `heads` is "shared", "task" or "class", and `classes` may list the labels beforehand.
    """

    _kind, _options = Learner, (*Learner.options, "heads", "classes")

    def __init__(
        self,
        method: str = "finetune",
        hidden: int = 32,
        steps: int = 60,
        batch: int = 32,
        optimizer: str = "sgd",
        rate: float | None = None,
        strength: float = 1.0,
        memory: int = 40,
        loss: Loss = "squared",
        heads: str = "shared",
        classes: ArrayLike | None = None,
        random_state: int | None = None,
    ) -> None:
        self.method, self.hidden, self.steps, self.batch = method, hidden, steps, batch
        self.optimizer, self.rate, self.strength, self.memory = optimizer, rate, strength, memory
        self.loss, self.heads, self.classes, self.random_state = loss, heads, classes, random_state
