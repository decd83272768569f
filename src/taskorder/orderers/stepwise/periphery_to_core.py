"""The least typical task first, by summed dissimilarity to the others (Li and Hiratani, 2025)."""

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.orderers.base import View, declare
from taskorder.orderers.dissimilarity import dissimilarity


@declare(needs="fits", work="little")
def scores(view: View) -> Floats:
    return view.once(atypicality)


def atypicality(view: View) -> Floats:
    totals = dict(zip(view.received, dissimilarity(view, view.received).sum(axis=1), strict=True))
    return np.array([totals[task] for task in view.batch])
