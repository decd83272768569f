"""A yardstick that peeks: the best held-out test score after one step. Never ranked."""

from taskorder.arrays import Floats, Ints
from taskorder.ella.learner import Learner
from taskorder.experiment.stage import Stage
from taskorder.orderers.contract import View


def scores(view: View, learner: Learner, stage: Stage, scored: Ints) -> Floats:
    components = view.learner.what_if(view.candidates).bases.swapaxes(1, 2)
    return stage.performance(learner.revived(components), scored, learner.cell.mu)[0]
