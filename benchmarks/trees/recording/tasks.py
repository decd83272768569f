"""A task's rows, and the batches in which they are trained. Rows are indices into the arrays of a pack."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from benchmarks.trees.recording.device import BATCH_SIZE


class Task(NamedTuple):
    """The name of a task and its three splits."""

    name: str
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    classes: tuple[int, ...] = ()
    """The outputs of the head that the task uses. A text-to-text task has none."""


def split(name: str, rows: np.ndarray, rng: np.random.Generator, scored_rows: int, classes: Iterable[int] = ()) -> Task:
    """Return a task with `scored_rows` random rows for validation, as many for the test, and the rest for training."""
    shuffled = rng.permutation(rows)
    return Task(
        name,
        train=shuffled[2 * scored_rows :],
        validation=shuffled[:scored_rows],
        test=shuffled[scored_rows : 2 * scored_rows],
        classes=tuple(classes),
    )


def training_rows(tasks: Iterable[Task]) -> np.ndarray:
    """Return the training rows of all these tasks."""
    return np.concatenate([task.train for task in tasks])


def draw_batches(rows: np.ndarray, seed: int, steps: int) -> np.ndarray:
    """Return one batch for each step. Under one seed, a task gets the same batches at every place in an order."""
    rng = np.random.default_rng([seed, int(rows[0])])
    needed = steps * BATCH_SIZE
    epochs = [rng.permutation(rows) for _ in range(1 + needed // len(rows))]
    return np.concatenate(epochs)[:needed].reshape(steps, BATCH_SIZE)
