"""One Snakemake process: the checks before any job, the downloads, the locks, and the notice at exit.

Making one changes nothing on disk, and uses no network. Only `begin` does, when jobs are about to run.
"""

import atexit
import gc
import json
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from taskorder.core.errors import PREFIX, TaskOrderError
from taskorder.data.named import download
from taskorder.data.offline import is_offline
from taskorder.pipeline.plan.config import STANDS_ALONE, local_config, resolve
from taskorder.pipeline.plan.costs import Work
from taskorder.pipeline.plan.datasets import Dataset
from taskorder.pipeline.plan.plan import Plan
from taskorder.pipeline.runtime.locks import locked
from taskorder.pipeline.runtime.processes import end_descendants, when_parent_ends
from taskorder.pipeline.runtime.progress import PROGRESS_TAG, Progress, reporting
from taskorder.store.ownership import require_ours, start_record
from taskorder.store.results import read_provenance


class Session:
    """`written` is the config as the user typed it. In a cluster job, the checks and downloads are already done."""

    def __init__(
        self, overrides: Mapping[str, Any], written: Mapping[str, Any], in_job: bool, plan_of: Callable[..., Plan]
    ) -> None:
        self.attempts = Path(".snakemake/taskorder", uuid.uuid4().hex)
        """Where this run's downloads say how they went."""
        self.held, self.reports = ExitStack(), STANDS_ALONE not in overrides  # a command speaks for itself
        self._rechecked: Plan | None = None
        self._plan_of = plan_of
        with stopping():
            config = resolve(overrides, written)
            datasets = [Dataset(entry, Path(config["shards"]), bool(config["trainer"])) for entry in config["datasets"]]
            may_download = not in_job and not is_offline()
            self._awaited = [(each, files) for each in datasets if may_download and (files := each.to_download())]
            self.downloads = {file.name: file for _, files in self._awaited for file in files}
            awaited = {each.name for each, _ in self._awaited}
            self.obstacles = {each.name: each.obstacle() for each in datasets if each.name not in awaited}
            config["datasets"] = [each.public_entry for each in datasets]
            self.plan = self._plan(config, check=not in_job)
            """Until the downloads are settled, it counts on them all."""
            if not in_job:
                self._require_ours()
                if keys := ", ".join(local_config(overrides)):
                    say(f"The config.yaml of this folder sets: {keys}.")
        atexit.register(gc.freeze)  # which saves a last collection of all that Snakemake has loaded
        if not in_job:  # `onsuccess` is silent when there was nothing to do
            atexit.register(self._farewell)

    def begin(self, rules: Collection[str]) -> None:
        """Take the locks, and start to report progress. `rules` are those that the targets need."""

        def wanted() -> list[Work]:
            plan = self._rechecked or self.plan
            return plan.runs * ("gather" in rules) + plan.curricula * ("curriculum" in rules)

        with stopping():
            self.held.enter_context(locked(self.plan.output, wait=False))
            self.held.enter_context(locked(self.plan.shards, wait=True, name=".shards.lock"))
            self._require_ours()  # the wait may have been long
            for folder, files in self.plan.files(ever=True).items():
                if folder.is_dir():
                    start_record(folder, files)
        self.held.callback(shutil.rmtree, self.attempts, ignore_errors=True)
        if self.reports and wanted():
            progress = Progress(self.plan.shards, wanted)
            self.held.enter_context(reporting(lambda: say(progress.status()), every=60))
        when_parent_ends(_end_with_jobs)
        if self.downloads:  # in a job's command, a password could be printed
            os.environ[download.ADDRESSES] = json.dumps({file: each.urls for file, each in self.downloads.items()})

    def announce(self, progress: str) -> None:
        """Tell the user how far the jobs have come, or tell the command that speaks for this run."""
        if self.reports:
            say(progress)
        else:
            print(PROGRESS_TAG + progress, file=sys.stderr, flush=True)

    def settled(self) -> Plan:
        """The plan, once every download has been tried."""
        if tried := [(dataset, files) for dataset, files in self._awaited if dataset.name not in self.obstacles]:
            for dataset, files in tried:
                failures = {file: (self.attempts / file.name).read_text(encoding="utf-8") for file in files}
                reasons = (dataset.unavailable(text, bool(file.sha256)) for file, text in failures.items() if text)
                self.obstacles[dataset.name] = next(reasons, "")
            with stopping():
                self.plan = self._plan(self.plan.config, check=False)
        return self.plan

    def without_doubt(self, plan: Plan) -> Plan:
        with stopping():
            self._rechecked = plan.without_doubt()
            return self._rechecked

    def _require_ours(self) -> None:
        """Snakemake removes a job's outputs before it runs, whoever wrote them."""
        for folder, files in self.plan.files().items():
            require_ours(folder, files)

    def _plan(self, config: dict[str, Any], check: bool) -> Plan:
        missing = {name: obstacle for name, obstacle in self.obstacles.items() if obstacle}
        plan = self._plan_of(config, missing)
        if check:
            plan.check()
        if missing and (config["require_all_datasets"] or not plan.datasets):
            raise TaskOrderError(f"\n{PREFIX}".join(missing.values()))
        return plan

    def _farewell(self) -> None:
        lines, plan = list(filter(None, self.obstacles.values())), self.plan
        with suppress(OSError, TaskOrderError):  # no results yet
            if self.reports and plan.is_current("figures"):
                lines = [*read_provenance(plan.output)["notices"], *lines, f"The report is {plan.output}/report.html"]
        for line in lines:
            say(line)
        self.held.close()


def _end_with_jobs() -> None:
    """End the run at once. A command that is killed outright must not leave its jobs running."""
    end_descendants()
    os._exit(1)


def say(message: object) -> None:
    print(f"{PREFIX}{message}", file=sys.stderr, flush=True)


@contextmanager
def stopping() -> Iterator[None]:
    try:
        yield
    except (TaskOrderError, OSError) as error:
        say(error)
        os._exit(1)  # Snakemake would print any exception with a traceback
