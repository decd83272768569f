"""`taskorder order`."""

import sys

import pandas as pd

from taskorder.commands.common import AUTO, Request, progress, say
from taskorder.data.splits import Scaling
from taskorder.errors import TaskOrderError
from taskorder.experiment.order import ordered
from taskorder.learners.check import check_copies
from taskorder.orderers.contract import Orderer
from taskorder.store.spreadsheet import csv_text
from taskorder.tasks import TaskSet


def order(request: Request, name: str, orderer: Orderer, goal: str | None) -> None:
    """`name` is the learner's."""
    tasks, learners = request.tasks, request.learners([name])
    if len(tasks) < 2:
        raise TaskOrderError(f"Too few tasks: there is only '{tasks.names[0]}'. Check the task column.")
    if name == AUTO:
        learners = [learner for learner in learners if not orderer.unfit(learner.offers)]
    for learner in learners:
        learner.require(tasks.loss)
        orderer.require(learner.name, learner.offers)
    orderer.check(tasks.names)
    learner, cell = request.tune(learners)
    if len(request.cells(learner)) > 1:
        request.say_choice(learner, cell)
    if request.scales(learner):  # nothing is tested here, so every row is a training row
        tasks = TaskSet(Scaling.learn(tasks.tasks, tasks.loss)(tasks.tasks), tasks.loss, tasks.features)
    if not learner.has_kernels and (warning := check_copies(learner, cell, tasks)):
        say(warning)
    model = learner.model(cell, tasks.loss, request.seed)
    with progress() as bar:
        picks = list(bar.track(ordered(tasks, orderer, model, goal, request.seed), len(tasks), description="Ordering"))
    table = pd.DataFrame(picks, columns=["task", "score"], index=pd.RangeIndex(1, len(picks) + 1, name="rank"))
    sys.stdout.buffer.write(csv_text(table.reset_index()).encode())
