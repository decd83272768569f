"""The one check that every learner must pass."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError
from taskorder.core.problem import Problem
from taskorder.core.tasks import LOSSES, Task
from taskorder.data.named.builtin import small
from taskorder.learners.base.learner import Learner
from taskorder.learners.registry import from_class, load
from taskorder.learners.user.engine import UserEngine
from taskorder.learners.user.isolation import one_thread
from taskorder.learners.user.spec import built_in_kind

SHARED = "changed when its copy learned. Keep its state on the instance, not on the class."
COPY_CHECKS = 6  # the most trainings that check_copies makes


def check_learner(learner: str | type) -> None:
    """Raise TaskOrderError unless the learner predicts valid numbers, is seeded, and can be copied.

    It runs on small generated tasks, with each loss that it can learn, and on every setting of its own `grid`.
    Predicting must change nothing, and a `transfer` must change no other task.

    Args:
        learner: A name or a class.

    Example:
        >>> check_learner("random_effects[nu=1,tau=1]")
    """
    if not isinstance(learner, str | type):
        raise TaskOrderError("Give the learner as a name or a class, and not as an instance.")
    found = load(learner) if isinstance(learner, str) else from_class(learner.__name__, learner, {})
    problems = [problem for problem in map(Problem, LOSSES) if not found.unfit(problem)]
    if not problems:
        found.require(Problem("logistic"))
    for problem in problems:
        for params in found.listed_params():
            with one_thread():
                _check(found, params, problem)


def check_copies(learner: Learner, params: dict[str, Any], tasks: Sequence[Task], problem: Problem) -> str:
    """Refuse a learner whose copies share state, on a few of the tasks that it is to run on: held-out tasks
    would leak into it. If it does not even repeat itself, that cannot be told, and this gives a warning.
    """
    *some, new = (task[:: -(-len(task) // 100)] for task in tasks[:4])
    model = learner.model(params, problem, 0)
    engine = UserEngine(learner.name, model, replace(problem, own={}) if built_in_kind(type(model)) else problem)
    engine.spent = learner.spent
    engine.receive(np.arange(len(some)), engine.batch(some))
    engine.learn(0)
    first, again = (engine.margins(engine.serving(new), new) for _ in range(2))
    engine.after(np.arange(1, len(some)))
    if not np.allclose(first, again, rtol=1e-5):
        return (
            f"Two copies of learner '{learner.name}' predict differently from the same rows. Either it draws without "
            "random_state, and runs will not repeat, or it keeps state on its class, and they are wrong."
        )
    if not np.allclose(first, engine.margins(engine.serving(new), new), rtol=1e-5):
        raise TaskOrderError(f"Learner '{learner.name}' {SHARED}")
    return ""


def _check(learner: Learner, params: dict[str, Any], problem: Problem) -> None:
    *tasks, late, new = small(problem.loss).tasks[:6]

    def trained() -> UserEngine:
        """Half of each task's rows, and then the rest."""
        engine = UserEngine(learner.name, learner.model(params, problem, 0), problem)
        for rows in ([task[:15] for task in tasks], tasks):
            engine.receive(np.arange(len(tasks)), engine.batch(rows))
            for task in range(len(tasks)):
                engine.learn(task)
        engine.receive(np.array([len(tasks)]), engine.batch([late]))
        return engine

    def predictions(model: Any) -> Floats:
        return np.concatenate([engine.margins(model, task) for task in tasks])

    def require(model: Any, fault: str) -> None:
        if not np.allclose(predictions(model), expected, rtol=1e-6, atol=1e-9):
            raise TaskOrderError(f"Learner '{learner.name}' {fault}")

    engine = trained()
    expected = predictions(engine.model)
    require(engine.model, "gave other predictions when asked again. Let predict change nothing, and draw nothing.")
    require(engine.copy().model, "predicts differently after it is copied. Let copy.deepcopy keep all of its state.")
    clone = engine.after(np.array([len(tasks)]))
    require(engine.model, SHARED)
    warning = check_copies(learner, params, small(problem.loss).tasks, problem)
    served = engine.serving(new)
    engine.margins(served, new)
    if hasattr(served, "transfer"):
        require(served, "changed other tasks' predictions in transfer. Leave what the tasks share as it is.")
    clone.losses(np.arange(len(tasks) + 1))
    require(trained().model, "gave other predictions from the same seed. Take random_state, and draw from it alone.")
    if warning:
        raise TaskOrderError(warning)
