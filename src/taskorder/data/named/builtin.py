"""Data that need no download. They are the same whatever the experiment's seed."""

from itertools import combinations

import numpy as np

from taskorder.core.seeds import stream
from taskorder.core.tasks import Loss, Task, TaskSet


def digit_pairs() -> TaskSet:
    """Each digit's images are dealt out among its nine pairs, so no image is in two tasks."""
    from sklearn.datasets import load_digits

    X, digits = load_digits(return_X_y=True)
    hands = [[np.flatnonzero(digits == digit)[hand::9] for hand in range(9)] for digit in range(10)]
    tasks = []
    for low, high in combinations(range(10), 2):
        rows = np.concatenate([hands[low].pop(), hands[high].pop()])
        tasks.append(Task(f"{low} v {high}", X[rows] / 16, digits[rows] == high))
    return TaskSet(tasks, "logistic")


def split_digits() -> TaskSet:
    """One table, for its classes to be dealt."""
    from sklearn.datasets import load_digits

    X, digits = load_digits(return_X_y=True)
    return TaskSet([Task("digits", X / 16, digits)], "logistic")


def synthetic(tasks: int = 100, features: int = 12, rows: int = 100) -> TaskSet:
    """Each task's weights combine two of six hidden components. The noise has variance 1."""
    rng = stream("synthetic")
    components, made = rng.standard_normal((6, features)), []
    for number in range(tasks):
        weights = rng.standard_normal(2) @ components[rng.choice(6, 2, replace=False)]
        X = rng.standard_normal((rows, features))
        made.append(Task(str(number + 1), X, X @ weights + rng.standard_normal(rows)))
    return TaskSet(made, "squared")


def small(loss: Loss) -> TaskSet:
    """What the checks of orderers and learners run on."""
    rng, tasks = stream("check"), []
    for number in range(12):
        X = rng.standard_normal((30 + 2 * number, 4))
        y = X @ (1 + rng.standard_normal(4)) + rng.standard_normal(len(X))
        tasks.append(Task(str(number + 1), X, y > 0 if loss == "logistic" else y))
    return TaskSet(tasks, loss)
