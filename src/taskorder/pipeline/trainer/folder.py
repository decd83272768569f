"""What trainings leave in a result folder: scores and logs for good, and checkpoints while they are needed."""

import dataclasses
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import write_text
from taskorder.core.metrics import Metric
from taskorder.core.objective import Objective
from taskorder.core.scales import mixed_scales
from taskorder.pipeline.trainer.checkpoints import Checkpoints


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """One checkpoint's scores on one split, as they are stored."""

    split: str
    order: list[str]
    seed: int
    equals_init: bool | None = None
    """Whether the training left the model as it found it. Release 0.3.0 did not store that."""
    scores: list[float]
    """As the command printed them."""
    tasks: list[str] | None = None
    """Those that the scores are of, unless they are the tasks of `order`."""

    @property
    def has_diverged(self) -> bool:
        return not all(map(math.isfinite, self.scores))

    @property
    def by_task(self) -> dict[str, float]:
        return dict(zip(self.tasks or self.order, self.scores, strict=True))


def require_one_scale(scorings: Iterable[Scoring | None], objective: Objective, metric: Metric) -> None:
    """Refuse to average scores that are evidently on different scales. The scorings are of steps of orders."""
    just_learned = defaultdict(list)
    for scoring in filter(None, scorings):
        task, score = scoring.by_task.popitem()  # the task that was learned last, or one that is only scored
        just_learned[task].append(score / objective.scales.get(task, 1))
    no_errors = {task: scores for task, scores in just_learned.items() if task not in objective.negated}
    fault = mixed_scales(no_errors, objective.scales, metric.lower_is_better)
    if objective.negated:
        fault = fault or mixed_scales(just_learned, objective.scales, are_errors=True)
    if fault:
        raise TaskOrderError(
            f"{fault} In the trainer's 'tasks', say what each score is out of, as in {{name: NAME, scale: 100}}. "
            "To average them as they are, give every task the scale 1. The scores so far are kept."
        )


@dataclass(frozen=True)
class Trainings:
    """The folder `trainings`. Its files are named by the hashes of `naming.py`, so no task's name is in a path."""

    root: Path

    @property
    def checkpoints(self) -> Checkpoints:
        return Checkpoints(self.root)

    def log(self, state: str, command: str) -> Path:
        return self.root / "logs" / f"{state}.{command}.log"

    def rows(self, key: str, format_: str) -> Path:
        return self.root / "rows" / f"{key}.{format_}"

    def scoring(self, key: str) -> Scoring | None:
        """Return the scores that are stored under this key, if there are any."""
        try:
            return Scoring(**json.loads(self._scores_file(key).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def has_diverged(self, key: str) -> bool:
        """Return whether these scores are stored, and one of them is not finite."""
        scoring = self.scoring(key)
        return scoring is not None and scoring.has_diverged

    def save(self, key: str, scoring: Scoring) -> None:
        write_text(self._scores_file(key), json.dumps(dataclasses.asdict(scoring)) + "\n")

    def seconds(self, state: str) -> dict[str, float]:
        """Return how long each command took for a state. Release 0.3.0 did not store that."""
        try:
            return json.loads(self._times_file(state).read_bytes())
        except (FileNotFoundError, ValueError):
            return {}

    def save_seconds(self, state: str, seconds: Mapping[str, float]) -> None:
        """Store some commands' times. Those of the other commands stay."""
        write_text(self._times_file(state), json.dumps({**self.seconds(state), **seconds}) + "\n")

    def _times_file(self, state: str) -> Path:
        return self.root / "times" / f"{state}.json"

    def _scores_file(self, key: str) -> Path:
        return self.root / "scores" / f"{key}.json"
