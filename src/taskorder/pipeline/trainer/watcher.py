"""Watching a run's jobs from Snakemake's main process, and saying what they do and how they fail.

In its round's folder a job leaves STATE.started, and then either STATE or STATE.fault.
"""

import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from taskorder.pipeline.runtime.progress import GOES_ON, time_left
from taskorder.pipeline.runtime.session import Session, say
from taskorder.pipeline.trainer.forecast import Forecast
from taskorder.pipeline.trainer.pending import PendingRound, all_pending
from taskorder.pipeline.trainer.plan import TrainerPlan

MAX_FAULTS_SHOWN = 3
MAX_JOBS_SHOWN = 8
SECONDS_BETWEEN_REPORTS = 15


class StartedJob(NamedTuple):
    round: PendingRound
    output: Path

    @property
    def is_done(self) -> bool:
        return self.output.exists()

    @property
    def fault(self) -> Path:
        return self.output.with_suffix(".fault")

    @property
    def title(self) -> str:
        return self.round.file.steps[self.output.name].title

    @property
    def command(self) -> str:
        """The one that it has come to."""
        step = self.round.file.steps[self.output.name]
        has_checkpoint = self.round.naming.trainings.checkpoints.find(self.output.name)
        return step.command if step.trains and not has_checkpoint else "score"

    @property
    def log(self) -> Path:
        return self.round.naming.trainings.log(self.output.name, self.command)

    @property
    def work(self) -> int:
        """About how long it takes, in jobs that train one task."""
        return max(1, self.round.file.steps[self.output.name].price)

    @property
    def line(self) -> str:
        verb = {"train": "Training", "merge": "Making", "score": "Scoring"}[self.command]
        return f"  {verb} {self.title}. Log: {self.log}"


class Watcher:
    """`rounds` has those that are known so far, by their folders."""

    def __init__(self, session: Session, rounds: Mapping[Path, PendingRound]) -> None:
        self.session = session
        self.rounds = rounds
        self.forecasts: Sequence[Forecast] = ()
        self._begun_at = time.monotonic()
        self._reported: tuple[int, list[Path]] = (0, [])
        """The number of jobs that were done, and the outputs of those that ran."""
        self._reported_at = -math.inf
        self._faults = set[Path]()

    def begin(self) -> None:
        self._begun_at = time.monotonic()

    def look(self) -> None:
        """Report new faults, or else the progress."""
        jobs = self._started()
        done = [job for job in jobs if job.is_done]
        finished = {job.output for job in done}
        running = [job for job in jobs if job.output not in finished]
        self._report_faults(running)
        if running and not self._faults:
            self._report_progress(done, running)

    def end(self) -> None:
        """Report the jobs that ended without a word, and say how to go on."""
        unfinished = [job for job in self._started() if not job.is_done]
        self._report_faults(unfinished)
        for job in unfinished:
            stopped = f"The job for {job.title} was stopped. If its time or memory ran out, raise 'resources'."
            self._report_fault(job, [stopped, f"Its log is {job.log}"])
        if self._faults:
            count = f"In all, {len(self._faults)} jobs failed. " if len(self._faults) > MAX_FAULTS_SHOWN else ""
            for line in [*unfinished[-1].round.best_so_far(), count + GOES_ON]:
                say(line)

    def _started(self) -> list[StartedJob]:
        return [
            StartedJob(pending, mark.with_suffix(""))
            for folder, pending in list(self.rounds.items())
            for mark in sorted(folder.glob("*.started"))
        ]

    def _report_faults(self, jobs: Sequence[StartedJob]) -> None:
        for job in jobs:
            if job.fault.exists():
                self._report_fault(job, job.fault.read_text(encoding="utf-8").splitlines())

    def _report_fault(self, job: StartedJob, lines: list[str]) -> None:
        if job.output in self._faults:
            return
        self._faults.add(job.output)
        if len(self._faults) <= MAX_FAULTS_SHOWN:
            for line in lines:
                say(line)

    def _report_progress(self, done: list[StartedJob], running: list[StartedJob]) -> None:
        """Say what has changed, but not too often. The first estimate of the time left does not wait."""
        now = time.monotonic()
        present = (len(done), [job.output for job in running])
        is_first_estimate = done and not self._reported[0]
        is_due = is_first_estimate or now - self._reported_at > SECONDS_BETWEEN_REPORTS
        if present == self._reported or not is_due:
            return
        self._reported = present
        self._reported_at = now

        expected = sum(forecast.all_jobs for forecast in self.forecasts)
        at_most = "" if all(forecast.is_exact for forecast in self.forecasts) else "at most "
        count = f"{len(done):,} of {at_most}{expected:,} jobs are done"
        if done:
            all_work = expected + sum(job.work - 1 for job in (*done, *running))
            worked = sum(job.work for job in done) + sum(job.work for job in running) / 2
            count += f", and {time_left((now - self._begun_at) * (all_work - worked) / worked)}"
        lines = [" ".join([f"{count}.", *running[-1].round.best_so_far()])]
        lines += [job.line for job in running[:MAX_JOBS_SHOWN]]
        if running[MAX_JOBS_SHOWN:]:
            lines.append(f"  In all, {len(running):,} jobs are running.")
        for line in lines:
            self.session.announce(line)


def found_so_far(plan: TrainerPlan) -> list[str]:
    """Return a sentence on the best model of a run that was stopped, if it has one."""
    pending = next(all_pending(plan), None)
    return pending.best_so_far() if pending else []
