"""The least within-task distance w, by a QR decomposition (Pang et al., 2014, eq. 3.1 to 3.4).

Old rows are those of earlier rounds, or else the first half of the rows. Regression targets fall
into `classes` classes, at quantiles of the targets that have arrived.
"""

import numpy as np
from scipy.linalg.lapack import dgeqp3, dorgqr

from taskorder.core.arrays import Floats, Ints, location_and_scale
from taskorder.core.errors import TaskOrderError
from taskorder.orderers.base import View, declare

RANK_TOLERANCE = 1e-10  # the pivoted QR keeps the columns above this share of the largest


@declare(needs="nothing", work="little")
def scores(view: View, classes: int = 3, standardize: bool = True) -> Floats:
    if classes < 1:
        raise TaskOrderError("classes must be at least 1.")
    return -view.once(mean_w, classes, standardize)


def mean_w(view: View, classes: int, standardize: bool) -> list[float]:
    arrived = [view.tasks[task] for task in view.received]
    centre, scale = location_and_scale(np.concatenate([rows.X for rows in arrived])) if standardize else (0, 1)
    targets = np.concatenate([rows.y for rows in arrived])
    if view.classification:
        cuts = np.arange(0.5, view.classes - 1)
    else:
        cuts = np.quantile(targets, np.arange(1, classes) / classes)
    means = []
    for task in view.batch:
        rows = view.tasks[task]
        X, labels = (rows.X - centre) / scale, cuts.searchsorted(rows.y)  # on a cut: the lower class
        old = view.learner.learned_rows(task) or (len(rows) + 1) // 2
        distances = w(X[:old], labels[:old], X[old:], labels[old:], len(cuts) + 1)
        means.append(distances.sum() / len(distances) if len(distances) else np.inf)
    return means


def w(old: Floats, old_labels: Ints, new: Floats, new_labels: Ints, classes: int) -> Floats:
    """Eq. 3.1 for each new row of a class that the old rows have, and eq. 3.2 for the others."""
    counts = np.bincount(old_labels, minlength=classes)
    centroids = np.eye(classes)[old_labels].T @ old / np.maximum(counts, 1)[:, None]
    Q = span(centroids[counts > 0].T)
    inside = (new - centroids[new_labels]) @ Q
    distances = np.vecdot(inside, inside) / (counts[new_labels] + 1)
    unseen = counts[new_labels] == 0
    if unseen.any():
        rows = new[unseen]
        outside = rows - rows @ Q @ Q.T
        spread, length = outside @ (old - centroids[old_labels]).T, np.vecdot(outside, outside)
        in_span = length <= RANK_TOLERANCE**2 * np.vecdot(rows, rows)
        distances[unseen] = np.vecdot(spread, spread) / np.where(in_span, np.inf, length)
    return distances


def span(matrix: Floats) -> Floats:
    """Q of a pivoted QR, cut to the matrix's rank. LAPACK directly: SciPy's wrapper costs ten times more."""
    reflectors, _, tau, *_ = dgeqp3(matrix)
    sizes = np.abs(reflectors.diagonal())
    return dorgqr(reflectors[:, : len(tau)], tau)[0][:, sizes > RANK_TOLERANCE * sizes[0]]
