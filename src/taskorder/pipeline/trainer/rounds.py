"""In Snakemake's main process: each round is handed to the rules once the one before is done, and is watched."""

import functools
import math
import shutil
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from taskorder.pipeline.runtime.progress import JobsDone, reporting
from taskorder.pipeline.runtime.session import Session, say, stopping
from taskorder.pipeline.trainer.forecast import forecasts_of
from taskorder.pipeline.trainer.pending import PendingRound, all_pending
from taskorder.pipeline.trainer.plan import TrainerPlan
from taskorder.pipeline.trainer.round_file import ROUND_FILE, Step
from taskorder.store.ownership import WORK

MAX_FAULTS_SHOWN = 3
SECONDS_BETWEEN_LOOKS = 0.5
SECONDS_BETWEEN_LINES = 30


class Rounds:
    """A run's rounds, by the names of their folders. Like the session, it writes nothing before `begin`.

    In its round's folder a job leaves STATE.started, and then either STATE or STATE.fault. `at_once` is how many jobs
    may run side by side.
    """

    def __init__(self, session: Session, at_once: float) -> None:
        self.session = session
        self.at_once = at_once
        self.root = session.plan.output / WORK / "rounds"
        self.run = uuid.uuid4().hex[:8]
        self._known: dict[str, PendingRound] = {}
        self._begun_at: float | None = None
        self._expected_jobs = 0
        self._reported_jobs = 0
        self._reported_at = -math.inf
        self._faults = set[Path]()

    @property
    def plan(self) -> TrainerPlan:
        return cast(TrainerPlan, self.session.settled())

    def __iter__(self) -> Iterator[str]:
        """Yield the name of each round. The caller stops at the first that is not done."""
        yield from list(self._known)
        while True:
            name = f"{self.run}/{len(self._known)}"
            with stopping():
                pending = next(self._pending, None)
                if pending is None:
                    return
                self._known[name] = pending
                if self._begun_at is not None:
                    pending.hand_over(self.root / name)
            yield name

    @functools.cached_property
    def _pending(self) -> Iterator[PendingRound]:
        forecasts = forecasts_of(self.plan, self.at_once)
        self._expected_jobs = sum(forecast.all_jobs for forecast in forecasts)
        if self.session.reports:
            for line in (line for forecast in forecasts for line in forecast.lines):
                say(line)
        return all_pending(self.plan)

    def steps(self, name: str) -> dict[str, Step]:
        """Return a round's jobs. In a cluster job there are none, since that plans nothing."""
        return self._known[name].file.steps if name in self._known else {}

    def begin(self) -> None:
        """Hand the known rounds over, and start to watch their jobs. The session must hold its locks."""
        with stopping():
            for stale in self.root.glob(f"*/*/{ROUND_FILE}"):  # first, so that a job of a killed run keeps nothing
                stale.unlink()
            shutil.rmtree(self.root, ignore_errors=True)
            cast(TrainerPlan, self.session.plan).begin()
            self._begun_at = time.monotonic()
            for name, pending in self._known.items():
                pending.hand_over(self.root / name)
        self.session.held.callback(shutil.rmtree, self.root, ignore_errors=True)
        self.session.held.callback(self._end)
        self.session.held.enter_context(reporting(self._look, every=SECONDS_BETWEEN_LOOKS))

    def _look(self) -> None:
        """Report new faults, or else the progress."""
        marks = [file for file in self.root.glob(f"{self.run}/*/*") if not file.name.startswith(".")]
        for mark in marks:
            if mark.suffix == ".fault" and mark not in self._faults:
                self._report_fault(mark, mark.read_text(encoding="utf-8").splitlines())
        if not self._faults:
            done = sum(not mark.suffix for mark in marks)
            started = sum(mark.suffix == ".started" for mark in marks)
            self._report_progress(done, started)

    def _report_fault(self, mark: Path, lines: list[str]) -> None:
        self._faults.add(mark)
        if len(self._faults) <= MAX_FAULTS_SHOWN:
            for line in lines:
                say(line)

    def _report_progress(self, done: int, started: int) -> None:
        now = time.monotonic()
        is_due = now - self._reported_at > SECONDS_BETWEEN_LINES
        if self._begun_at is None or not is_due or not self._reported_jobs < done < self._expected_jobs:
            return
        worked = (done + started) / 2  # a running job counts as half
        seconds_left = (now - self._begun_at) * (self._expected_jobs - worked) / worked
        self.session.announce(JobsDone(done, self._expected_jobs, seconds_left))
        self._reported_jobs = done
        self._reported_at = now

    def _end(self) -> None:
        """Report the jobs that ended without a word, and say how to go on."""
        self._look()
        for started in self.root.glob(f"{self.run}/*/*.started"):
            job = started.with_suffix("")
            if not job.exists() and not job.with_suffix(".fault").exists():
                pending = self._known[f"{self.run}/{job.parent.name}"]
                step = pending.file.steps[job.name]
                log = pending.naming.trainings.log(job.name, step.command if step.trains else "score")
                stopped = f"The job for {step.title} was stopped. If its time or memory ran out, raise 'resources'."
                self._report_fault(job, [stopped, f"Its log is {log}"])
        if self._faults:
            count = f"In all, {len(self._faults)} jobs failed. " if len(self._faults) > MAX_FAULTS_SHOWN else ""
            say(f"{count}What has finished is kept, and the same command goes on from there.")
