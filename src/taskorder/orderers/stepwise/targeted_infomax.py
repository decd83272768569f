"""The most information about the target's weights (Ruvolo and Eaton, 2013).

As in the authors' release, this projects the precision H, and not the covariance.
"""

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError
from taskorder.orderers.base import View, declare


@declare(needs="basis", work="trials", needs_target=True)
def scores(view: View) -> Floats:
    if view.target is None:
        raise TaskOrderError("it needs a target. Set 'targeted: true' in the config, or name a target task.")
    learner = view.learner
    target = learner.code([view.target])[0]
    precision = learner.precision(view.candidates, learner.code(view.candidates), along=target)
    return np.linalg.slogdet(precision).logabsdet
