"""Which order of tasks is best for a lifelong learner, by how much, and how sure that is.

Only the names in `__all__` are public. They load on first use, so a job imports only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from taskorder.advice.advise import advise as advise
    from taskorder.curriculum.schedules import CurriculumSampler as CurriculumSampler
    from taskorder.data.load import load_dataset as load_dataset
    from taskorder.data.tables.read import read_tasks as read_tasks
    from taskorder.errors import TaskOrderError as TaskOrderError
    from taskorder.experiment.check import check_orderer as check_orderer
    from taskorder.experiment.order import order_tasks as order_tasks
    from taskorder.learners.check import check_learner as check_learner
    from taskorder.learners.ella.model import ELLA as ELLA
    from taskorder.learners.registry import make_learner as make_learner
    from taskorder.orderers.contract import View as View
    from taskorder.store.results import load_results as load_results
    from taskorder.tasks import Task as Task
    from taskorder.tasks import TaskSet as TaskSet

__version__ = "0.3.0"

_MODULES = {
    "CurriculumSampler": "curriculum.schedules",
    "ELLA": "learners.ella.model",
    "Task": "tasks",
    "TaskOrderError": "errors",
    "TaskSet": "tasks",
    "View": "orderers.contract",
    "advise": "advice.advise",
    "check_learner": "learners.check",
    "check_orderer": "experiment.check",
    "load_dataset": "data.load",
    "load_results": "store.results",
    "make_learner": "learners.registry",
    "order_tasks": "experiment.order",
    "read_tasks": "data.tables.read",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'taskorder' has no attribute '{name}'")
    return getattr(import_module(f"taskorder.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
