"""The task that the basis fits worst (Ruvolo and Eaton, 2013).

As in the authors' release, a task whose code sums to zero scores 0.
"""

from taskorder.core.arrays import Floats
from taskorder.orderers.base import View, declare


@declare(needs="basis", work="little")
def scores(view: View) -> Floats:
    codes = view.learner.code(view.candidates)
    return view.learner.misfit(view.candidates, codes) * (codes.sum(axis=1) != 0)
