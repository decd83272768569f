"""Small data and short cuts that many tests use."""

import os
from pathlib import Path

import numpy as np
import pytest

import taskorder as to
from taskorder.data.catalog import CATALOG
from taskorder.ella.cell import Cell
from taskorder.ella.fits import fit_tasks
from taskorder.ella.learner import Learner
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.simulate import simulate
from taskorder.orderers.registry import load, resolve

ROOT = Path(__file__).parent.parent
CELL = Cell(k=3, ridge=0.5, mu=0.02, lam=0.01)


def toy(loss="squared", tasks=12, features=4, rows=40, seed=0):
    rng, made = np.random.default_rng(seed), []
    for number in range(tasks):
        X = rng.normal(size=(rows + number, features))
        y = X @ rng.normal(1, 1, features) + rng.normal(size=len(X))
        made.append(to.Task(f"t{number}", X, y > 0 if loss == "logistic" else y))
    return to.TaskSet(made, loss)


def raw_file(name):
    """The raw file of one of the paper's data sets, or a skip."""
    path = Path(os.environ.get("TASKORDER_DATA") or ROOT / "resources/raw") / CATALOG[name].file
    if not path.is_file():
        pytest.skip(f"needs {path.name}: set TASKORDER_DATA to a folder that holds it")
    return path.resolve()


def real(name):
    raw_file(name)
    return to.load_dataset(name)


def learner_with(tasks, loss, cell):
    learner = Learner(cell, loss, tasks[0].X.shape[1] + 1, (0,))
    learner.receive(np.arange(len(tasks)), tasks, fit_tasks(tasks, loss, cell.ridge))
    return learner


def runs(tasks, orderer, cell=CELL, repeats=2, purpose="final", **scenario):
    found = load(orderer) if isinstance(orderer, str) else resolve(orderer)
    cell = Cell(**cell) if isinstance(cell, dict) else cell
    block = simulate(tasks, found, Scenario(**scenario), [cell], 0, purpose, [0], range(repeats))
    return [run for *_, run in block]
