"""How often the score command is called for one checkpoint. Each start of it may cost a model's loading."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import product
from typing import NamedTuple

from taskorder.pipeline.trainer.command import Values
from taskorder.pipeline.trainer.round_file import ToScore


class ScoreCall(NamedTuple):
    """One call, which scores these tasks on these splits."""

    splits: list[str]
    tasks: list[str]
    rows: list[str]
    """The file of each of the `pairs`."""

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each split with each task."""
        return list(product(self.splits, self.tasks))

    def values(self, taken: Collection[str]) -> Values:
        """Return what tells the command what to score. `taken` are its placeholders."""
        has_several_files = "tasks" in taken or "splits" in taken
        return {
            "split": self.splits[0],
            "splits": self.splits,
            "task": self.tasks[0],
            "tasks": self.tasks,
            "rows": self.rows if has_several_files else self.rows[0],
        }


def score_calls(parts: Iterable[ToScore], taken: Collection[str]) -> list[ScoreCall]:
    """Return the fewest calls that give these scores, for a command that has these placeholders."""
    rows = defaultdict[str, dict[str, str]](dict)
    for part in parts:
        rows[part.split].update(zip(part.tasks, part.rows, strict=True))

    wanted = []
    for split, by_task in rows.items():
        groups = [tuple(by_task)] if "tasks" in taken else [(task,) for task in by_task]
        wanted += [(split, tasks) for tasks in groups]

    calls: dict[object, ScoreCall] = {}
    for split, tasks in wanted:
        call = calls.setdefault(tasks if "splits" in taken else (split, tasks), ScoreCall([], list(tasks), []))
        call.splits.append(split)
        call.rows.extend(rows[split][task] for task in tasks)
    return list(calls.values())
