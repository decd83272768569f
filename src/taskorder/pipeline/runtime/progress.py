"""How far a run has come, from its plan and the shards that are finished."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import NamedTuple

from taskorder.pipeline.plan.blocks import finished
from taskorder.pipeline.plan.costs import Work

GOES_ON = "Finished work is kept. Run the same command again to continue."
PROGRESS_TAG = "taskorder-progress "
"""It starts a line that the workflow hands to the command that started it, and that names no fault."""
START_UP = 0.6  # seconds, for a job's process
_ENOUGH = 0.03  # of the work, to tell the pace


class Status(NamedTuple):
    share: float
    """Of the estimated work that this run found undone."""
    seconds_left: float | None
    """At the pace so far. None until there is one."""

    def __str__(self) -> str:
        """
        >>> str(Status(0.405, 100))
        '40% of the runs are done, and about 2 min are left.'
        """
        if self.share == 1:
            return "All runs are done. Making the report."
        done = f"{int(100 * self.share)}% of the runs are done"
        return f"{done}." if self.seconds_left is None else f"{done}, and {time_left(self.seconds_left)}."


def time_left(seconds: float) -> str:
    unit, size = ("h", 3600) if seconds > 5400 else ("min", 60) if seconds > 90 else ("s", 1)
    return f"about {max(2, round(seconds / size))} {unit} are left"


class Progress:
    """`wanted` gives the plan's work, which shrinks if a download fails or a baseline's runs are confirmed."""

    def __init__(self, shards: Path, wanted: Callable[[], list[Work]]) -> None:
        self.shards, self.wanted = shards, wanted
        self.first: tuple[float, float] | None = None
        """The time and the share when work was first seen done. Starting the workflow says nothing of the pace."""
        self.at_first = {work.group.folder: self._undone(work) for work in wanted()}

    def status(self) -> Status:
        total = left = 0.0
        for work in self.wanted():
            if runs := self.at_first.get(work.group.folder):
                seconds = START_UP + runs * work.seconds
                total, left = total + seconds, left + seconds * min(1, self._undone(work) / runs)
        share = 1 - left / total if total else 1
        if share and not self.first:
            self.first = time.monotonic(), share
        if not self.first or (since := share - self.first[1]) < _ENOUGH:
            return Status(share, None)
        return Status(share, (time.monotonic() - self.first[0]) * (1 - share) / since)

    def _undone(self, work: Work) -> int:
        """Runs, and not jobs, since a job's size may change once tuning has chosen."""
        blocks = finished(self.shards / work.group.folder)
        held = {pair for block in blocks for pair in product(block.splits, block.repeats)}
        return sum(pair not in held for pair in product(range(work.splits), range(work.repeats)))


@contextmanager
def reporting(show: Callable[[], object], every: float) -> Iterator[None]:
    """Call `show` every so many seconds meanwhile."""
    ended = threading.Event()

    def report() -> None:
        while not ended.wait(every):
            show()

    (thread := threading.Thread(target=report, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
