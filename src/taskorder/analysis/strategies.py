"""The best model of each strategy in a study, as the study's account holds them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from taskorder.core.objective import Objective
from taskorder.core.strategies import OldRows

Scores = Mapping[str, float]
"""By the name of the task."""


class StrategyRuns(NamedTuple):
    """One way to train, under the first seed and perhaps under further ones."""

    name: str
    """The strategy, with "replay+" before one that finishes an order with replay."""
    strategy: str
    old_rows: OldRows
    order: list[str]
    trainings: int
    is_best_order: bool
    """Whether it is the winner among the orders, against which the others are measured."""
    validation: Scores
    tests: dict[int, Scores]
    """By seed, from the first."""

    @property
    def test(self) -> Scores:
        """Under the first seed."""
        return next(iter(self.tests.values()))

    def measured(self, objective: Objective) -> tuple[float, int]:
        """Return its mean objective on the test rows and the number of runs. Further seeds count, if there are any."""
        tests = list(self.tests.values())
        values = list(map(objective.value, tests[1:] or tests))
        return float(np.mean(values)), len(values)


def strategies_of(account: Mapping[str, Any]) -> list[StrategyRuns]:
    """Return a study's strategies, from the best on the validation rows. Those that diverged at once are left out."""
    return [
        StrategyRuns(
            name=entry["name"],
            strategy=entry["strategy"],
            old_rows=OldRows(entry["old_rows"]),
            order=entry["order"],
            trainings=entry["trainings"],
            is_best_order=entry["name"] == account["winner"]["strategy"],
            validation=entry["validation"],
            tests={run["seed"]: run["scores"] for run in entry["test"]},
        )
        for entry in account.get("strategies", ())
        if entry["test"]
    ]


def winner_and_rival(ranked: list[StrategyRuns]) -> tuple[StrategyRuns, StrategyRuns]:
    """Return the best of several strategies, and what it is set against: the best order, or else the runner-up."""
    winner, *others = ranked
    return winner, next((each for each in others if each.is_best_order), others[0])
