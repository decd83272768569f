"""Curricula over examples: one small network, trained for a fixed number of updates."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier

from taskorder.core.arrays import Floats, Ints, location_and_scale
from taskorder.core.names import parse
from taskorder.core.seeds import Key, stream
from taskorder.curriculum import STAGED
from taskorder.curriculum.schedules import CurriculumSampler
from taskorder.curriculum.scorers import PREDEFINED
from taskorder.curriculum.weights import ranks

TRAIN, TEACHER = 0.4, 0.1  # shares of each class; the other half is for testing
TURN = 10  # updates between two looks at the model, where the curriculum depends on it
LONG_TURN = 500  # and where it does not: the checks in one call of partial_fit cost as much as ten updates
LEARNING_RATE = 0.01

Rows = tuple[Floats, Ints]


@dataclass(frozen=True)
class Training:
    updates: int
    batch_size: int
    hidden: int


class Examples:
    """One seed's rows. A share `noise` of the training and teacher labels moves to another class."""

    def __init__(self, X: Floats, y: Ints, noise: float, training: Training, key: Key) -> None:
        rng = stream(*key, "rows")
        self.training, self.key, self.classes = training, key, np.unique(y)
        place = ranks(rng.random(len(y)), y)
        train, test = place < TRAIN, place >= TRAIN + TEACHER
        centre, scale = location_and_scale(X[train])
        X, count = (X - centre) / scale, len(self.classes)
        noisy = (y + (rng.random(len(y)) < noise) * rng.integers(1, count, len(y))) % count
        self.train: Rows = X[train], noisy[train]
        self.aside: Rows = X[~train & ~test], noisy[~train & ~test]
        self.test: Rows = X[test], y[test]

    def seed(self, *name: int | str) -> int:
        return int(stream(*self.key, *name).integers(2**31))

    def network(self, *name: int | str) -> Any:
        """It takes the rows of each call in the order given, a mini-batch at a time."""
        options = {"batch_size": self.training.batch_size, "learning_rate_init": LEARNING_RATE, "shuffle": False}
        return MLPClassifier((self.training.hidden,), random_state=self.seed(*name), **options)

    def sampler(
        self, rows: Rows, difficulty: Floats, pacing: str, name: str, weighting: str = "hard"
    ) -> CurriculumSampler:
        options: dict[str, Any] = {"steps": self.training.updates, "batch_size": self.training.batch_size}
        return CurriculumSampler(
            *rows, scorer=difficulty, pacing=pacing, weighting=weighting, seed=self.seed(name), **options
        )

    def turns(self, model: Any, rows: Rows, sampler: CurriculumSampler, length: int = LONG_TURN) -> Iterator[None]:
        """Train, and pause after each turn."""
        batches = iter(sampler)
        while turn := list(islice(batches, length)):
            picked = np.concatenate(turn)
            model.partial_fit(rows[0][picked], rows[1][picked], classes=self.classes)
            yield

    def plain(self, rows: Rows, name: str) -> Any:
        """A model trained with no curriculum."""
        model = self.network(name)
        list(self.turns(model, rows, self.sampler(rows, np.zeros(len(rows[1])), "linear[start=1]", name)))
        return model

    def losses(self, model: Any) -> Floats:
        X, y = self.train
        return -np.log(np.maximum(model.predict_proba(X)[np.arange(len(y)), y], 1e-300))

    def difficulty(self, scorer: str) -> Floats:
        """Self-paced scores start at random, since there is no model yet."""
        if scorer in PREDEFINED:
            return PREDEFINED[scorer](*self.train, True)  # type: ignore[arg-type]
        if scorer in ("teacher", "self_taught"):
            return self.losses(self.plain(self.aside if scorer == "teacher" else self.train, scorer))
        return stream(*self.key, "scores").random(len(self.train[1]))

    def student(self, difficulty: Floats, scorer: str, pacing: str, sign: int) -> Any:
        """Every student of a seed starts from the same weights. With `sign` -1, the hardest come first."""
        (name, parameters), model = parse(scorer), self.network("student")
        sampler = self.sampler(self.train, sign * difficulty, pacing, "student", parameters.get("weighting", "hard"))
        length = TURN if name == "self_paced" or pacing in STAGED else LONG_TURN
        for _ in self.turns(model, self.train, sampler, length):
            if name == "self_paced":
                sampler.rescore(sign * self.losses(model))
            if pacing in STAGED:
                sampler.report(model.loss_)
        return model

    def score(self, model: Any) -> float:
        """AUC for two classes, and otherwise accuracy."""
        X, y = self.test
        return float(roc_auc_score(y, model.predict_proba(X)[:, 1]) if len(self.classes) == 2 else model.score(X, y))


def arms(examples: Examples, scorer: str, pacing: str) -> dict[str, float]:
    """Test scores, easiest first and hardest first. The controls "none" and "random" have one arm."""
    if scorer == "none":
        return {"easiest": examples.score(examples.plain(examples.train, "student"))}
    difficulty = examples.difficulty(parse(scorer)[0])
    signs = {"easiest": 1} if scorer == "random" else {"easiest": 1, "hardest": -1}
    return {first: examples.score(examples.student(difficulty, scorer, pacing, sign)) for first, sign in signs.items()}
