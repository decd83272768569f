"""How unlike two tasks are (Li and Hiratani, 2025), for the orderers that plan from it."""

import numpy as np

from taskorder.arrays import Floats, Ints, with_bias
from taskorder.learners.fits import row_loss
from taskorder.orderers.contract import View


def dissimilarity(view: View, tasks: Ints) -> Floats:
    """1 - rho_ij = (sqrt(l_ij / m_ij) + sqrt(l_ji / m_ji)) / 2, with 0 on the diagonal.

    l_ij is the loss of task i's model on task j. m_ij is the same with j's targets shuffled, taken
    as the exact mean over all shuffles, so it adds no noise.
    """
    theta, ratios = view.learner.theta(tasks), np.ones((len(tasks), len(tasks)))
    for j, task in enumerate(tasks):
        rows = view.tasks[task]
        margins, mean = theta @ with_bias(rows.X).T, rows.y.mean()
        if view.classification:
            shuffled = (np.logaddexp(0, margins) - mean * margins).mean(axis=1)
        else:
            shuffled = ((margins - mean) ** 2).mean(axis=1) + rows.y.var()
        loss = row_loss(margins, rows.y, "logistic" if view.classification else "squared").mean(axis=1)
        np.divide(loss, shuffled, out=ratios[:, j], where=shuffled > 0)
    np.fill_diagonal(ratios, 0)
    return (np.sqrt(ratios) + np.sqrt(ratios).T) / 2
