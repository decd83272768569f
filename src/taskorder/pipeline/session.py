"""The start and the end of a Snakemake run: checks before any job, and the notice at exit."""

import atexit
import os
import shlex
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from taskorder.errors import TaskOrderError
from taskorder.files import write_text
from taskorder.fingerprint import PACKAGE
from taskorder.names import slug
from taskorder.pipeline.config import ROOT, resolve
from taskorder.pipeline.datasets import Dataset
from taskorder.pipeline.plan import Plan
from taskorder.store.results import read_provenance

PREFIX = "taskorder: "


def start(overrides: Mapping[str, Any], in_job: bool) -> Plan:
    """The plan, or an exit with a short message. In a cluster job the checks are already done."""
    try:
        config = resolve(overrides)
        datasets = [Dataset(entry) for entry in config["datasets"]]
        if not in_job:
            Plan(config, [dataset.name for dataset in datasets]).check()
        with ThreadPoolExecutor() as pool:
            obstacles = pool.map(lambda dataset: dataset.obstacle(may_ask=not in_job), datasets)
        missing = {d.name: f"{d.title} is not available. {o}" for d, o in zip(datasets, obstacles, strict=True) if o}
        if missing and (config["require_all_datasets"] or len(missing) == len(datasets)):
            raise TaskOrderError(f"\n{PREFIX}".join(missing.values()))
        plan = Plan(config, missing)
    except (TaskOrderError, OSError) as error:
        _stop(error)
    if not in_job:  # `onsuccess` is silent when there was nothing to do
        atexit.register(_farewell, plan, list(missing.values()))
    return plan


def job_command(own_python: bool) -> str:
    """Under `--sdm conda` a job takes the Python of its environment."""
    words = [sys.executable if own_python else "python", "-P", ROOT / "workflow/job.py", PACKAGE]
    # glibc would hand a step's work arrays back to the system each time, which costs a tenth of a run.
    return "MALLOC_TOP_PAD_=67108864 MALLOC_MMAP_THRESHOLD_=33554432 " + shlex.join(map(str, words))


def stamp(output: Path, key: str, in_job: bool) -> Path:
    """An input for the rule that makes `output`, whose name is fixed: it is new whenever `key` is.

    Snakemake misses a change of params once .snakemake/ is lost. This file goes with it, and comes back new.
    """
    path = _stamp_path(output)
    if not in_job and not (path.exists() and path.read_text() == key):
        try:
            write_text(path, key)
        except TaskOrderError as error:
            _stop(error)
    return path


def _stamp_path(output: Path) -> Path:
    return Path(".snakemake/taskorder", slug(str(output)))


def _stop(error: Exception) -> NoReturn:
    print(f"{PREFIX}{error}", file=sys.stderr, flush=True)
    os._exit(1)  # Snakemake would print any exception with a traceback


def _farewell(plan: Plan, lines: list[str]) -> None:
    page = plan.output / "report.html"
    with suppress(OSError, TaskOrderError):  # no results yet
        if page.stat().st_mtime >= _stamp_path(page).stat().st_mtime:
            lines = [*read_provenance(plan.output)["notices"], *lines, f"The report is {page}"]
    for line in lines:
        print(PREFIX + line, file=sys.stderr)
