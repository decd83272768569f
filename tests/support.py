"""Small data and short cuts that many tests use."""

import os
from pathlib import Path

import numpy as np
import pytest

import taskorder as to
from taskorder.core.problem import Problem
from taskorder.data.catalog import CATALOG
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.simulate import simulate
from taskorder.learners import registry
from taskorder.orderers.registry import load, resolve

ROOT = Path(__file__).parent.parent
ELLA, EFFECTS = registry.load("ella"), registry.load("random_effects")
CELL = {"k": 3, "ridge": 0.5, "mu": 0.02, "lam": 0.01}


def ella_cell(*values):
    return dict(zip(CELL, values, strict=True))


def toy(loss="squared", tasks=12, features=4, rows=40, seed=0):
    rng, made = np.random.default_rng(seed), []
    for number in range(tasks):
        X = rng.normal(size=(rows + number, features))
        y = X @ rng.normal(1, 1, features) + rng.normal(size=len(X))
        made.append(to.Task(f"t{number}", X, y > 0 if loss == "logistic" else y))
    return to.TaskSet(made, loss)


def classified(tasks=4, classes=3, rows=60, own=False, seed=0):
    """Clusters around a centre for each class. With `own`, no two tasks have a class in common."""
    rng, made = np.random.default_rng(seed), []
    centres = 2 * rng.normal(size=(tasks * classes, 4))
    for number in range(tasks):
        y = np.arange(rows) % classes + number * classes * own
        made.append(to.Task(f"t{number}", centres[y] + rng.normal(size=4) + rng.normal(size=(rows, 4)), y))
    return to.TaskSet(made, "logistic")


def raw_file(name):
    """The first raw file of a data set that is downloaded, or a skip."""
    folder = Path(os.environ.get("TASKORDER_DATA") or ROOT / "resources/raw")
    paths = [folder / file.name for file in CATALOG[name].files]
    for path in paths:
        if not path.is_file():
            pytest.skip(f"needs {path.name}: set TASKORDER_DATA to a folder that holds it")
    return paths[0].resolve()


def real(name):
    raw_file(name)
    return to.load_dataset(name)


def engine_with(tasks, loss, cell=CELL, learner=ELLA):
    """It has received the tasks, and learned none."""
    engine = learner.engine(cell, Problem(loss, tasks[0].X.shape[1]), (0,))
    engine.receive(np.arange(len(tasks)), engine.batch(tasks))
    return engine


def runs(tasks, orderer, cell=None, repeats=2, purpose="final", learner=ELLA, **scenario):
    found = load(orderer) if isinstance(orderer, str) else resolve(orderer)
    cell = cell or (CELL if learner is ELLA else learner.default)
    block = simulate(tasks, learner, found, Scenario(**scenario), [cell], 0, purpose, [0], range(repeats))
    return [run for *_, run in block]
