"""How a trainer's scores are averaged. A scoring is what `Trainings.scoring` gives: an order with its scores."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from taskorder.core.errors import TaskOrderError
from taskorder.core.scales import mixed_scales


class Goal(NamedTuple):
    """No stored score depends on it, so a change of the goal trains nothing again that is on disk."""

    lower_is_better: bool
    scales: Mapping[str, float]

    def mean(self, scoring: Mapping[str, Any]) -> float:
        """Return the mean of the scaled scores, turned so that higher is better."""
        pairs = zip(scoring["order"], scoring["scores"], strict=True)
        mean = math.fsum(score / self.scales.get(task, 1) for task, score in pairs) / len(scoring["scores"])
        return -mean if self.lower_is_better else mean

    def require_one_scale(self, scorings: Iterable[Mapping[str, Any]]) -> None:
        """Refuse to average scores that are evidently on different scales."""
        just_learned = defaultdict(list)
        for scoring in filter(None, scorings):
            task = scoring["order"][-1]
            just_learned[task].append(scoring["scores"][-1] / self.scales.get(task, 1))
        if fault := mixed_scales(just_learned, self.scales, self.lower_is_better):
            raise TaskOrderError(
                f"{fault} In the trainer's 'tasks', say what each score is out of, as in {{name: NAME, scale: 100}}. "
                "To average them as they are, give every task the scale 1. The scores so far are kept."
            )
