"""In Snakemake's main process: each round is handed to the rules once the one before is done, and is watched."""

import functools
import json
import shutil
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from taskorder.core.files import write_text
from taskorder.pipeline.runtime.progress import reporting, time_left
from taskorder.pipeline.runtime.session import Session, say, stopping
from taskorder.pipeline.trainer.cost import cost_of
from taskorder.pipeline.trainer.plan import TrainerPlan
from taskorder.pipeline.trainer.work import Work, all_work
from taskorder.store.ownership import WORK

_FAULTS = 3  # so many are shown whole
_PAUSE = 30  # seconds between two lines on progress


class Rounds:
    """Like the session, it writes nothing before `begin`. `at_once` is how many jobs may run side by side."""

    def __init__(self, session: Session, at_once: float) -> None:
        self.session, self.at_once, self.root = session, at_once, session.plan.output / WORK / "rounds"
        self.run, self.begun = uuid.uuid4().hex[:8], 0.0
        self.known: dict[str, Work] = {}
        self.jobs, self.said, self.faults = 0, (0, -float("inf")), set[Path]()

    @property
    def plan(self) -> TrainerPlan:
        return cast(TrainerPlan, self.session.settled())

    def __iter__(self) -> Iterator[str]:
        """The name of each round, which is that of its folder. The caller stops at one that is not done."""
        yield from list(self.known)
        while True:
            with stopping():
                if not (planned := next(self._planned, None)):
                    return
                self.known[name := f"{self.run}/{len(self.known)}"] = planned
                if self.begun:
                    self._hand_over(name)
            yield name

    @functools.cached_property
    def _planned(self) -> Iterator[Work]:
        cost = cost_of(self.plan, self.at_once)
        self.jobs = sum(each.jobs for each in (cost, *cost.stand_ins))
        if self.session.reports:
            say(cost)
        return all_work(self.plan)

    def steps(self, name: str) -> dict[str, Any]:
        """A cluster job plans nothing, and needs to know nothing here."""
        return self.known[name].json["steps"] if name in self.known else {}

    def begin(self) -> None:
        """Once the session holds its locks."""
        with stopping():
            for stale in self.root.glob("*/*/round.json"):  # first, so that a job of a killed run keeps nothing
                stale.unlink()
            shutil.rmtree(self.root, ignore_errors=True)
            cast(TrainerPlan, self.session.plan).begin()
            self.begun = time.monotonic()
            for name in self.known:
                self._hand_over(name)
        self.session.held.callback(shutil.rmtree, self.root, ignore_errors=True)
        self.session.held.callback(self._end)
        self.session.held.enter_context(reporting(self._report, every=0.5))

    def _hand_over(self, name: str) -> None:
        work = self.known[name]
        work.write_rows()
        write_text(self.root / name / "round.json", json.dumps(work.json))

    def _report(self) -> None:
        files = [file for file in self.root.glob(f"{self.run}/*/*") if not file.name.startswith(".")]
        for fault in (file for file in files if file.suffix == ".fault" and file not in self.faults):
            self.faults.add(fault)
            for line in fault.read_text(encoding="utf-8").splitlines() * (len(self.faults) <= _FAULTS):
                say(line)
        done, now = sum(not file.suffix for file in files), time.monotonic()
        if self.said[0] < done < self.jobs and now - self.said[1] > _PAUSE and not self.faults:
            worked = (done + sum(file.suffix == ".started" for file in files)) / 2  # a running job counts as half
            left = (now - self.begun) * (self.jobs - worked) / worked
            say(f"{done:,} of {self.jobs:,} jobs are done, and {time_left(left)}.")
            self.said = done, now

    def _end(self) -> None:
        self._report()
        started = (mark.with_suffix("") for mark in self.root.glob(f"{self.run}/*/*.started"))
        for job in (job for job in started if not (job.exists() or job.with_suffix(".fault").exists())):
            self.faults.add(job)
            if len(self.faults) <= _FAULTS:
                order = self.steps(f"{self.run}/{job.parent.name}")[job.name]["order"]
                say(f"The job for task '{order[-1]}' was stopped. If its time or memory ran out, raise 'resources'.")
                say(f"Its log is {self.plan.trainings.log(job.name, 'train')}")
        if self.faults:
            more = f"In all, {len(self.faults)} jobs failed. " * (len(self.faults) > _FAULTS)
            say(f"{more}What has finished is kept, and the same command goes on from there.")
