"""A study within a budget for a learner whose models are held in memory, such as a user's class."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from taskorder.core.errors import TaskOrderError
from taskorder.core.params import Params
from taskorder.core.problem import Problem
from taskorder.data.regrouping import Regrouping
from taskorder.data.splits import Parts
from taskorder.experiment.budget.study import Study
from taskorder.learners.base.engine import Engine
from taskorder.learners.base.learner import Learner
from taskorder.learners.base.prefix_tree import Order, PrefixTree
from taskorder.learners.base.trainer import EngineTrainer, RegroupedTrainer, Trainer
from taskorder.learners.check import SHARED
from taskorder.learners.user.spec import engine_of
from taskorder.numerics.metrics import metric_of


def trainer_of(learner: Learner, params: Params, parts: Parts, groups: Regrouping | None, seed: int) -> Trainer[Any]:
    """A model's `random_state` is the seed itself, as a command's {seed} is."""
    problem, unit = groups.problem if groups else parts.problem, parts.scaling.unit if parts.scaling else 1.0
    engine, metric = start(learner, params, problem, seed), functools.partial(metric_of(problem), unit=unit)
    if groups:
        return RegroupedTrainer(engine, groups, metric)
    tasks = np.arange(len(parts.train))
    engine.receive(tasks, engine.batch(parts.train))
    return EngineTrainer(engine, tasks, validation=metric(parts.validation), test=metric(parts.test))


def start(learner: Learner, params: Params, problem: Problem, seed: int) -> Engine:
    return engine_of(learner.name, learner.model(params, problem, seed), problem, (seed, "basis"), seed)


def retained(trainer: Trainer[Any], order: Order, after_each: Callable[[], object]) -> float:
    """The mean validation score, once the tasks are learned in this order."""
    for _, state in PrefixTree(trainer).train([order]):
        last = state
        after_each()
    return float(np.nan_to_num(trainer.score(last, "validation", order).mean(), nan=-np.inf))


def train(study: Study[Any], learner: str, after_each: Callable[[], object]) -> Engine:
    """Carry the study out, and give the winner's model."""
    winner, unchanged = None, None
    for round_ in study.rounds():
        for prefix, state in round_.train():
            study.record(round_, prefix, state)
            if round_.seed == study.seed and len(prefix) == study.size and prefix == study.winner:
                winner = state
            if unchanged is None:
                unchanged = _watch(round_.tree.trainer, state, range(study.size) if not study.space.groups else prefix)
            elif study.trainings == 2 and not unchanged():
                raise TaskOrderError(f"Learner '{learner}' {SHARED}")
            after_each()
    return cast(Engine, winner)


def _watch(trainer: Trainer[Any], state: Any, tasks: Sequence[int]) -> Callable[[], bool]:
    """Whether a state still scores as now, if its scores repeat at all. It finds copies that are none, at no cost."""
    first = trainer.score(state, "test", tasks)

    def same() -> bool:
        return np.allclose(first, trainer.score(state, "test", tasks), equal_nan=True)

    return same if same() else lambda: True
