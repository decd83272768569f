"""How a job's process is started."""

import os
import shlex
import sys
from typing import Any

from taskorder.core.errors import PARENT
from taskorder.core.fingerprint import PACKAGE
from taskorder.pipeline.plan.config import ROOT

ALLOCATOR = {"MALLOC_TOP_PAD_": 2**26, "MALLOC_MMAP_THRESHOLD_": 2**25}
"""Without these, glibc hands a step's work arrays back to the system each time, which costs a tenth of a run."""


def job_command(own_python: bool) -> str:
    """Under `--sdm conda` a job takes the Python of its environment."""
    words = [sys.executable if own_python else "python", "-P", ROOT / "workflow/job.py", PACKAGE]
    allocator = " ".join(f"{name}={value}" for name, value in ALLOCATOR.items())
    return f"{allocator} {PARENT}=$PPID {shlex.join(map(str, words))}"


def quote_scripts(executor_settings: Any) -> None:
    """Snakemake gives a profile's scripts their full paths, and puts those in shell commands without quotes.

    It runs the cancel command with no shell, so that one must stay as it is.
    """
    for name in ("submit_cmd", "status_cmd"):
        if (command := getattr(executor_settings, name, None)) and os.path.isfile(command):  # noqa: PTH113
            setattr(executor_settings, name, shlex.quote(command))


def quote_python() -> None:
    """The same goes for the path of Python, in the command of a cluster job."""
    if (quoted := shlex.quote(sys.executable)) != sys.executable:
        from snakemake_interface_executor_plugins.executors.real import RealExecutor

        executor: Any = RealExecutor
        plain, bare = executor.format_job_exec, f"{sys.executable} -m "
        executor.format_job_exec = lambda self, job: plain(self, job).replace(bare, f"{quoted} -m ")
