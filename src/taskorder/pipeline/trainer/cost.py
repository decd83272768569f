"""What a trainer's plan still has to do, worked out before any job."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from taskorder.learners.base.prefix_tree import PrefixTree
from taskorder.pipeline.trainer.plan import State, TrainerPlan
from taskorder.pipeline.trainer.work import work_of

if TYPE_CHECKING:
    from taskorder.experiment.budget.study import Study


@dataclass
class Cost:
    budget: int
    trainings: int = 0
    scorings: int = 0
    jobs: int = 0
    reused: int = 0
    again: int = 0
    """Of the trainings, those that have scores but no checkpoint."""
    checkpoints: int = 0
    exact: bool = True
    stand_ins: list["Cost"] = field(default_factory=list)

    def __str__(self) -> str:
        most = "at most " * (not self.exact)
        words = [f"This takes {most}{self.trainings:,} trainings and {self.scorings:,} scorings."]
        words.append(f"The budget is {self.budget:,}" + f", with {self.reused:,} reused" * bool(self.reused) + ".")
        if self.again:
            words.append(f"Since their checkpoints are gone, {self.again:,} of the trainings repeat earlier ones.")
        if screening := sum(each.trainings for each in self.stand_ins):
            scorings = sum(each.scorings for each in self.stand_ins)
            words.append(f"Before those, the stand-in gets at most {screening:,} trainings and {scorings:,} scorings.")
        if self.trainings:
            held = max(each.checkpoints for each in (self, *self.stand_ins))
            words.append(f"At most {held:,} checkpoints will exist at once.")
        return " ".join(words)


def cost_of(plan: TrainerPlan, at_once: float = math.inf) -> Cost:
    """`at_once` is how many jobs may run side by side. Once a search has to see new scores, the rest is a bound."""
    study, present = plan.study(guess=True), plan.trainings.checkpoints.temporary_states()
    cost = Cost(study.budget, stand_ins=[cost_of(each, at_once) for each in plan.screens_for(study)])
    tasks, by_task = study.size, not plan.spec.takes("score", "tasks")
    if any(each.jobs for each in cost.stand_ins):
        return _bounded(cost, study, study.most_trainings, by_task, at_once, len(present))
    for number, (_, round_, work) in enumerate(work_of(plan, study)):
        steps, orders = work["steps"].values(), len(round_.orders)
        new, jobs = sum(step["trained"] for step in steps), len(steps)
        calls = sum(len(step["score"]) * (len(step["order"]) if by_task else 1) for step in steps)
        cost.reused -= new
        cost.again += sum(not step["score"] for step in steps)
        if number and round_.after_winner:  # which is not known yet, so its orders may share nothing
            cost.exact, new, jobs = False, orders * tasks, orders * tasks
            calls = new * (tasks + 1) // 2 if by_task else new
        cost.trainings, cost.scorings, cost.jobs = cost.trainings + new, cost.scorings + calls, cost.jobs + jobs
        cost.checkpoints = max(cost.checkpoints, _held(new, orders, tasks, at_once) + bool(number))
        if round_.seed == study.seed and _goes_on(study):
            kept = {order: state.name for order, state in round_.tree.kept.items() if order}
            find = plan.trainings.checkpoints.find
            gone = [order for order, name in kept.items() if name not in work["steps"] and not find(name)]
            cost.reused += study.trainings
            later = study.most_trainings - study.trainings + PrefixTree(round_.tree.trainer).cost(gone)
            return _bounded(cost, study, min(later, cost.budget - new), by_task, at_once, len(present))
    cost.reused += study.trainings
    cost.checkpoints += len(present)
    return cost


def _goes_on(study: "Study[State]") -> bool:
    """Whether later rounds depend on this one's scores."""
    in_rounds = [search for search in study.searches.values() if search.budget]
    return any(search.left > 1 or study.first.left >= study.size for search in in_rounds)


def _held(trainings: int, orders: int, tasks: int, at_once: float) -> int:
    """An order holds one checkpoint, and a job one more. Deep jobs go first, so no level has more than run."""
    return int(min(trainings, orders + min(at_once, orders), at_once * tasks + 1))


def _bounded(cost: Cost, study: "Study[State]", later: int, by_task: bool, at_once: float, present: int) -> Cost:
    """With `later` trainings of orders that are not yet known."""
    from taskorder.orderers.search.guided import most_held

    cost.exact, cost.trainings, cost.jobs = False, cost.trainings + later, cost.jobs + later
    cost.scorings += later * (1 + study.is_tested) * (study.size if by_task else 1)
    budgets = [search.budget for search in study.searches.values() if search.budget]
    free = study.size - len(study.space.first)
    kept, orders = (sum(most_held(free, budget)[part] for budget in budgets) for part in (0, 1))
    spare = study.most_trainings - sum(budgets)  # for other orders, whose starts a search may keep too
    kept += most_held(free, spare + 2)[0] * bool(budgets) + bool(study.space.first)
    held = _held(cost.trainings, orders + spare, study.size, at_once)
    cost.checkpoints = min(cost.trainings, kept + 1 + held) + present
    return cost
