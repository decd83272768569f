"""A, the matrix of how K tasks relate, and how a mistake changes it.

With a factor c that depends on K alone, the weights are W = c V and A^-1 = c B. Only V and B are kept, and only for the
tasks trained so far: the others' follow. So tasks may arrive later, and K grow.

- fixed: A has K on the diagonal, and -1 elsewhere (Cavallanti et al., 2010).
- logdet: A starts as I / K. After `burn_in` rows, A^-1 += eta W'W at each mistake, with W from before it.
- von_neumann: the same, with log A -= eta W'W.
- covariance: the same, with A = cov(W) + I / K. The ridge is ours, since cov(W) is singular for K >= d.

The last three are those of Saha et al. (2011). K counts the pool's tasks, and a held-out task while that is trained.
"""

import warnings
from typing import NamedTuple

import numpy as np

from taskorder.core.arrays import Floats

LONGEST = 1e6  # of a step, against the first. Longer steps raise W'W, which lengthens them, and would soon overflow


class Related(NamedTuple):
    """A row for each task. It is never changed once a task's training is over."""

    V: Floats
    B: Floats | None = None
    """Unless the relations are learned, it follows from the rule."""
    logarithm: Floats | None = None
    """Of B, for von_neumann."""


def factor(relations: str, K: int) -> float:
    """c. The fixed A has the inverse (I + 1 1') / (K + 1), and a learned one starts from I / K."""
    return {"none": 1, "fixed": 1 / (K + 1)}.get(relations, K)


def weights_of_a_new_task(relations: str, V: Floats) -> Floats:
    """Under fixed relations it has had every mistake once, where a trained task has had its own twice."""
    return V.sum(axis=0) / (len(V) + 1) if relations == "fixed" else np.zeros(V.shape[1])


def with_a_new_task(relations: str, old: Related) -> Related:
    V = np.vstack([old.V, weights_of_a_new_task(relations, old.V)])
    if old.B is None or old.logarithm is None:
        return Related(V)
    B, logarithm = np.eye(len(V)), np.zeros((len(V), len(V)))
    B[:-1, :-1], logarithm[:-1, :-1] = old.B, old.logarithm
    return Related(V, B, logarithm)


def column(relations: str, related: Related, task: int) -> Floats:
    """Of B: how far each task moves at a mistake on this one."""
    if related.B is not None:
        return related.B[:, task].copy()
    return (np.arange(len(related.V)) == task) + (1.0 if relations == "fixed" else 0.0)


def doubt(relations: str, related: Related, task: int, K: int) -> float:
    """b / c, where b is the sum of |A[task, j]| over j."""
    if related.B is None:
        return (2 * K - 1 if relations == "fixed" else 1) / factor(relations, K)
    return float(np.abs(np.linalg.solve(related.B, np.eye(len(related.B))[task])).sum()) / K**2


def adapted(relations: str, related: Related, eta: float, K: int) -> Related:
    """The relations after a mistake, from the weights before it. A change that would pass the limit is left out."""
    V, B, logarithm = related
    assert B is not None and logarithm is not None
    W = K * V.T
    if relations == "covariance":
        centred = W - W.mean(axis=0)
        B = np.linalg.inv(centred.T @ centred / max(1, len(W) - 1) + np.eye(len(V)) / K) / K
    elif relations == "logdet":
        B = B + eta * W.T @ W / K
    else:
        values, vectors = np.linalg.eigh(logarithm := logarithm + eta * W.T @ W)
        B = vectors * np.exp(np.minimum(values, 2 * np.log(LONGEST))) @ vectors.T
    if B.max() > LONGEST:
        warnings.warn(
            f"At eta = {eta:g}, the perceptrons' relations would overflow, and are held. Lower eta.", stacklevel=1
        )
        return related
    return Related(V, B, logarithm)
