"""Runs, and the table of their scores."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from benchmarks.trees.recording.model import Model, Stack
from benchmarks.trees.recording.tasks import Task
from benchmarks.trees.recording.training import SCORE_NAMES, score

SEEDS = (0, 1)
ORDER_SEPARATOR = ">"

Order = tuple[int, ...]
"""Indices into the tasks of a deal."""


class Run(NamedTuple):
    """How one checkpoint of a stack is made."""

    plan: str
    seed: int
    order: Order


class ScoreTable:
    """Collects the scores of checkpoints on all tasks of a deal, with one row for each checkpoint and task."""

    def __init__(self, model: Model, tasks: list[Task]) -> None:
        self.model = model
        self.tasks = tasks
        self.rows: list[tuple[object, ...]] = []

    def add(self, runs: Sequence[Run], stack: Stack, learned: Sequence[Sequence[Task]] | None = None) -> None:
        """Score the checkpoint of each run. Unless `learned` says otherwise, each has learned all tasks."""
        if learned is None:
            learned = [self.tasks] * len(runs)
        for run, by_task in zip(runs, score(self.model, stack, self.tasks, learned), strict=True):
            trained = ORDER_SEPARATOR.join(task.name for task in in_order(self.tasks, run.order))
            for task, scores in zip(self.tasks, by_task, strict=True):
                self.rows.append((run.plan, run.seed, trained, task.name, *scores))

    def frame(self) -> pd.DataFrame:
        """Return all rows so far."""
        return pd.DataFrame(self.rows, columns=["plan", "seed", "trained", "task", *SCORE_NAMES])


def in_order(tasks: Sequence[Task], order: Order) -> list[Task]:
    """Return the tasks that an order names."""
    return [tasks[index] for index in order]
