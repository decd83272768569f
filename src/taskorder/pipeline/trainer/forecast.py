"""What a trainer's plan still has to do, worked out before any job."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from taskorder.core.strategies import MERGING, ORDERED, Strategy
from taskorder.learners.base.prefix_tree import trainings_for
from taskorder.pipeline.trainer.command import placeholders
from taskorder.pipeline.trainer.naming import NamedState
from taskorder.pipeline.trainer.pending import PendingRound, pending_of, start_steps
from taskorder.pipeline.trainer.plan import TrainerPlan
from taskorder.pipeline.trainer.round_file import Step
from taskorder.pipeline.trainer.score_calls import score_calls
from taskorder.pipeline.trainer.user_trainer import UserTrainer

if TYPE_CHECKING:
    from taskorder.experiment.budget.study import Round, Study

MERGES_OF_A_SEED = 3
"""At most: the merged model, and the averages of an order with replay and of one without."""


@dataclass
class Forecast:
    """The work that is left."""

    budget: int
    whose: str = ""
    """The trainer's name, if there are several."""
    shares: Mapping[Strategy, int] = field(default_factory=dict)
    """Each strategy's part of the budget."""
    trainings: int = 0
    scorings: int = 0
    """The calls of the score command."""
    jobs: int = 0
    reused: int = 0
    """The trainings of the budget that are on disk already."""
    repeated: int = 0
    """Of the trainings, those that have scores but no checkpoint."""
    checkpoints: int = 0
    """The most that exist at once."""
    is_exact: bool = True
    """Otherwise the counts are upper bounds."""
    stand_ins: list["Forecast"] = field(default_factory=list)

    @property
    def all_jobs(self) -> int:
        return self.jobs + sum(each.jobs for each in self.stand_ins)

    @property
    def lines(self) -> list[str]:
        lines = [f"{self.whose}: {self._total}" if self.whose else self._total]
        if len(self.shares) > 1:
            line = f"Trainings by strategy: {', '.join(f'{name} {share:,}' for name, share in self.shares.items())}."
            if self.shares.keys() >= set(ORDERED):
                line += " Sequence and replay swap these numbers if replay does better in a first trial."
            lines.append(line)
        return lines

    @property
    def _total(self) -> str:
        at_most = "" if self.is_exact else "at most "
        reused = f", with {self.reused:,} reused" if self.reused else ""
        sentences = [
            f"This takes {at_most}{self.trainings:,} trainings and {self.scorings:,} scorings.",
            f"The budget is {self.budget:,}{reused}.",
        ]
        if self.repeated:
            sentences.append(
                f"Since their checkpoints are gone, {self.repeated:,} of the trainings repeat earlier ones."
            )
        if trainings := sum(each.trainings for each in self.stand_ins):
            scorings = sum(each.scorings for each in self.stand_ins)
            sentences.append(
                f"Before those, the proxy model gets at most {trainings:,} trainings and {scorings:,} scorings."
            )
        if self.trainings:
            checkpoints = max(each.checkpoints for each in (self, *self.stand_ins))
            sentences.append(f"At most {checkpoints:,} checkpoints will exist at once.")
        return " ".join(sentences)


def forecasts_of(plan: TrainerPlan, at_once: float = math.inf) -> list[Forecast]:
    """Return each trainer's, when so many jobs may run `at_once`. From where new scores are needed, it is a bound."""
    return [_Forecaster(trainer, at_once).run() for trainer in plan.trainers]


class _Forecaster:
    """Goes through a study with guessed scores, and adds up its pending rounds."""

    def __init__(self, trainer: UserTrainer, at_once: float) -> None:
        self.trainer = trainer
        self.at_once = at_once
        self.study: Study[NamedState] = trainer.study(guesses=True)
        self.score_takes = placeholders(trainer.spec.score)
        self.forecast = Forecast(
            self.study.budget,
            whose=trainer.name if trainer.setting.has_several_trainers else "",
            shares=self.study.strategies.shares_of(self.study.budget),
            stand_ins=[_Forecaster(each, at_once).run() for each in trainer.stand_ins_of(self.study)],
        )

    def run(self) -> Forecast:
        if any(each.jobs for each in self.forecast.stand_ins):  # not even the first round is known
            self._add_unknown(self.study.most_trainings)
        else:
            self._add_rounds()
        self._add_jobs(list(start_steps(self.trainer).values()))
        self.forecast.checkpoints += len(self.trainer.trainings.checkpoints.temporary_states())
        return self.forecast

    def _add_rounds(self) -> None:
        study = self.study
        is_winner_known = True
        for number, (round_, pending) in enumerate(pending_of(self.trainer, study)):
            trainings = self._add_round(round_, pending, is_winner_known, is_first=number == 0)
            if round_.seed != study.first_seed:
                continue
            is_winner_known = False
            if study.may_search_on:
                later = study.most_trainings - study.trainings + self._to_restore(round_, pending)
                self._add_unknown(min(later, study.budget - trainings))
                break
        self.forecast.reused += study.trainings

    def _add_round(self, round_: "Round[NamedState]", pending: PendingRound, is_known: bool, is_first: bool) -> int:
        """Add a round's jobs, and return its trainings. `is_known` says whether the winner is."""
        forecast = self.forecast
        steps = list(pending.file.steps.values())
        paths = len(round_.paths)
        trainings = sum(step.price for step in steps)
        checkpoints = sum(step.trains for step in steps)
        forecast.reused -= trainings
        forecast.repeated += sum(step.price for step in steps if not step.to_score)
        if round_.depends_on_winner and not is_known:  # so its orders may share nothing
            forecast.is_exact = False
            trainings = paths * self.study.size
            checkpoints = trainings
            forecast.jobs += trainings
            forecast.scorings += paths * sum(self._calls(step + 1) for step in range(self.study.size))
        else:
            self._add_jobs(steps)
        forecast.trainings += trainings
        earlier_winner = 0 if is_first else 1
        in_use = checkpoints if self.study.strategies.are_several else self._in_use(checkpoints, paths)
        forecast.checkpoints = max(forecast.checkpoints, in_use + earlier_winner)
        return trainings

    def _add_jobs(self, steps: list[Step]) -> None:
        self.forecast.jobs += len(steps)
        self.forecast.scorings += sum(len(score_calls(step.to_score, self.score_takes)) for step in steps)

    def _add_unknown(self, trainings: int) -> None:
        """Add trainings of orders that are not yet known, and the merges that may follow them."""
        forecast = self.forecast
        study = self.study
        merges = 0
        if any(strategy in study.strategies for strategy in MERGING):
            merges = MERGES_OF_A_SEED + study.shares.confirming // study.size
        splits = 2 if study.is_tested and "splits" not in self.score_takes else 1
        forecast.is_exact = False
        forecast.trainings += trainings
        forecast.jobs += trainings + merges
        forecast.scorings += (trainings + merges) * splits * self._calls(study.size)
        held = study.most_held
        with_the_leader = held.prefixes + 1
        checkpoints = with_the_leader + self._in_use(forecast.trainings, held.orders)
        if Strategy.AVERAGED in study.strategies:  # each keeps those that lead to it
            checkpoints *= study.size
        if study.strategies.are_several:  # those of the opening round stay until the search has begun
            checkpoints += study.strategies.reserved + study.size + merges
        forecast.checkpoints = min(forecast.jobs, checkpoints)

    def _to_restore(self, round_: "Round[NamedState]", pending: PendingRound) -> int:
        """Return the trainings of prefixes that later rounds may go on from, but whose checkpoints are gone."""
        checkpoints = self.trainer.trainings.checkpoints
        unplanned = [state for state in round_.tree.kept.values() if state.name not in pending.file.steps]
        return trainings_for(state.steps for state in unplanned if not checkpoints.find(state.name))

    def _calls(self, tasks: int) -> int:
        """Return the calls of the score command for one split, after so many tasks."""
        return 1 if "tasks" in self.score_takes else tasks + len(self.study.space.only_scored)

    def _in_use(self, trainings: int, orders: int) -> int:
        """Return the most checkpoints that a round's jobs hold.

        An order holds one, and a running job one more. Deep jobs go first, so no depth has more than there are jobs.
        """
        by_orders = orders + min(self.at_once, orders)
        by_jobs = self.at_once * self.study.size + 1
        return int(min(trainings, by_orders, by_jobs))
