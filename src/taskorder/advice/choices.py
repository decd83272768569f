"""What the advice settles before any tuning: the learners to try, the features, and where tiny tasks go."""

import functools
from contextlib import suppress
from dataclasses import replace

import numpy as np

from taskorder.advice.request import AUTO, AUTO_AMONG, Request
from taskorder.arrays import Floats
from taskorder.data.heads import doubt_about_head
from taskorder.data.scaling import Scaling, to_be_projected
from taskorder.errors import TaskOrderError
from taskorder.learners.contract import Learner, only_a_line
from taskorder.learners.registry import load
from taskorder.limits import check_size
from taskorder.orderers.contract import Orderer, View
from taskorder.plugins import ORDERERS
from taskorder.tasks import FEW_ROWS

WIDE, COMPONENTS = 100, 32  # more features than the first are projected on as many as the second


def is_wide(request: Request) -> bool:
    """Under transfer, time grows with the cube of the features. Components that the user chose stay, however many."""
    tasks = request.tasks
    projected = tasks._components or (tasks._coding and tasks._coding.projection)
    return not (request.problem.retention or projected) and len(tasks.features) > WIDE


def reduced(request: Request, learner: Learner, orderer: Orderer) -> Request:
    """A user's own code, or a whole cell of ELLA's, may be meant for the features as they are."""
    tasks = request.tasks
    own = learner.is_adapted or not getattr(orderer.definition, "__module__", "").startswith(f"{ORDERERS.package}.")
    if own or (learner.configured and len(request.cells(learner)) == 1) or not is_wide(request):
        return request
    count = min(COMPONENTS, sum(map(len, tasks)))
    kept = Scaling.learn(tasks.tasks, None, request.scales(learner.takes_raw_data), count).variance_kept(tasks.tasks)
    risk = ", so the answers may miss much" if kept < 0.5 else ""
    request.listener.say(
        f"For speed, the {len(tasks.features):,} features are reduced to {count} principal components, as by "
        f"--components {count}. These hold {kept:.0%} of their variance{risk}. To keep all, give --no-reduce, or in "
        "Python reduce=False."
    )
    return replace(request, tasks=to_be_projected(tasks, count))


def candidates(request: Request, asked: str | type, orderer: Orderer, goal: str | None) -> list[Learner]:
    """The learners to choose among, once all is checked that can be checked beforehand."""
    tasks, learners = request.tasks, request.learners([asked])
    if len(tasks) < 2:
        raise TaskOrderError(f"Too few tasks: there is only '{tasks.names[0]}'. Check the task column.")
    check_size(len(tasks), tasks._width)
    if asked == AUTO:
        learners = [learner for learner in learners if not orderer.unfit(learner.offers)]
    for learner in learners:
        if learner.is_line:
            raise TaskOrderError(only_a_line(learner.name))
        learner.require(request.problem)
        orderer.require(learner.name, learner.offers)
    orderer.check(tasks.names)
    if goal is not None:
        tasks[goal]  # it names a task that is not there
    if doubt := doubt_about_head(tasks, request.heads):
        request.listener.say(doubt)
    return learners


def rivals(request: Request, learner: Learner) -> list[Learner]:
    """Other learners that might do better. On many features they would take too long to tune."""
    found = []
    for rival in map(load, AUTO_AMONG if request.tasks._width <= WIDE else ()):
        if rival.name != learner.name and not rival.unfit(request.problem):
            with suppress(TaskOrderError):  # the data are too large for it, or it fails on them
                request.check(rival)
                request.cell(rival)
                found.append(rival)
    return found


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
