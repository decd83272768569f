"""The small benchmark behind the advice. It makes the workflow's first runs, in this process."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from taskorder.advice.request import Request
from taskorder.analysis.evidence import CHANCE, Evidence, beside, over_repeats
from taskorder.analysis.intervals import FEWEST_FOR_A_VERDICT
from taskorder.analysis.judge import judge
from taskorder.analysis.standings import CENTRED
from taskorder.analysis.verdicts import Reason, Verdicts
from taskorder.core.arrays import Floats, early_mean
from taskorder.core.errors import TaskOrderError
from taskorder.core.params import Params
from taskorder.core.seeds import Key
from taskorder.core.tasks import TaskSet, is_uneven
from taskorder.data.catalog import Shape
from taskorder.data.sample import sample
from taskorder.experiment import order_free
from taskorder.experiment.prepared_split import PreparedSplit, Preparer
from taskorder.experiment.references import Lines
from taskorder.experiment.runs import Run
from taskorder.experiment.scenario import CHECKED, RANDOM_TRAININGS, Scenario
from taskorder.experiment.simulate import simulate
from taskorder.experiment.tuning import AT_RANDOM
from taskorder.learners.base.learner import Learner
from taskorder.numerics.metrics import metric_of
from taskorder.orderers import RANDOM
from taskorder.orderers.base import Orderer

SPLITS = FEWEST_FOR_A_VERDICT
FIRST_LOOK, SECOND_LOOK, LAST_LOOK = (0.5, 3), (10.0, CHECKED), (60.0, CHECKED)
"""The estimated seconds, and the most repeats."""
RANDOM_ORDERS = 3  # of one pool in each split, for the spread under transfer


class _Model(NamedTuple):
    """A learner or a reference line, tuned."""

    learner: Learner
    params: Params
    scenario: Scenario


class Study:
    """It starts with few repeats of each split, and can be asked for more. Under retention there is one."""

    def __init__(
        self, request: Request, learner: Learner, orderer: Orderer, rivals: Sequence[Learner], goal: str | None
    ) -> None:
        self.request, self.orderer, self.goal, self.retention = request, orderer, goal, request.problem.retention
        if goal is not None and goal not in request.tested.names:
            raise TaskOrderError(f"Task '{goal}' has no rows before the cut in time.")
        tasks = request.sample if goal is None else sample(request.tested, request.seed, keep=goal)
        if len(tasks) - len(tasks.first) < 3 and not self.retention:
            raise TaskOrderError("That takes 3 tasks: two to order, and one to test on.")
        self.tasks = tasks._holding(tasks)
        self.tasks.dealt &= orderer.moves_classes  # otherwise the advice is about the tasks as they are dealt now
        self.own, *others = (_Model(each, request.params(each), request.scenario(each)) for each in (learner, *rivals))
        self.others = {model.learner.name: model for model in others} | ({} if self.retention else _lines(request))
        self.repeats = 0
        self.runs: dict[tuple[str, str], dict[int, list[Run]]] = defaultdict(lambda: defaultdict(list))
        """By what they are for and of whom, and then by split."""
        self.order_free: list[Future[dict[str, Floats]]] = []
        self._beside = ThreadPoolExecutor(1)  # their work is a few large calls of LAPACK, which another core can do

    def verdicts(self) -> Verdicts:
        """It looks again unless the verdict is plain, and once more at a lead that has yet to show that it lasts."""
        self.extend(*FIRST_LOOK)
        if (found := judge(self.evidence)).reason in (Reason.GAIN, Reason.LOSS, Reason.CHANCE, Reason.BOUNDED):
            return found
        self.extend(*SECOND_LOOK)
        if (found := judge(self.evidence)).reason == Reason.NOISE and (found.gain_low or 0) > 0:
            self.extend(*LAST_LOOK)
            return judge(self.evidence)
        return found

    def extend(self, seconds: float, most: int) -> None:
        """To as many repeats as the learner's own estimate fits into that time: at least one, and at most `most`."""
        wanted = 1 if self.retention else int(np.clip(seconds / (SPLITS * self._seconds_of_a_repeat()), 1, most))
        if not (new := range(self.repeats, wanted)):
            return
        for split in self.request.listener.track("Benchmarking", range(SPLITS), SPLITS):
            run = functools.partial(self._run, split, prepare := functools.cache(self._stage))
            for repeat in new:  # those of one pool follow each other, and share its scaling
                for name, orderer in {RANDOM: AT_RANDOM, self.orderer.name: self.orderer}.items():
                    run(("orderer", name), self.own, orderer, "final", [repeat])
                for name, model in self.others.items():
                    run(("model", name), model, AT_RANDOM, "final", [repeat], last_only=True)
                if not repeat:
                    several = ("landscape", [0]) if self.retention else ("spread", range(RANDOM_ORDERS))
                    run(("spread", RANDOM), self.own, AT_RANDOM, *several)
            if self.retention:
                key, scenario = (self.request.seed, "final", split), self.own.scenario
                rows = prepare(self.tasks, key, replace(scenario, scale=self.request.scales(takes_raw_data=False)))
                self.order_free.append(
                    self._beside.submit(order_free.scores, rows.train, rows.metric, rows.problem, key)
                )
        self.repeats = wanted

    @property
    def orders(self) -> list[Sequence[str]]:
        """Under retention, the orderer's in each split."""
        return [runs[0].names or () for runs in self.runs["orderer", self.orderer.name].values()]

    @property
    def evidence(self) -> Evidence:
        name, random = self.own.learner.name, ("orderer", RANDOM)
        ranked = [RANDOM, *[self.orderer.name] * (self.orderer.traits.role == "ranked")]
        curves = {each: self._all(("orderer", each), "curve").mean(axis=1) for each in ranked}
        spread = self._all(("spread", RANDOM), "curve")
        if self.retention:  # a single random order would be noisy
            spread, curves = spread[..., -1:], {each: own[:, -1:] for each, own in curves.items()}
            curves[RANDOM] = spread.mean(axis=1)
        keys = {name: random} | {other: ("model", other) for other in self.others}
        served = {model: over_repeats(self._all(key, "served")) for model, key in keys.items()}
        lines = [split.result() for split in self.order_free]
        return Evidence(
            dataset=self.request.dataset,
            learner=name,
            protocol=self.request.protocol,
            metric=metric_of(self.request.problem).name,
            curves=curves,
            other_rows={each: over_repeats(self._all(("orderer", each), "other_rows")) for each in ranked},
            served=served | {CHANCE: beside(served[name], self._all(random, "chance")[:, 0])},
            scores={
                model: float(self._all(key, "curve")[..., -1].mean())
                for model, key in keys.items()
                if model != CENTRED and not self.retention
            },
            random_orders=early_mean(spread),
            matrices=self._all(random, "matrix") if self.retention else None,
            order_free={name: np.array([own[name].mean() for own in lines]) for name in next(iter(lines), ())},
            rivals=[own[:, -1] for own in curves.values()],
            reversed=[each for each in ranked[1:] if self.orderer.is_reversed],
            dealt=self.tasks.dealt,
            uneven=is_uneven(self.tasks),
            timed=self.tasks[0]._times is not None,
        )

    def _all(self, key: tuple[str, str], field: str) -> Floats:
        return np.array([[getattr(run, field) for run in runs] for runs in self.runs[key].values()], dtype=float)

    def _run(
        self,
        split: int,
        prepare: Preparer,
        key: tuple[str, str],
        model: _Model,
        orderer: Orderer,
        purpose: str,
        repeats: Sequence[int],
        last_only: bool = False,
    ) -> None:
        scenario = replace(model.scenario, targeted=self.goal is not None)
        block = self.request.seed, purpose, [split], repeats, last_only, RANDOM_TRAININGS, prepare
        runs = simulate(self.tasks, model.learner, orderer, scenario, [model.params], *block)
        self.runs[key][split] += [run for *_, run in runs]

    def _stage(self, tasks: TaskSet, key: Key, scenario: Scenario) -> PreparedSplit:
        split = PreparedSplit.of(tasks, key, scenario)
        split.goal = None if self.goal is None else tasks.names.index(self.goal)
        return split

    def _seconds_of_a_repeat(self) -> float:
        tasks, half, rows = self.tasks, len(self.tasks) / 2, sum(map(len, self.tasks))
        costs = self.own.learner.costs(self.own.params, Shape(len(tasks), tasks._width, rows))
        seconds = half * (4 * (costs.step + half * costs.score) + half / 2 * (costs.trial + half * costs.loss))
        return seconds if tasks.loss == "squared" else 4 * seconds + 1e-5 * rows  # each fit is a search over the rows


def _lines(request: Request) -> dict[str, _Model]:
    lines, scenario = Lines(), Scenario(heads=request.heads)
    param_grid = lines.chosen(request.tuner(scenario), sorted({request.scales(raw) for raw in (False, True)}))
    return {params["line"]: _Model(lines, params, replace(scenario, scale=params["scale"])) for params in param_grid}
