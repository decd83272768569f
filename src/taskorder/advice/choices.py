"""What the advice settles before any tuning: the learners to try, and where tiny tasks go."""

import functools
from dataclasses import replace

import numpy as np

from taskorder.advice.projection import WIDE
from taskorder.advice.request import AUTO, Request
from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError
from taskorder.core.limits import check_size
from taskorder.core.tasks import FEW_ROWS
from taskorder.data.catalog import Shape
from taskorder.data.heads import doubt_about_head
from taskorder.data.regrouping import Classes
from taskorder.learners.base.learner import Learner, only_a_line
from taskorder.learners.base.prefix_tree import PER_TASK
from taskorder.orderers.base import Orderer, View

SEARCH_SECONDS = 1.4  # of one search, by the learner's own estimate


def candidates(request: Request, asked: str | type | None, orderer: Orderer, goal: str | None) -> list[Learner]:
    """The learners to choose among, once all is checked that can be checked beforehand."""
    tasks, learners = request.tasks, request.learners(asked, [orderer])
    request.check_options(learners)
    if len(tasks) < 2:
        raise TaskOrderError(f"Too few tasks: there is only '{tasks.names[0]}'. Check the task column.")
    check_size(len(tasks), tasks._width, retention=request.problem.retention)
    for learner in learners:
        if learner.is_line:
            raise TaskOrderError(only_a_line(learner.name))
        learner.require(request.problem)
        orderer.require(learner.name, learner.offers)
    orderer.check(tasks.names)
    if orderer.moves_classes:
        Classes.of(tasks).require_movable(request.problem.retention)
    if goal is not None:
        tasks[goal]  # it names a task that is not there
    if doubt := doubt_about_head(tasks, request.heads):
        request.listener.say(doubt)
    return learners


def rivals(request: Request, learner: Learner) -> list[Learner]:
    """Other learners that might do better. On many features they would take too long to tune."""
    if request.problem.retention or request.tasks._width > WIDE:
        return []
    return request.tunable([rival for rival in request.learners(AUTO) if rival.name != learner.name])


def affordable(request: Request, learner: Learner, orderer: Orderer) -> Orderer:
    """The study makes the default search again in each split, so on large data it gets fewer trainings."""
    tasks, size = request.tasks, len(request.tasks)
    costs = learner.costs(learner.default, Shape(size, tasks._width, sum(map(len, tasks))))
    budget = max(PER_TASK * size, int(SEARCH_SECONDS / (costs.step + size * costs.read)))
    if learner.is_users or not orderer.traits.trainings or budget >= orderer.traits.trainings(size):
        return orderer
    request.listener.say(f"For speed, the search gets {budget:,} trainings. For more, name {orderer.name}[budget=N].")
    return orderer.with_budget(budget)


def with_tiny_tasks_last(request: Request, orderer: Orderer, goal: str | None) -> Orderer:
    """A task of a few rows can look like the best start by sheer chance."""
    tiny = {task.name for task in request.tasks if len(task) < FEW_ROWS} - {goal}
    if not tiny or len(tiny) + (goal is not None) == len(request.tasks):
        return orderer
    request.listener.say(f"Tasks with fewer than {FEW_ROWS} rows come last.")

    @functools.wraps(orderer.definition)
    def scores(view: View) -> Floats:
        waiting = view.candidates
        wanted = np.array([view.tasks[task].name not in tiny for task in waiting.tolist()])
        wanted |= not wanted.any()
        found, view.candidates = np.full(len(waiting), -np.inf), waiting[wanted]
        found[wanted] = orderer.definition(view)
        view.candidates = waiting
        return found

    return replace(orderer, definition=scores)
