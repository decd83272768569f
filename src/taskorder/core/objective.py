"""What a search maximises. The same value decides which order wins, and which checkpoint is kept."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

Key = TypeVar("Key")


@dataclass(frozen=True)
class Objective:
    """The weighted mean of the tasks' final scores, each divided by its scale. Higher is better.

    Tasks go by name, or by number after `numbered`. No stored score depends on the objective, so a change to it
    trains nothing again that is on disk.

    >>> Objective(scales={"news": 100}).value({"chat": 0.5, "news": 25})
    0.375
    >>> Objective(weights={"chat": 3}, negated=["loss"]).value({"chat": 0.5, "loss": 0.5})
    0.25
    >>> Objective(reverse=True).best({"ab": {"a": 0.5, "b": 0.9}, "ba": {"b": 0.2, "a": 0.8}})
    'ba'
    """

    reverse: bool = False
    """Whether the worst order is sought."""
    scales: Mapping[Any, float] = field(default_factory=dict)
    """By task, where the user has stated one."""
    weights: Mapping[Any, float] = field(default_factory=dict)
    """By task, where it is not 1."""
    negated: Sequence[Any] = ()
    """The tasks on which a lower score is better, where that is not so for all."""

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> Self:
        """Return the objective that an orderer's parameters ask for."""
        return cls(reverse=bool(parameters.get("reverse")))

    @classmethod
    def from_provenance(cls, entry: Mapping[str, Any]) -> Self:
        """Return the objective that `to_provenance` has put into a data set's entry."""
        return cls(scales=entry.get("scales", {}), weights=entry.get("weights", {}), negated=entry.get("negated", ()))

    def to_provenance(self) -> dict[str, Any]:
        parts = {"scales": self.scales, "weights": self.weights, "negated": self.negated}
        return {name: part for name, part in parts.items() if part}

    def numbered(self, names: Sequence[str]) -> Self:
        """Return the same objective for tasks that go by their places among these names."""
        numbers = {name: number for number, name in enumerate(names)}
        return replace(
            self,
            scales={numbers[name]: scale for name, scale in self.scales.items() if name in numbers},
            weights={numbers[name]: weight for name, weight in self.weights.items() if name in numbers},
            negated=[numbers[name] for name in self.negated if name in numbers],
        )

    def divisor(self, task: Any) -> float:
        """Return what a task's score is divided by. It is negative if lower is better."""
        scale = self.scales.get(task, 1)
        return -scale if task in self.negated else scale

    def weight(self, task: Any) -> float:
        return self.weights.get(task, 1)

    def utilities(self, scores: Mapping[Key, float]) -> dict[Key, float]:
        """Return each task's score over its divisor, and negated if the worst order is sought."""
        sign = -1 if self.reverse else 1
        return {task: sign * score / self.divisor(task) for task, score in scores.items()}

    def combined(self, utilities: Mapping[Any, float], add: Callable[[list[float]], Any] = math.fsum) -> float:
        """Return the one number that is maximised. By default the sum is exact, so no tie depends on rounding."""
        weights = {task: self.weight(task) for task in utilities if self.weight(task)}
        if not weights:  # as for a stand-in, if only a task that is never trained counts
            return 0.0
        return float(add([weight * utilities[task] for task, weight in weights.items()]) / sum(weights.values()))

    def value(self, scores: Mapping[Any, float]) -> float:
        """Return the objective of one model, from its score on each task."""
        return self.combined(self.utilities(scores))

    def best(self, scores: Mapping[Key, Mapping[Any, float]]) -> Key:
        """Return the model with the highest value. A tie goes to the earlier."""
        return max(scores, key=lambda model: self.value(scores[model]))


def leading(objectives: Iterable[Objective]) -> Objective:
    """Return the objective that picks a study's winner. That is the worst order only if no orderer seeks the best."""
    return min(objectives, key=lambda objective: objective.reverse)
