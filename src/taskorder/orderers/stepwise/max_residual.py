"""The task with the greatest training loss, as the learner stands (Tsipory et al., 2025).

With `by=error`, the task with the most errors on its training rows.
"""

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.errors import unknown
from taskorder.orderers.base import View, declare

MEASURES = ("loss", "error")


def check(tasks: object, by: str = "loss") -> None:
    if by not in MEASURES:
        raise unknown("measure", by, MEASURES)


@declare(needs="loss", work="little", check=check)
def scores(view: View, by: str = "loss") -> Floats:
    if by == "loss":
        return view.learner.present_loss(view.candidates)
    errors = view.classification - view.learner.present_score(view.candidates)
    return np.where(np.isnan(errors), np.inf, errors)
