"""The best held-out test score after one step: a yardstick that peeks, and is never ranked."""

from collections.abc import Callable

from taskorder.arrays import Floats, Ints
from taskorder.orderers.contract import View, declare


@declare(needs="nothing", work="pairs", role="peeks")
def scores(view: View, peek: Callable[[Ints], Floats]) -> Floats:
    return peek(view.candidates.copy())
