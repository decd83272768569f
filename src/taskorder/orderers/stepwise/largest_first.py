"""The most training rows first: a trivial rival."""

from taskorder.core.arrays import Floats
from taskorder.orderers.base import View, declare


@declare(needs="nothing", looks_at="rows", work="little")
def scores(view: View) -> Floats:
    return view.once(lambda view: [len(view.tasks[task]) for task in view.batch])
