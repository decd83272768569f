"""Uniformly at random: the baseline."""

from taskorder.arrays import Floats
from taskorder.orderers.contract import View, declare


@declare(needs="nothing", work="little", role="baseline")
def scores(view: View) -> Floats:
    return view.rng.random(len(view.candidates))
