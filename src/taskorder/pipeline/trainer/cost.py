"""What a trainer's plan still has to do, worked out before any job."""

import math
from dataclasses import dataclass

from taskorder.pipeline.trainer.plan import TrainerPlan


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

    def __str__(self) -> str:
        most = "at most " * (not self.exact)
        words = [f"This takes {most}{self.trainings:,} trainings and {self.scorings:,} scorings."]
        words.append(f"The budget is {self.budget:,}" + f", with {self.reused:,} reused" * bool(self.reused) + ".")
        if self.again:
            words.append(f"Since their checkpoints are gone, {self.again:,} of the trainings repeat earlier ones.")
        if self.trainings:
            words.append(f"At most {self.checkpoints:,} checkpoints will exist at once.")
        return " ".join(words)


def cost_of(plan: TrainerPlan, at_once: float = math.inf) -> Cost:
    """`at_once` is how many jobs may run side by side."""
    study, tasks, by_task = plan.study(guess=True), len(plan.tasks), not plan.spec.takes("score", "tasks")
    cost = Cost(study.budget)
    for number, (round_, work) in enumerate(plan.rounds(study)):
        steps, orders = work["steps"].values(), len(round_.orders)
        new, jobs = sum(step["trained"] for step in steps), len(steps)
        calls = sum(len(step["score"]) * (len(step["order"]) if by_task else 1) for step in steps)
        cost.reused -= new
        cost.again += sum(not step["score"] for step in steps)
        if number and round_.after_winner:  # which is not known yet, so its orders may share nothing
            cost.exact, new, jobs = False, orders * tasks, orders * tasks
            calls = new * (tasks + 1) // 2 if by_task else new
        cost.trainings, cost.scorings, cost.jobs = cost.trainings + new, cost.scorings + calls, cost.jobs + jobs
        # An order holds one checkpoint, and a job one more. Deep jobs go first, so no level has more than run.
        held = int(min(new, orders + min(at_once, orders), at_once * tasks + 1))
        cost.checkpoints = max(cost.checkpoints, held + bool(number))
    cost.reused += study.trainings
    cost.checkpoints += len(plan.trainings.checkpoints())
    return cost
