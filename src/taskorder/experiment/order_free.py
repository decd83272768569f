"""The reference lines under retention: the learners that are the same after any order, fitted once on all tasks."""

from collections.abc import Sequence

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key
from taskorder.core.tasks import Task
from taskorder.data.splits import Parts
from taskorder.experiment.prepared_split import PreparedSplit
from taskorder.experiment.runs import Run, Simulated
from taskorder.learners.base.order_free import NearestMeanEngine, OrderFreeEngine, RandomRidgeEngine, RidgeEngine
from taskorder.numerics.evaluators import Evaluator, evaluator_of


def fitted(tasks: Sequence[Task], problem: Problem, key: Key) -> dict[str, OrderFreeEngine]:
    """Return each line once it has learned all tasks, from the simplest. A regression has no nearest mean."""
    lines: dict[str, OrderFreeEngine] = {}
    if problem.loss == "logistic":
        lines["nearest_mean"] = NearestMeanEngine(problem, key)
    lines["joint_ridge"] = RidgeEngine(problem, key)
    lines["random_ridge"] = RandomRidgeEngine(problem, key)
    for engine in lines.values():
        engine.receive(np.arange(len(tasks)), engine.batch(tasks))
        for task in range(len(tasks)):
            engine.learn(task)
    return lines


def scores_of(line: OrderFreeEngine, evaluator: Evaluator) -> Floats:
    """Return its score on each of the evaluator's tasks."""
    tasks = np.arange(len(evaluator.tasks))
    return line.present_scores(tasks, tasks, evaluator)


def scores(train: Sequence[Task], evaluator: Evaluator, problem: Problem, key: Key) -> dict[str, Floats]:
    """Return each line's test score on each task."""
    return {name: scores_of(line, evaluator) for name, line in fitted(train, problem, key).items()}


def runs(split: PreparedSplit, seed: int, number: int) -> list[Simulated]:
    """Return a run of one step for each line, on one of the benchmark's final splits."""
    found = []
    for line, by_task in scores(split.train, split.evaluator, split.problem, (seed, "final", number)).items():
        run = Run(np.arange(len(by_task)), by_task.mean(keepdims=True), served=by_task, chance=split.chance)
        found.append(Simulated({"line": line}, number, 0, run))
    return found


def of_parts(parts: Parts, names: Sequence[str], seed: int) -> dict[str, Floats]:
    """Within a budget: on the test rows of the tasks that are named, which are sorted by name."""
    train, test = ([task for task in own if task.name in names] for own in (parts.train, parts.test))
    evaluator = evaluator_of(parts.problem)(test, parts.unit)
    by_name = np.argsort([task.name for task in train])
    return {name: own[by_name] for name, own in scores(train, evaluator, parts.problem, (seed, "final", 0)).items()}
