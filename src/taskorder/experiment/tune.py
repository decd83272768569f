"""A quick choice of hyperparameters in one process, for `taskorder order`."""

from collections.abc import Iterator, Sequence

from taskorder.arrays import Floats
from taskorder.ella.cell import Cell
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.simulate import simulate
from taskorder.orderers.registry import load
from taskorder.seeds import stream
from taskorder.tasks import TaskSet

TASKS, ROWS, SPLITS = 60, 1_000, 3  # at most, so that the time does not grow with the data


def tuning_curves(tasks: TaskSet, cells: Sequence[Cell], scale: bool, seed: int) -> Iterator[tuple[Cell, Floats]]:
    """Random's curve in every cell, on each of SPLITS tuning splits of a sample of the data."""
    rng = stream(seed, "tuning", "sample")
    some = [tasks[int(i)] for i in sorted(rng.permutation(len(tasks))[:TASKS])]
    sample = TaskSet([task[rng.permutation(len(task))[:ROWS]] for task in some], tasks.loss)
    for cell, _, _, run in simulate(
        sample, load("random"), Scenario(scale=scale), cells, seed, "tuning", range(SPLITS), [0]
    ):
        yield cell, run.curve
