"""w moves to the least mean squared error + pull |w - w_before|^2, which has a closed form.

At pull 0 that is w += pinv(X)(y - X w). Classes are fitted by squares too, on one-hot targets, since the log loss has
no least value at pull 0. Their probabilities are the softmax of the outputs times the number of classes.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from taskorder.core.arrays import Floats, Ints, with_bias
from taskorder.core.problem import Problem
from taskorder.core.tasks import Task, kept_with_rows
from taskorder.learners.base.finetuning import HeadedEngine

Weights = Mapping[str, Floats]
"""Of each head, (outputs, features + 1)."""


class LeastSquaresEngine(HeadedEngine):
    """Classes are fitted by squares too, with a 1 for the row's class: the log loss has no least at pull 0."""

    model: Weights
    stack_size = 64

    def __init__(self, problem: Problem, pull: float, bias: bool) -> None:
        super().__init__(problem)
        self.pull, self.bias, self.model = pull, bias, {}

    def trained(self, models: Sequence[Weights], rows: Task) -> list[Weights]:
        """With X = U S V', w += V S / (S^2 + n pull) U'(y - X w)."""
        U, S, Vt = _decomposed(rows, self.bias)
        aim, gain = self.targets(rows) @ U, S / (S * S + len(rows) * self.pull)
        before = [self._weights(model, rows) for model in models]
        after = [w + (aim - w @ Vt.T * S) * gain @ Vt for w in before]
        return [{**model, self.head(rows): w} for model, w in zip(models, after, strict=True)]

    def outputs(self, model: Weights, rows: Task) -> Floats:
        """A fitted value estimates a probability. Near 1 / classes, its logarithm changes `classes` times as fast."""
        weights = np.ascontiguousarray(self._weights(model, rows).T)  # this way round, the product is faster
        return self.width * (rows.X @ weights[:-1] + weights[-1]).T

    def present_losses(self, tasks: Ints) -> Floats:
        """The squared residual, which is this learner's own loss."""
        each = [self.tasks[task] for task in tasks.tolist()]
        residuals = (self.outputs(self.model, rows) / self.width - self.targets(rows) for rows in each)
        return np.array([(residual**2).sum(axis=0).mean() for residual in residuals])

    def _weights(self, model: Weights, rows: Task) -> Floats:
        return model.get(self.head(rows), np.zeros((self.width, self.problem.features + 1)))

    def _widened(self) -> Weights:
        return {head: np.pad(w, [(0, self.width - len(w)), (0, 0)]) for head, w in self.model.items()}


@kept_with_rows
def _decomposed(rows: Task, bias: bool) -> tuple[Floats, Floats, Floats]:
    """Cut to the matrix's rank, as the pseudo-inverse is."""
    X = with_bias(rows.X)
    X[:, -1] = bias
    U, S, Vt = np.linalg.svd(X, full_matrices=False)
    rank = np.count_nonzero(S[0] * max(X.shape) * np.finfo(float).eps < S)
    return U[:, :rank], S[:rank], Vt[:rank]
