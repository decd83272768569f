"""The path with the most dissimilarity between neighbours (Li and Hiratani, 2025)."""

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.orderers.base import View, declare
from taskorder.orderers.dissimilarity import dissimilarity, longest_path


@declare(needs="fits", work="little", whole_order=True)
def scores(view: View) -> Floats:
    return -view.once(lambda view: np.argsort(longest_path(dissimilarity(view, view.batch))))
