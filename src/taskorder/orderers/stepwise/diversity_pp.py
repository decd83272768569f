"""At random, in proportion to the square of Diversity's score (Ruvolo and Eaton, 2013)."""

from taskorder.core.arrays import Floats
from taskorder.orderers.base import View, declare


@declare(needs="basis", work="little", proportional=True)
def scores(view: View) -> Floats:
    codes = view.learner.code(view.candidates)
    return view.learner.misfit(view.candidates, codes) ** 2 * (codes.sum(axis=1) != 0)
