"""The task after which the mean loss of all tasks received is least.

Among more than `sample` tasks, each step tries a fresh sample of candidates on a fresh sample of
reference tasks, so that a whole order takes linear time and not cubic. In targeted learning the
target is the only reference task, unless `targeted` is false.
"""

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.orderers.base import View, declare


@declare(needs="loss", work="pairs")
def scores(view: View, sample: int = 100, targeted: bool = True) -> Floats:
    def some(count: int) -> Ints:
        return np.arange(count) if count <= sample else np.sort(view.rng.choice(count, sample, replace=False))

    if sample < 1:
        raise TaskOrderError("sample must be at least 1.")
    tried = some(len(view.candidates))
    aimed = targeted and view.target is not None
    reference = np.array([view.target]) if aimed else view.received[some(len(view.received))]
    objective = np.full(len(view.candidates), np.inf)
    objective[tried] = view.learner.loss_after(view.candidates[tried], reference)
    return -objective
