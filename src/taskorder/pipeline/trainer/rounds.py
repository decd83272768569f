"""In Snakemake's main process: each round is handed to the rules once the one before is done, and is watched."""

import functools
import shutil
import uuid
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import cast

from taskorder.pipeline.runtime.progress import reporting
from taskorder.pipeline.runtime.session import Session, say, stopping
from taskorder.pipeline.runtime.waiting import wait_until
from taskorder.pipeline.trainer.forecast import forecasts_of
from taskorder.pipeline.trainer.pending import PendingRound, all_pending
from taskorder.pipeline.trainer.plan import TrainerPlan
from taskorder.pipeline.trainer.round_file import ROUND_FILE, Step
from taskorder.pipeline.trainer.watcher import Watcher
from taskorder.store.ownership import WORK

SECONDS_BETWEEN_LOOKS = 0.5


class Rounds:
    """A run's rounds, by the names of their folders. Like the session, it writes nothing before `begin`.

    `at_once` is how many jobs may run side by side.
    """

    def __init__(self, session: Session, at_once: float) -> None:
        self.session = session
        self.at_once = at_once
        self.latency = 0.0
        self.root = session.plan.output / WORK / "rounds"
        self.run = uuid.uuid4().hex[:8]
        self._known: dict[Path, PendingRound] = {}
        self._watcher = Watcher(session, self._known)
        self._has_begun = False

    @property
    def plan(self) -> TrainerPlan:
        return cast(TrainerPlan, self.session.settled())

    def __iter__(self) -> Iterator[str]:
        """Yield the name of each round. The caller stops at the first that is not done."""
        for number in count():
            name = f"{self.run}/{number}"
            if self.root / name not in self._known:
                with stopping():
                    pending = next(self._pending, None)
                    if pending is None:
                        return
                    self._known[self.root / name] = pending
                    if self._has_begun:
                        pending.hand_over(self.root / name)
            yield name

    @functools.cached_property
    def _pending(self) -> Iterator[PendingRound]:
        self._watcher.forecasts = forecasts_of(self.plan, self.at_once)
        if self.session.reports:
            for line in (line for forecast in self._watcher.forecasts for line in forecast.lines):
                say(line)
        for pending in all_pending(self.plan):
            yield pending
            wait_until(pending.are_results_visible, self.latency)

    def steps(self, name: str) -> dict[str, Step]:
        """Return a round's jobs. In a cluster job there are none, since that plans nothing."""
        pending = self._known.get(self.root / name)
        return pending.file.steps if pending else {}

    def priority(self, name: str, state: str) -> int:
        """Return a job's. The deepest go first, so that few checkpoints wait, and then those that most jobs follow."""
        pending = self._known.get(self.root / name)
        if pending is None:
            return 0
        return len(pending.file.steps[state].order) * len(pending.file.steps) + pending.file.followers[state]

    def begin(self, latency: float) -> None:
        """Hand the known rounds over, and start to watch their jobs. The session must hold its locks.

        The files of a job on another node may take `latency` seconds to show.
        """
        self.latency = latency
        with stopping():
            for stale in self.root.glob(f"*/*/{ROUND_FILE}"):  # first, so that a job of a killed run keeps nothing
                stale.unlink()
            shutil.rmtree(self.root, ignore_errors=True)
            cast(TrainerPlan, self.session.plan).begin()
            self._has_begun = True
            for folder, pending in self._known.items():
                pending.hand_over(folder)
        self._watcher.begin()
        self.session.held.callback(shutil.rmtree, self.root, ignore_errors=True)
        self.session.held.callback(self._watcher.end)
        self.session.held.enter_context(reporting(self._watcher.look, every=SECONDS_BETWEEN_LOOKS))
