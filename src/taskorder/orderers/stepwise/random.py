"""Uniformly at random: what all others are measured against."""

from taskorder.core.arrays import Floats
from taskorder.orderers.base import View, declare


@declare(needs="nothing", looks_at="names", work="little", role="baseline")
def scores(view: View) -> Floats:
    return view.rng.random(len(view.candidates))
