"""`taskorder order`."""

import sys
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from taskorder.analysis.choice import best_cell
from taskorder.commands.common import progress, say
from taskorder.data.splits import Scaling
from taskorder.ella.cell import Cell
from taskorder.ella.model import ELLA
from taskorder.errors import TaskOrderError
from taskorder.experiment.order import ordered
from taskorder.experiment.tune import SPLITS, tuning_curves
from taskorder.orderers.contract import Orderer
from taskorder.pipeline.config import grid_cells
from taskorder.spreadsheet import csv_text
from taskorder.tasks import TaskSet


def order(tasks: TaskSet, orderer: Orderer, grid: dict[str, Any], scale: bool, seed: int, goal: str | None) -> None:
    if len(tasks) < 2:
        raise TaskOrderError(f"Too few tasks: there is only '{tasks.names[0]}'. Check the task column.")
    cells = [cell for group in grid_cells(grid) for cell in group]
    cell = _choose(tasks, cells, scale, seed) if len(cells) > 1 else cells[0]
    if scale:  # nothing is tested here, so every row is a training row
        tasks.tasks = tuple(Scaling.learn(tasks.tasks, tasks.loss)(tasks.tasks))
    model = ELLA(**vars(cell), loss=tasks.loss, random_state=seed)
    with progress() as bar:
        picks = list(bar.track(ordered(tasks, orderer, model, goal), len(tasks), description="Ordering"))
    table = pd.DataFrame(picks, columns=["task", "score"], index=pd.RangeIndex(1, len(picks) + 1, name="rank"))
    sys.stdout.buffer.write(csv_text(table.reset_index()).encode())


def _choose(tasks: TaskSet, cells: list[Cell], scale: bool, seed: int) -> Cell:
    with progress() as bar, threadpool_limits(1):
        curves = tuning_curves(tasks, cells, scale, seed)
        cell = best_cell(bar.track(curves, SPLITS * len(cells), description="Choosing hyperparameters"))
    say(f"Chose {cell}, of {len(cells)} cells{', on standardised data' * scale}.")
    return cell
