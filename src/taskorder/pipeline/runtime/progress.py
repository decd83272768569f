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

START_UP = 0.6  # seconds, for a job's process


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
        if (left := self.seconds_left) is None:
            return f"{done}."
        unit, size = ("h", 3600) if left > 5400 else ("min", 60) if left > 90 else ("s", 1)
        return f"{done}, and about {max(2, round(left / size))} {unit} are left."


class Progress:
    """`wanted` gives the plan's work, which shrinks if a download fails or a baseline's runs are confirmed."""

    def __init__(self, shards: Path, wanted: Callable[[], list[Work]]) -> None:
        self.shards, self.wanted, self.started = shards, wanted, time.monotonic()
        self.at_first = {work.group.folder: self._undone(work) for work in wanted()}

    def status(self) -> Status:
        total = left = 0.0
        for work in self.wanted():
            if runs := self.at_first.get(work.group.folder):
                seconds = START_UP + runs * work.seconds
                total, left = total + seconds, left + seconds * min(1, self._undone(work) / runs)
        share = 1 - left / total if total else 1
        return Status(share, (time.monotonic() - self.started) * (1 - share) / share if share > 0.02 else None)

    def _undone(self, work: Work) -> int:
        """Runs, and not jobs, since a job's size may change once tuning has chosen."""
        blocks = finished(self.shards / work.group.folder)
        held = {pair for block in blocks for pair in product(block.splits, block.repeats)}
        return sum(pair not in held for pair in product(range(work.splits), range(work.repeats)))


@contextmanager
def reporting(progress: Progress, show: Callable[[Status], object], every: float) -> Iterator[None]:
    """Call `show` every so many seconds meanwhile."""
    ended = threading.Event()

    def report() -> None:
        while not ended.wait(every):
            show(progress.status())

    (thread := threading.Thread(target=report, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
