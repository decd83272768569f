"""The orderer of a request that names none."""

import functools
from dataclasses import replace

import numpy as np

from taskorder.advice import effort
from taskorder.advice.setup import Setup
from taskorder.core.arrays import Floats
from taskorder.core.tasks import FEW_ROWS
from taskorder.experiment.tuning import AT_RANDOM
from taskorder.learners.base.learner import Learner
from taskorder.orderers.base import Orderer, View

DEFAULT_ORDERERS = {"transfer": "lookahead", "retention": "rehearsal"}


def adapted_default(setup: Setup, learner: Learner, orderer: Orderer) -> Orderer:
    """Return the default orderer as it suits these tasks. One that the user names is left as it is."""
    if setup.problem.retention:
        return _with_affordable_budget(setup, learner, orderer)
    return _with_tiny_tasks_last(setup, orderer)


def _with_affordable_budget(setup: Setup, learner: Learner, orderer: Orderer) -> Orderer:
    """Give the search fewer trainings on large data."""
    if learner.is_users or not orderer.traits.trainings:
        return orderer
    if learner.is_order_free:
        setup.listener.note(f"{learner.name} ends the same after any order, so this one is random.")
        return AT_RANDOM
    budget = effort.search_budget(learner, setup.tasks)
    if budget >= orderer.traits.trainings(len(setup.tasks)):
        return orderer
    setup.listener.note(f"For speed, the search gets {budget:,} trainings. For more, name {orderer.name}[budget=N].")
    return orderer.with_budget(budget)


def _with_tiny_tasks_last(setup: Setup, orderer: Orderer) -> Orderer:
    """Hold back the tasks of very few rows, since one can look like the best start by sheer chance."""
    ordered = [task for task in setup.tasks if task.name != setup.request.goal]
    tiny = {task.name for task in ordered if len(task) < FEW_ROWS}
    if not tiny or len(tiny) == len(ordered):
        return orderer
    setup.listener.note(f"Tasks with fewer than {FEW_ROWS} rows come last.")

    @functools.wraps(orderer.definition)
    def scores(view: View) -> Floats:
        waiting = view.candidates
        is_large = np.array([view.tasks[task].name not in tiny for task in waiting.tolist()])
        if not is_large.any():
            return orderer.definition(view)
        values = np.full(len(waiting), -np.inf)
        view.candidates = waiting[is_large]
        values[is_large] = orderer.definition(view)
        view.candidates = waiting
        return values

    return replace(orderer, definition=scores)
