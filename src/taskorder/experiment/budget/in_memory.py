"""A study within a budget for a learner whose models are held in memory, such as a user's class."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from taskorder.core.errors import TaskOrderError
from taskorder.core.params import Params
from taskorder.data.splits import Parts
from taskorder.experiment.budget.proposals import proposal
from taskorder.experiment.budget.study import Study
from taskorder.learners.base.engine import Engine
from taskorder.learners.base.learner import Learner
from taskorder.learners.base.trainer import EngineTrainer, Trainer
from taskorder.learners.check import SHARED
from taskorder.learners.user.spec import engine_of
from taskorder.numerics.metrics import metric_of
from taskorder.orderers.base import Orderer


def study_of(
    learner: Learner, params: Params, parts: Parts, orderers: Sequence[Orderer], budget: int, seed: int, seeds: int
) -> Study[Any]:
    """A model's `random_state` is the seed itself, as a command's {seed} is."""
    problem, tasks, unit = parts.problem, np.arange(len(parts.train)), parts.scaling.unit if parts.scaling else 1.0
    metrics = {name: metric_of(problem)(getattr(parts, name), unit) for name in ("validation", "test")}

    def trainer(seed: int) -> EngineTrainer:
        engine = engine_of(learner.name, learner.model(params, problem, seed), problem, (seed, "basis"), seed)
        engine.receive(tasks, engine.batch(parts.train))
        return EngineTrainer(engine, tasks, **metrics)

    proposals = {each.name: proposal(each, parts.train, problem, seed) for each in orderers}
    return Study([task.name for task in parts.train], proposals, trainer, budget, seed, seeds)


def train(study: Study[Any], learner: str, after_each: Callable[[], object]) -> Engine:
    """Carry the study out, and give the winner's model."""
    winner, unchanged = None, None
    for round_ in study.rounds():
        for prefix, state in round_.tree.train(round_.orders):
            study.record(round_, prefix, state)
            if round_.seed == study.seed and len(prefix) == len(study.names) and prefix == study.winner:
                winner = state
            if unchanged is None:
                unchanged = _watch(round_.tree.trainer, state)
            elif study.trainings == 2 and not unchanged():
                raise TaskOrderError(f"Learner '{learner}' {SHARED}")
            after_each()
    return cast(Engine, winner)


def _watch(trainer: Trainer[Any], state: Any) -> Callable[[], bool]:
    """Whether a state still scores as now, if its scores repeat at all. It finds copies that are none, at no cost."""
    first = trainer.score(state, "test")

    def same() -> bool:
        return np.allclose(first, trainer.score(state, "test"), equal_nan=True)

    return same if same() else lambda: True
