"""Which order of tasks is best for a lifelong learner, by how much, and how sure that is.

Only the names in `__all__` are public. They load on first use, so a job imports only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from taskorder.curriculum.schedules import CurriculumSampler as CurriculumSampler
    from taskorder.data.load import load_dataset as load_dataset
    from taskorder.data.read import read_tasks as read_tasks
    from taskorder.ella.model import ELLA as ELLA
    from taskorder.errors import TaskOrderError as TaskOrderError
    from taskorder.experiment.check import check_orderer as check_orderer
    from taskorder.experiment.order import order_tasks as order_tasks
    from taskorder.orderers.contract import View as View
    from taskorder.results import load_results as load_results
    from taskorder.tasks import Task as Task
    from taskorder.tasks import TaskSet as TaskSet

__version__ = "0.1.0"

_MODULES = {
    "CurriculumSampler": "curriculum.schedules",
    "ELLA": "ella.model",
    "Task": "tasks",
    "TaskOrderError": "errors",
    "TaskSet": "tasks",
    "View": "orderers.contract",
    "check_orderer": "experiment.check",
    "load_dataset": "data.load",
    "load_results": "results",
    "order_tasks": "experiment.order",
    "read_tasks": "data.read",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'taskorder' has no attribute '{name}'")
    return getattr(import_module(f"taskorder.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
