"""At random from another seed: its distance from 0 is the noise floor."""

from taskorder.core.arrays import Floats
from taskorder.orderers.base import View, declare


@declare(needs="nothing", looks_at="names", work="little", role="control")
def scores(view: View) -> Floats:
    return view.rng.random(len(view.candidates))  # each orderer's name seeds its own generator
