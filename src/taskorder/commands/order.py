"""`taskorder order`."""

import sys

import pandas as pd

from taskorder.commands.common import AUTO, Request, progress, say
from taskorder.data.heads import doubt_about_head, pose
from taskorder.data.scaling import Scaling
from taskorder.errors import TaskOrderError
from taskorder.experiment.order import Ordering
from taskorder.learners.check import check_copies
from taskorder.learners.contract import ZERO_CODES, only_a_line
from taskorder.orderers.contract import Orderer
from taskorder.store.spreadsheet import csv_text


def order(request: Request, name: str, orderer: Orderer, goal: str | None) -> None:
    """`name` is the learner's."""
    tasks, learners = request.tasks, request.learners([name])
    if len(tasks) < 2:
        raise TaskOrderError(f"Too few tasks: there is only '{tasks.names[0]}'. Check the task column.")
    if name == AUTO:
        learners = [learner for learner in learners if not orderer.unfit(learner.offers)]
    for learner in learners:
        if learner.is_line:
            raise TaskOrderError(only_a_line(learner.name))
        learner.require(request.problem)
        orderer.require(learner.name, learner.offers)
    orderer.check(tasks.names)
    if doubt := doubt_about_head(tasks, request.heads):
        say(doubt)
    learner, cell = request.tune(learners)
    if len(request.cells(learner)) > 1:
        request.say_choice(learner, cell)
    if request.scales(learner) or tasks._components:  # nothing is tested here, so every row is a training row
        tasks = Scaling.learn(tasks.tasks, tasks.loss, request.scales(learner), tasks._components).of_set(tasks)
    if learner.is_adapted and (warning := check_copies(learner, cell, *pose(tasks, request.heads, request.protocol))):
        say(warning)
    model = learner.model(cell, request.problem, request.seed)
    ordering = Ordering(tasks, orderer, model, goal, request.protocol, request.heads, request.seed)
    with progress() as bar:
        picks = list(bar.track(ordering, len(tasks), description="Ordering"))
    if ordering.learned_nothing and request.ella["mu"] is not None:
        raise TaskOrderError(ZERO_CODES)
    if ordering.learned_nothing:
        say("These tasks share little: the model that tunes best takes nothing from any of them. Any order will do.")
    if (trainings := ordering.engine.tally.trainings) < len(tasks) and orderer.traits.trainings:
        say("The budget is too small to compare two orders, so this is only where the search would start.")
    elif trainings and request.problem.retention:
        say(f"Finding the order took {trainings:,} task trainings.")
    table = pd.DataFrame(picks, columns=["task", "score"], index=pd.RangeIndex(1, len(picks) + 1, name="rank"))
    sys.stdout.buffer.write(csv_text(table.reset_index()).encode())
