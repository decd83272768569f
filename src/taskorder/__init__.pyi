"""The public names, for type checkers. At run time they load on first use."""

from taskorder.advice.advise import advise as advise
from taskorder.core.errors import TaskOrderError as TaskOrderError
from taskorder.core.tasks import Task as Task
from taskorder.core.tasks import TaskSet as TaskSet
from taskorder.curriculum.schedules import CurriculumSampler as CurriculumSampler
from taskorder.data.named.load import load_dataset as load_dataset
from taskorder.data.tables.read import read_tasks as read_tasks
from taskorder.experiment.check import check_orderer as check_orderer
from taskorder.experiment.order import order_tasks as order_tasks
from taskorder.learners.builtin.ella.model import ELLA as ELLA
from taskorder.learners.check import check_learner as check_learner
from taskorder.learners.registry import make_learner as make_learner
from taskorder.orderers.base import View as View
from taskorder.store.results import load_results as load_results

__version__: str
_MODULES: dict[str, str]
