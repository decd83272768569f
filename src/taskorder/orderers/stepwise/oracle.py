"""The best held-out test score after one step: it peeks, and is never ranked."""

from collections.abc import Callable

from taskorder.core.arrays import Floats, Ints
from taskorder.orderers.base import View, declare


@declare(needs="nothing", work="pairs", role="peeks")
def scores(view: View, peek: Callable[[Ints], Floats]) -> Floats:
    return peek(view.candidates.copy())
