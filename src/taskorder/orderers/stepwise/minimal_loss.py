"""The least objective over the tasks learned and the candidate (Pang et al., 2014, eq. 3.8 and 3.12).

Each task enters with the code that it was learned with, so this is ELLA's own objective after the step.
"""

from taskorder.core.arrays import Floats
from taskorder.orderers.base import View, declare


@declare(needs="basis", work="trials")
def scores(view: View) -> Floats:
    return -view.learner.what_if(view.candidates).objective
