"""The least objective "over all tasks" received, as the words of Pang et al. (2014) have it.

Learned tasks keep their codes. Waiting tasks enter with their lasso codes on the current basis.
"""

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.orderers.base import View, declare


@declare(needs="basis", work="trials")
def scores(view: View) -> Floats:
    learner, waiting = view.learner, view.candidates
    learned = np.array(sorted(set(view.received.tolist()) - set(waiting.tolist())), dtype=int)
    codes = np.concatenate([learner.learned_code(learned), learner.code(waiting)])
    bases = learner.what_if(waiting).bases
    loss = learner.mean_loss(bases, np.concatenate([learned, waiting]), codes)
    return -(learner.lam * (bases**2).sum(axis=(1, 2)) + loss)
