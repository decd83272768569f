"""The most information about the basis, log det H (Ruvolo and Eaton, 2013)."""

from taskorder.core.arrays import Floats
from taskorder.orderers.base import View, declare


@declare(needs="basis", work="trials")
def scores(view: View) -> Floats:
    codes = view.learner.code(view.candidates)  # lasso codes even in the first k steps, as released
    return view.learner.what_if(view.candidates, codes).log_det
