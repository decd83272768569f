"""One learner's few runs on one split, as tables: each run, each orderer's means, and how much luck is in them."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from taskorder.analysis import gains, luck
from taskorder.analysis.landscape import NumberedRuns
from taskorder.analysis.matrices import MEASURES
from taskorder.analysis.strategies import Scores, StrategyRuns, strategies_of
from taskorder.core.arrays import Floats
from taskorder.core.metrics import Metric
from taskorder.core.objective import Objective
from taskorder.orderers import RANDOM


class RunTable:
    """A run has its `order` by name, its `matrix`, its seed as `repeat`, and the `orderers` that it stands for.

    A run on which orders were chosen also has each task's final `validation` score, and any run may have those of
    tasks that are `only_scored`, both by name. `about` is the study's account of itself. For runs that a user brings,
    it has at most each task's number of `test_rows`. What a run retains is the value of the `objective`.
    """

    def __init__(
        self,
        found: Iterable[dict[str, Any]],
        about: Mapping[str, Any],
        metric: Metric,
        objective: Objective,
    ) -> None:
        self.about = about
        self.metric = metric
        self.objective = objective
        self.strategies = strategies_of(about)
        self.winner: str | None = about.get("winner", {}).get("orderer")
        """The orderer whose order won."""
        runs = pd.DataFrame([_measured(run, objective) for run in found])
        self.runs = runs.drop_duplicates(["order", "repeat", "retained"], ignore_index=True).assign(split=0)
        """A row for each run. One that is listed twice is no second seed."""
        self.finals = np.stack(list(self.runs.finals))
        """The final test scores over their divisors, (runs, tasks), with the tasks sorted by name."""
        weights = np.array(list(map(objective.weight, self.runs.tasks[0])))
        self.weights = weights / weights.mean()
        self.is_choosing = self.runs.validated.notna().to_numpy()
        """For each run, whether it is of the seed under which the orders were chosen."""
        orders = pd.factorize(self.runs.order)[0]
        self.numbered = NumberedRuns(self.runs.retained.to_numpy(), orders, pd.factorize(self.runs.repeat)[0])
        self.endings = len({order[-1] for order in self.runs.order})
        """How many different tasks come last."""

    @functools.cached_property
    def by_orderer(self) -> pd.DataFrame:
        """Each run once for each orderer that it stands for."""
        return self.runs.explode("orderers").dropna(subset="orderers").rename(columns={"orderers": "orderer"})

    @functools.cached_property
    def random_orders(self) -> Floats:
        """What each random order retains, as a mean over its seeds."""
        random = self.by_orderer[self.by_orderer.orderer == RANDOM]
        return random.groupby("order").retained.mean().to_numpy()

    @functools.cached_property
    def assumed_test_rows(self) -> int | None:
        """The test rows from which their luck is bounded, or None if validation scores can tell it."""
        return self._assumed_rows(list(self.runs.validation_finals[self.is_choosing]), self.finals[self.is_choosing])

    def _assumed_rows(self, validation: list[Floats], test: Floats) -> int | None:
        """Validation scores tell nothing if they equal the test scores, as from a command with one set of rows."""
        if len(validation) > 1 and (np.stack(validation) != test).any():
            return None
        return self.about.get("test_rows") or luck.SMALL_TEST_SET

    @functools.cached_property
    def rows_luck(self) -> luck.Variance:
        """That among the orders."""
        return self.rows_luck_among([])

    def rows_luck_among(self, strategies: Iterable[StrategyRuns]) -> luck.Variance:
        """Return the luck of the rows among the orders and the models of these strategies."""
        others = [each for each in strategies if not each.is_best_order]
        validation = list(self.runs.validation_finals[self.is_choosing])
        validation += [finals(each.validation, self.objective) for each in others]
        other_tests = [finals(each.test, self.objective) for each in others]
        test = np.vstack([self.finals[self.is_choosing], *other_tests])
        rows = self._assumed_rows(validation, test)
        if rows is None:
            weights = self.weights
            return luck.measured_rows_luck(weights * np.stack(validation), weights * test, self.endings + len(others))
        are_shares = not self.metric.lower_is_better and 0 <= self.finals.min() <= self.finals.max() <= 1
        return luck.bounded_rows_luck(self.finals, rows, are_shares, self.weights)

    @property
    def ranks_agree(self) -> bool:
        """Whether orders that validate better under the first seed also test better under the others.

        It is true of runs that have no validation scores.
        """
        if not self.is_choosing.any():
            return True
        validated = self.runs[self.is_choosing].groupby("order").validated.mean()
        later = self.runs[~self.is_choosing & self.runs.order.isin(list(validated.index))]
        leads = later.retained - later.groupby("repeat").retained.transform("mean")
        return bool((leads * later.order.map(validated.to_dict())).sum() > 0)

    @functools.cached_property
    def summaries(self) -> dict[str, pd.DataFrame]:
        """The frames summary and comparisons.

        A run that won is partly lucky, so an orderer is measured under the further seeds that also ran a random
        order. One that has no such run gets its plain means, and no gain. Nor does one whose order diverged.
        """
        runs = self.by_orderer
        by_orderer = runs.groupby("orderer", sort=False)
        plain = by_orderer[list(MEASURES)].mean().assign(repeats=by_orderer.size()).reset_index()
        further = runs[runs.validated.isna() & ~runs.orderer.isin(self._diverged_orderers)]
        random = further[further.orderer == RANDOM]
        if self.winner is None or random.empty:
            return {"summary": plain.assign(gain=np.nan, gain_low=np.nan, gain_high=np.nan)}
        paired = further[further.repeat.isin(random.repeat)]
        paired = paired.assign(split=paired.repeat, trainings=np.nan)
        by_seed = gains.by_split(paired[paired.orderer != RANDOM], paired[paired.orderer == RANDOM], every_order=False)
        random_orders = random.groupby("order").retained.mean().to_numpy()
        are_all = len(random_orders) == self.about["possible_orders"]
        frames = gains.summarise(by_seed, luck.margin_beyond_seeds(self.rows_luck, random_orders, are_all))
        measured = frames["summary"]
        measured["repeats"] = measured.orderer.map(by_seed.orderer.value_counts())
        summary = pd.concat([measured, plain[~plain.orderer.isin(measured.orderer)]], ignore_index=True)
        return frames | {"summary": summary}

    @property
    def _diverged_orderers(self) -> set[str]:
        return {name for run in self.about.get("diverged", ()) for name in run["orderers"]} - {RANDOM}


def finals(scores: Scores, objective: Objective) -> Floats:
    """Return the scores over their divisors, with the tasks sorted by name."""
    return np.array([scores[task] / objective.divisor(task) for task in sorted(scores)])


def _measured(run: dict[str, Any], objective: Objective) -> dict[str, Any]:
    """Return the run with its measures and final scores, all from scores that are divided by their divisors."""
    matrix = run["matrix"] / np.array(list(map(objective.divisor, run["order"])))
    measures: dict[str, Any] = {name: measure(matrix) for name, measure in MEASURES.items()}
    scores = dict(zip(run["order"], run["matrix"][-1], strict=True)) | run.get("only_scored", {})
    measures |= {"retained": objective.value(scores), "finals": finals(scores, objective), "tasks": sorted(scores)}
    if "validation" not in run:
        return run | measures | {"validated": np.nan, "validation_finals": None}
    validation = run["validation"]
    return (
        run | measures | {"validated": objective.value(validation), "validation_finals": finals(validation, objective)}
    )
