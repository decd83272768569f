"""The scores that a command writes as JSON, as lm-evaluation-harness does. A job imports this, so it stays light."""

import glob
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.names import few
from taskorder.pipeline.trainer.command import PLACEHOLDER, Unusable, filled, placeholders
from taskorder.pipeline.trainer.printed_scores import only_score

MAX_NAMES_SHOWN = 30
_MAY_TAKE = ("task", "split")


class _Reached(NamedTuple):
    """How far a metric's keys lead into a file."""

    keys: list[str]
    value: Any
    rest: str
    """The keys that were not found. It is empty if all were."""


@dataclass(frozen=True)
class ScoreFiles:
    """Where the scores are, below the score command's {out}. All texts may have {task} and {split}."""

    pattern: str
    metric: str
    """The keys that lead to a score, joined by dots."""
    task_metrics: Mapping[str, str] = field(default_factory=dict)
    """Of the tasks that have their own."""

    def metric_of(self, task: str) -> str:
        return self.task_metrics.get(task, self.metric)

    def label_of(self, task: str) -> str:
        """Return what a report calls a task's score.

        >>> ScoreFiles("*.json", "results.{task}.exact_match,strict-match").label_of("gsm8k")
        'exact match'
        """
        last_key = PLACEHOLDER.sub("", self.metric_of(task)).strip("._/-").rpartition(".")[2]
        return re.sub(r"[_/]+", " ", last_key.partition(",")[0]).strip() or "score"

    def check(self, tasks: list[str], taken: set[str]) -> None:
        """Refuse what cannot lead to one score for each task and split. `taken` are the command's placeholders."""
        if Path(self.pattern).is_absolute() or ".." in Path(self.pattern).parts:
            raise TaskOrderError("'scores' names files within the score command's {out}, as in '**/results_*.json'.")
        for name in sorted(placeholders([self.pattern, self.metric, *self.task_metrics.values()])):
            if name not in _MAY_TAKE:
                raise unknown("value in 'scores' or 'metric',", f"{{{name}}}", ["{task}", "{split}"])
        sharing = [task for task in tasks if task not in self.task_metrics]
        metrics = list(self.task_metrics.values())
        if sharing or not tasks:
            if not self.metric:
                raise TaskOrderError("'scores' needs 'metric', the keys that lead to a score, as in results.{task}.acc")
            metrics += [self.metric] * (len(sharing) or 2)
        for metric in metrics:
            named = placeholders([self.pattern, metric])
            if "tasks" in taken and "task" not in named and metrics.count(metric) > 1:
                raise TaskOrderError(f"The metric '{metric}' would give several tasks one score. Put {{task}} in it.")
            if "splits" in taken and "split" not in named:
                raise TaskOrderError(f"The metric '{metric}' would give both splits one score. Put {{split}} in it.")

    def read(self, out: Path, task: str, split: str) -> float:
        """Return a task's score. Several files may hold it, but they must agree."""
        (metric,) = filled([self.metric_of(task)], {"task": task, "split": split})
        (pattern,) = filled([self.pattern], {"task": glob.escape(task), "split": split})
        reached = {file: _follow(_content(file), metric) for file in _files(out, pattern)}
        scores = [each.value for each in reached.values() if not each.rest and type(each.value) in (int, float)]
        if not scores:
            file = max(reached, key=lambda file: len(reached[file].keys))
            raise Unusable(f"wrote no number under '{metric}'", _what_is_there(file, reached[file]))
        return only_score(map(float, scores), f"under '{metric}'")


def _files(out: Path, pattern: str) -> list[Path]:
    # A tool may name a folder after the model's path, and so begin it with a dot.
    names = glob.glob(pattern, root_dir=out, recursive=True, include_hidden=True)  # noqa: PTH207
    files = [out / name for name in sorted(names) if (out / name).is_file()]
    if not files:
        written = [file.relative_to(out).as_posix() for file in sorted(out.rglob("*")) if file.is_file()]
        raise Unusable(
            f"wrote no file '{pattern}' to its {{out}}",
            f"It wrote {few(written, MAX_NAMES_SHOWN) if written else 'nothing there'}. Check 'scores'.",
        )
    return files


def _content(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise Unusable(f"wrote {file.name}, which is not JSON ({error})", "Check 'scores'.") from None


def _follow(content: Any, metric: str) -> _Reached:
    """Follow a metric's keys as far as they are there. A key may itself hold dots.

    >>> _follow({"results": {"v1.5": {"acc": 0.5}}}, "results.v1.5.acc")
    _Reached(keys=['results', 'v1.5', 'acc'], value=0.5, rest='')
    """
    reached = _Reached([], content, metric)
    while reached.rest and isinstance(reached.value, dict):
        fitting = [key for key in reached.value if f"{reached.rest}.".startswith(f"{key}.")]
        if not fitting:
            break
        key = max(fitting, key=len)
        reached = _Reached([*reached.keys, key], reached.value[key], reached.rest[len(key) + 1 :])
    return reached


def _what_is_there(file: Path, reached: _Reached) -> str:
    place = f"In {file.name}, '{'.'.join(reached.keys)}'" if reached.keys else file.name
    if isinstance(reached.value, dict) and reached.value:
        return f"{place} has the keys {few(list(map(repr, reached.value)), MAX_NAMES_SHOWN)}. Check 'metric'."
    return f"{place} holds {json.dumps(reached.value):.80}. Check 'metric'."
