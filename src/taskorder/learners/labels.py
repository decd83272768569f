"""A user's class labels, as the numbers of a built-in model's outputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from taskorder.arrays import Floats, Ints
from taskorder.errors import TaskOrderError
from taskorder.learners.fits import log_softmax
from taskorder.metrics import likeliest


@dataclass(frozen=True)
class Labels:
    seen: Any
    outputs: Any
    """The label of each output. One that comes later gets a later output."""

    @classmethod
    def after(cls, earlier: "Labels | None", y: ArrayLike, many: bool) -> "Labels":
        """The labels once `y` is seen too. If only one is, and that is 0, 1 or -1, the pair is 0/1 or -1/1."""
        seen = outputs = np.union1d(earlier.seen if earlier else np.ravel(y)[:0], y)
        if len(seen) == 1 and seen[0] in (0, 1, -1):
            outputs = np.array([min(seen[0], 0), 1], dtype=seen.dtype)
        if many and earlier:
            return cls(seen, np.append(earlier.outputs, np.setdiff1d(seen, earlier.outputs)))
        if not many and (len(outputs) != 2 or (earlier and outputs[1] != earlier.outputs[1])):
            fix = "For more, use 'network' or 'linear'." if len(seen) > 2 else "Code them as 0 and 1."
            raise TaskOrderError(
                f"This learner needs two classes, and the labels so far are {seen[:5].tolist()}. {fix}"
            )
        return cls(seen, outputs)

    @property
    def classes(self) -> Any:
        return np.sort(self.outputs)

    def numbers(self, y: ArrayLike) -> Ints:
        return np.argsort(self.outputs)[self.classes.searchsorted(y)]

    def probabilities(self, margins: Floats) -> Floats:
        """A row for each row, and a column for each of `classes`."""
        by_output = margins if margins.ndim > 1 else np.array([np.zeros(len(margins)), margins])
        return np.exp(log_softmax(by_output[np.argsort(self.outputs)])).T

    def likeliest(self, margins: Floats) -> Any:
        return self.outputs[np.minimum(likeliest(margins), len(self.outputs) - 1)]
