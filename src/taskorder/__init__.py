"""Which order of tasks is best for a lifelong learner, by how much, and how sure that is.

Only the names in `__all__` are public. They load on first use, so a job imports only what it needs.
"""

from importlib import import_module
from typing import Any

__version__ = "0.4.0"

_MODULES = {
    "CurriculumSampler": "curriculum.schedules",
    "ELLA": "learners.builtin.ella.model",
    "Task": "core.tasks",
    "TaskOrderError": "core.errors",
    "TaskSet": "core.tasks",
    "View": "orderers.base",
    "advise": "advice.advise",
    "check_learner": "learners.check",
    "check_orderer": "experiment.check",
    "load_dataset": "data.named.load",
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
