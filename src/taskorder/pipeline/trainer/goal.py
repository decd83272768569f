"""What a trainer's `tasks` say about the goal: how much each task counts, and which must come before it."""

import graphlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.objective import Objective


@dataclass(frozen=True)
class Goal:
    """Tasks go by name. A trainer that lists none has the default goal."""

    objective: Objective = field(default_factory=Objective)
    lower_is_better: bool = False
    """The direction of all tasks but those that the objective negates."""
    after: Mapping[str, Sequence[str]] = field(default_factory=dict)
    only_scored: Sequence[str] = ()
    """The tasks that count, but are never trained."""

    @classmethod
    def of(cls, tasks: Sequence[Mapping[str, Any]], lower_is_better: bool) -> "Goal":
        """Return the goal of a trainer's tasks, or refuse them. `lower_is_better` holds where a task is silent."""
        by_name = {task["name"]: task for task in sorted(tasks, key=lambda task: task["name"])}
        for name, count in Counter(task["name"] for task in tasks).items():
            if count > 1:
                raise TaskOrderError(f"The task '{name}' is listed {count} times. List it once.")
        lower = [name for name, task in by_name.items() if task.get("lower_is_better", lower_is_better)]
        are_all_lower = len(lower) == len(tasks) if tasks else lower_is_better
        objective = Objective(
            scales={name: task["scale"] for name, task in by_name.items() if "scale" in task},
            weights={name: task["weight"] for name, task in by_name.items() if task.get("weight", 1) != 1},
            negated=[] if are_all_lower else lower,
        )
        after = {name: task["after"] for name, task in by_name.items() if task.get("after")}
        only_scored = [name for name, task in by_name.items() if not task.get("train", True)]
        goal = cls(objective, are_all_lower, after, only_scored)
        if tasks:
            goal._check(by_name.keys())
        return goal

    def _check(self, names: Collection[str]) -> None:
        if not any(map(self.objective.weight, names)):
            raise TaskOrderError("Every task has the weight 0, so nothing counts. Give one a weight above 0.")
        if len(names) - len(self.only_scored) < 2:
            raise TaskOrderError("An order needs 2 tasks that are trained. Remove 'train: false' from some tasks.")
        for task, earlier in self.after.items():
            for name in (task, *earlier):
                if name not in names:
                    raise unknown(f"task in 'after' of '{task}',", name, names)
                if name in self.only_scored:
                    raise TaskOrderError(f"'{name}' is never trained, so it has no place in an order. Check 'after'.")
        try:
            graphlib.TopologicalSorter(self.after).prepare()
        except graphlib.CycleError as error:
            circle = " after ".join(reversed(error.args[1]))
            raise TaskOrderError(f"No order can have {circle}. Break this circle in 'after'.") from None

    def require_obeyed(self, prefix: Sequence[str], whose: str) -> None:
        """Refuse the start of an order that has a task too early. `whose` says who asks for that start."""
        for place, task in enumerate(prefix):
            for earlier in self.after.get(task, ()):
                if earlier not in prefix[:place]:
                    raise TaskOrderError(
                        f"{whose} puts '{task}' before '{earlier}', and the trainer's 'after' forbids that. "
                        "Change one of the two."
                    )
