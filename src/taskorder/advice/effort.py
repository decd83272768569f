"""How much work the advice spends by default, as rules in rows, features and tasks.

A change here changes answers. So these rules do not use the estimates of time that size the workflow's jobs.

Under transfer, the verdict gets up to three looks. The second is taken unless the first verdict is plain, and the third
only if an orderer leads but has not shown that its lead lasts. A look repeats every split as often as the work of one
repeat fits into its own.
"""

from typing import NamedTuple

from taskorder.core.tasks import TaskSet
from taskorder.experiment.scenario import CHECKED
from taskorder.learners.base.learner import Learner
from taskorder.learners.base.prefix_tree import SEARCH_ORDERS


class Look(NamedTuple):
    """One stage of the small benchmark."""

    work: int
    most_repeats: int


FIRST_LOOK = Look(work=2_000_000, most_repeats=3)
SECOND_LOOK = Look(work=40_000_000, most_repeats=CHECKED)
LAST_LOOK = Look(work=240_000_000, most_repeats=CHECKED)
CLASSIFICATION_FACTOR = 3
"""A fit to classes takes several steps where a regression takes one."""

SEARCH_WORK = 2_625_000_000
# One training of a search counts as this much, beside the size of the data.
TRAINING_WORK = 3_375_000
WORK_PER_TASK = 37_500
WORK_PER_FEATURE = 7_440


def repeats(look: Look, learner: Learner, tasks: TaskSet) -> int:
    """Return how often the small benchmark repeats each split under transfer. It is at least once."""
    width = tasks._width + 1
    work = len(tasks) * width * sum(map(len, tasks))
    if learner.solves_equations:
        work += 3 * len(tasks) ** 3 + len(tasks) * width**3 // 10
    elif learner.is_users:
        work += 4_000 * len(tasks) ** 3
    else:
        work += 1_000 * len(tasks) ** 3
    if tasks.loss == "logistic":
        work *= CLASSIFICATION_FACTOR
    return min(max(1, look.work // work), look.most_repeats)


def search_budget(learner: Learner, tasks: TaskSet) -> int:
    """Return the most trainings of the default search under retention, which the small benchmark makes ten times."""
    width = tasks._width + 1
    rows = sum(map(len, tasks))
    work = TRAINING_WORK + WORK_PER_TASK * len(tasks) + width * (WORK_PER_FEATURE + rows)
    if learner.solves_equations:
        work += width**3
    return max(SEARCH_ORDERS * len(tasks), SEARCH_WORK // work)
