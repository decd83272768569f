"""Which training rows a job gets if it learns from several tasks. Rows go by their places in the FILE."""

from collections.abc import Mapping

import numpy as np

from taskorder.core.arrays import Ints
from taskorder.core.seeds import stream
from taskorder.core.strategies import Strategy


def rows_for(strategy: Strategy, tasks: Mapping[str, Ints], share: float, seed: int) -> Ints:
    """Return a job's rows, shuffled. `tasks` has the training rows of the tasks learned, and last the job's own.

    >>> tasks = {"a": np.arange(10), "b": np.arange(10, 20), "c": np.arange(20, 30)}
    >>> for strategy in (Strategy.MIXED, Strategy.REPLAY, Strategy.REVIEWED):
    ...     print(np.bincount(rows_for(strategy, tasks, share=0.3, seed=0) // 10))
    [10 10 10]
    [ 2  1 10]
    [3 3 3]
    """
    if strategy == Strategy.MIXED:
        parts = list(tasks.values())
    elif strategy == Strategy.REVIEWED:
        parts = [_kept(name, rows, seed)[: _count(share, rows)] for name, rows in tasks.items()]
    else:
        *earlier, last = tasks
        sample = _in_turns([_kept(name, tasks[name], seed) for name in earlier])
        parts = [tasks[last], sample[: _count(share, tasks[last])]]
    return stream(seed, "shuffled rows").permutation(np.concatenate(parts))


def _count(share: float, rows: Ints) -> int:
    return max(1, round(share * len(rows)))


def _kept(task: str, rows: Ints, seed: int) -> Ints:
    """Return a task's rows in the random sequence in which samples take them, so that few of them need be kept."""
    return stream(seed, "kept rows", task).permutation(rows)


def _in_turns(tasks: list[Ints]) -> Ints:
    """Return the first row of each task, then the second of each, and so on."""
    turns = np.concatenate([np.arange(len(rows)) for rows in tasks])
    return np.concatenate(tasks)[np.argsort(turns, kind="stable")]
