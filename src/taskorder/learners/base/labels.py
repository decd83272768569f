"""A user's class labels, as the numbers of a built-in model's outputs. Learning gives new ones, and changes none."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import unique_labels

from taskorder.core.arrays import Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.numerics.fits import log_softmax


@dataclass(frozen=True)
class Labels:
    outputs: Mapping[Any, int] = field(default_factory=dict)
    """Of each label. Under a shared head, labels of different tasks have the same."""
    seen: Mapping[Hashable, tuple[Any, ...]] = field(default_factory=dict)
    """Each task's labels."""

    def with_two(self, y: ArrayLike) -> "Labels":
        """For a learner of two classes. If only one is seen, and that is 0, 1 or -1, the pair is 0/1 or -1/1."""
        seen = pair = np.union1d(self.seen.get(None, np.ravel(y)[:0]), y)
        if len(seen) == 1 and seen[0] in (0, 1, -1):
            pair = np.array([min(seen[0], 0), 1], dtype=seen.dtype)
        if len(pair) != 2 or self.outputs.get(pair[1], 0 if self.outputs else 1) != 1:
            fix = "For more, use 'network' or 'linear'." if len(seen) > 2 else "Code them as 0 and 1."
            raise TaskOrderError(
                f"This learner needs two classes, and the labels so far are {seen[:5].tolist()}. {fix}"
            )
        return Labels({pair[0]: 0, pair[1]: 1}, {None: tuple(seen)})

    def with_many(self, y: ArrayLike, task: Hashable, shared: bool) -> "Labels":
        """A new label gets a new output. But with `shared`, a task whose labels are all new numbers them from 0."""
        try:
            with np.errstate(invalid="ignore"):
                given = list(unique_labels(y))
                unique_labels(given, list(self.outputs) or given)  # it refuses words beside numbers
        except (ValueError, TypeError):
            raise TaskOrderError("Labels must be all whole numbers or all words, with none missing.") from None
        own, outputs = sorted({*self.seen.get(task, ()), *given}), dict(self.outputs)
        if not outputs and set(own) <= {0, 1}:
            outputs = {type(own[0])(label): label for label in (0, 1)} if own else {}
        new = [label for label in own if label not in outputs]
        first = 0 if shared and len(new) == len(own) > 1 else 1 + max(outputs.values(), default=-1)
        outputs |= zip(new, count(first))
        if len({outputs[label] for label in own}) < len(own):
            raise TaskOrderError(
                f"Task '{task}' has labels that stood in the same place in earlier tasks. "
                "Make the model with heads='class'."
            )
        return Labels(outputs, {**self.seen, task: tuple(own)})

    @property
    def classes(self) -> Any:
        return np.array(sorted(self.outputs))

    @property
    def width(self) -> int:
        return 1 + max(self.outputs.values(), default=0)

    def numbers(self, y: ArrayLike) -> Ints:
        return np.array([self.outputs[label] for label in self.classes], dtype=int)[self.classes.searchsorted(y)]

    def log_odds(self, margins: Floats, task: Hashable) -> Floats:
        """(rows, classes). An output stands for the task's own label, or else for the first that it had."""
        by_output = margins if margins.ndim > 1 else np.array([np.zeros(len(margins)), margins])
        meant = {self.outputs[label]: label for label in (*reversed(list(self.outputs)), *self.seen.get(task, ()))}
        logs = np.full((len(self.outputs), by_output.shape[1]), -np.inf)
        logs[self.classes.searchsorted(list(meant.values()))] = by_output[list(meant)]
        return logs.T


def probabilities(log_odds: Floats) -> Floats:
    return np.exp(log_softmax(log_odds.T)).T
