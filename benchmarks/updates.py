"""The time of one step of ELLA under each update of its basis, on generated tasks of 100 features, at k = 10.

python -m benchmarks.updates
"""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from taskorder.core.problem import Problem
from taskorder.data.named.builtin import synthetic
from taskorder.learners.builtin.ella import UPDATES
from taskorder.learners.registry import load

TASKS, FEATURES, ROWS, TRIES = 50, 100, 300, 5


def step_seconds(update, tasks):
    """A step codes a task and updates the basis. The task's own fit is the same under every update, and is left out."""
    learner = load(f"ella[k=10,update={update}]")
    engine = learner.engine(learner.default, Problem("squared", FEATURES), (0,))
    engine.receive(np.arange(TASKS), engine.batch(tasks))
    start = time.process_time()
    for task in range(TASKS):
        engine.learn(task)
    return (time.process_time() - start) / TASKS


if __name__ == "__main__":
    tasks = synthetic(TASKS, FEATURES, ROWS).tasks
    with threadpool_limits(1):
        seconds = np.min([[step_seconds(update, tasks) for update in UPDATES] for _ in range(TRIES)], axis=0)
    for update, own in zip(UPDATES, seconds, strict=True):
        print(f"{update:12} {1000 * own:6.2f} ms a step, {seconds[0] / own:4.1f} times as fast as full")
