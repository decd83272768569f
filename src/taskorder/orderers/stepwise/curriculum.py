"""A draw from the open, easiest tasks: curriculum[scorer=self_paced,pacing=root] (Mundt's lecture, 2023).

A task's difficulty is the mean of its examples'. `reverse` opens the hardest first, and any other
parameter is the pacing's.
"""

import copy
import csv
from pathlib import Path

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.tasks import pooled
from taskorder.curriculum import SCORERS, WEIGHTINGS
from taskorder.curriculum.pacing import shares
from taskorder.curriculum.weights import open_weights, ranks
from taskorder.numerics.fits import weights_of
from taskorder.orderers.base import View, declare

SCORER, PACING = "self_paced", "root"


def check(
    tasks: object, scorer: str = SCORER, pacing: str = PACING, weighting: str = "hard", file: str = "", **shape: object
) -> None:
    for key, value, valid in (("scorer", scorer, SCORERS), ("weighting", weighting, WEIGHTINGS)):
        if value not in valid:
            raise unknown(key, value, valid)
    shares(pacing, 2, **shape)


@declare(needs="loss", work="trials", proportional=True, check=check)
def scores(
    view: View,
    scorer: str = SCORER,
    pacing: str = PACING,
    weighting: str = "hard",
    file: str = "",
    reverse: bool = False,
    **shape: object,
) -> Floats:
    waiting, sign = np.isin(view.batch, view.candidates), -1 if reverse else 1
    difficulty = sign * (
        view.learner.training_loss(view.batch) if scorer == "self_paced" and not file else fixed(view, scorer, file)
    )
    rank = ranks(difficulty)
    share = shares(pacing, len(view.batch), **shape)[len(view.batch) - len(view.candidates)]
    weights = open_weights(difficulty, rank, share, weighting)[waiting]
    return weights if weights.any() else (rank[waiting] == rank[waiting].min()) * 1.0  # one is always open


def fixed(view: View, scorer: str, file: str) -> Floats:
    """Difficulties of the whole batch, learned tasks too, worked out once."""
    whole = copy.copy(view)
    whole.candidates = view.batch
    return whole.once(difficulties, scorer, file)


def difficulties(view: View, scorer: str, file: str) -> Floats:
    if file:
        return supplied(view, file)
    if scorer == "teacher":
        return teacher(view)
    if scorer == "self_taught":
        return view.learner.after(view.rng.permutation(view.batch)).training_loss(view.batch)
    from taskorder.curriculum.scorers import PREDEFINED  # brings scikit-learn

    rows = pooled([view.tasks[task] for task in view.batch])
    if len(rows) < 2:
        return np.zeros(1)
    ends = np.cumsum([len(view.tasks[task]) for task in view.batch])[:-1]
    return np.array([part.mean() for part in np.split(PREDEFINED[scorer](rows.X, rows.y, view.classification), ends)])


def teacher(view: View) -> Floats:
    """One linear model, trained on the first quarter of every task's rows, scores the other rows."""
    aside = {task: len(view.tasks[task]) // 4 for task in view.received}
    rows = pooled([view.tasks[task][:count] for task, count in aside.items()])
    if not len(rows):
        return np.zeros(len(view.batch))
    weights = weights_of(rows, view._problem, ridge=1.0)
    return np.array([view.learner.row_loss(task, weights)[aside[task] :].mean() for task in view.batch])


def supplied(view: View, file: str) -> Floats:
    """From a CSV file with the columns task and score."""
    with Path(file).open(encoding="utf-8-sig", newline="") as lines:
        given = {row.get("task"): row.get("score") for row in csv.DictReader(lines)}
    for name in (names := [view.tasks[task].name for task in view.batch]):
        if not given.get(name):
            raise TaskOrderError(f"{file} has no score for task '{name}'. It needs the columns task and score.")
    return np.array([given[name] for name in names], dtype=float)
