"""The Snakemake command that runs the shipped workflow, and running it inside a result folder."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from taskorder.core.errors import PARENT, PREFIX, AlreadyReported, TaskOrderError
from taskorder.core.files import atomic_write, write_text
from taskorder.core.fingerprint import digest, is_installed
from taskorder.core.names import joined, parse
from taskorder.core.plugins import Family, Plugin
from taskorder.data.named.download import RAW
from taskorder.pipeline.plan.config import ROOT
from taskorder.pipeline.runtime.processes import no_survivors
from taskorder.pipeline.runtime.progress import GOES_ON, PROGRESS_TAG
from taskorder.store.ownership import WORK

PROFILES = ROOT / "profiles"
COMMAND_LOCK = ".compare.lock"
"""The workflow takes a lock of its own, but a command writes its config and its data before that."""
MAX_LINES_SHOWN = 12
"""Of Snakemake's own output, if it fails for a reason of its own."""


def snakemake(arguments: list[str], own_profile: bool = True) -> list[str]:
    """Return the command that runs the shipped workflow, on all cores unless told otherwise.

    With `own_profile`, a default profile in the working folder takes the place of ours.
    """
    words = _with_shipped_profiles(arguments)
    defaults = [f"--snakefile={ROOT / 'Snakefile'}"]
    has_own_default = any(_is_profile(Path(folder)) for folder in ("default", "profiles/default"))
    if not (own_profile and has_own_default):
        defaults.append(f"--workflow-profile={PROFILES / 'default'}")  # or any folder named default would be taken
    is_placed = any(word.startswith(("-c", "-j", "--cores", "--jobs", "--profile")) for word in words)
    if not is_placed and not os.environ.get("SNAKEMAKE_PROFILE"):
        defaults.append("--cores=all")
    return [sys.executable, "-m", "snakemake", *defaults, *words]


def _with_shipped_profiles(arguments: list[str]) -> list[str]:
    """Return the arguments, with the path of a shipped profile in place of its name, as in `--profile slurm`."""
    words = []
    for argument in arguments:
        words += argument.split("=", 1) if argument.startswith("--profile=") else [argument]
    for place, (option, value) in enumerate(pairwise(words), 1):
        if option == "--profile" and (PROFILES / value).is_dir() and not _is_profile(Path(value)):
            words[place] = str(PROFILES / value)
    return words


def placed(cores: int | None, profile: str | None) -> list[str]:
    """Return the arguments that say where jobs run, for a workflow that runs in another folder."""
    arguments = [f"--cores={cores}"] if cores else []
    if profile:
        arguments.append(f"--profile={Path(profile).resolve() if _is_profile(Path(profile)) else profile}")
    return arguments


def _is_profile(path: Path) -> bool:
    return path.is_file() or any(file for stem in ("config", "profile") for file in path.glob(f"{stem}*.yaml"))


def run_inside(out: Path, config: dict[str, Any], arguments: list[str], environment: dict[str, str]) -> Iterator[str]:
    """Run the workflow in a result folder, and yield its messages and its progress as they come.

    If it fails after a message, that is taken to name the cause. Otherwise the error holds Snakemake's last lines.
    """
    write_text(out / WORK / "compare.json", json.dumps(config, indent=1))
    command = snakemake([f"--configfile={WORK}/compare.json", *arguments], own_profile=False)
    last_lines = deque[str](maxlen=MAX_LINES_SHOWN)
    has_spoken = False
    streams: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    with no_survivors() as end_jobs, subprocess.Popen(command, cwd=out, env=environment, **streams) as process:

        def end_jobs_afterwards() -> None:
            """End the jobs of a Snakemake that was killed, which would hold its output open."""
            process.wait()
            end_jobs()

        watcher = threading.Thread(target=end_jobs_afterwards, daemon=True)
        watcher.start()
        for line in map(str.rstrip, process.stdout or ()):
            if line.startswith(PROGRESS_TAG):
                yield line.removeprefix(PROGRESS_TAG)
            elif line.startswith(PREFIX):
                has_spoken = True
                yield line.removeprefix(PREFIX)
            else:
                last_lines.append(line)
        watcher.join()
    if process.returncode < 0:
        raise TaskOrderError(f"The workflow was killed by signal {-process.returncode}. {GOES_ON}")
    if process.returncode and has_spoken:
        raise AlreadyReported
    if process.returncode:
        raise TaskOrderError("\n".join(["The workflow failed:", *last_lines]))


def from_inside(family: Family, names: list[str], out: Path) -> dict[str, Any]:
    """Return the config's keys for these plug-ins, with paths that hold from inside the result folder."""
    if not names:
        return {}
    listed = []
    custom = {}
    for name in names:
        base, parameters = parse(name)
        plugin = family.find(name)
        if plugin.in_file:
            custom[base] = f"{plugin.file}:{plugin.attribute}"
        listed.append(joined(base, {key: _reachable(value, out) for key, value in parameters.items()}))
    return {f"{family.noun}s": listed, f"custom_{family.noun}s": custom}


def _reachable(value: str, out: Path) -> str:
    """Return a parameter with any file's full path, or with that of a copy where a name could not hold it."""
    if code := re.fullmatch(r"(.+\.py)([:\[].*)", value):  # a learner, as in stand_in=mine.py:Small
        return _reachable(code[1], out) + code[2]
    if not os.path.isfile(value):  # noqa: PTH113 - it never raises, whatever the text
        return value
    full_path = str(Path(value).resolve())
    if not re.search(r"[][,]", full_path):
        return full_path
    copy = Path(WORK, digest(full_path), Path(value).name)
    with atomic_write(out / copy) as temporary:
        shutil.copyfile(full_path, temporary)
    return str(copy)


def environment_for(plugins: list[Plugin]) -> dict[str, str]:
    """Return the workflow's environment, in which all that is found from here is found from the result folder too."""
    folders = [folder for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]
    modules = [plugin for plugin in plugins if not (plugin.in_file or plugin.is_built_in or is_installed(plugin.file))]
    if any(plugin.file.is_relative_to(Path.cwd()) for plugin in modules):
        folders.append(".")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(str(Path(folder).resolve()) for folder in folders)}
    environment.pop("SNAKEMAKE_PROFILE", None)  # it runs here, whatever cluster the user has
    return environment | {
        PARENT: str(os.getpid()),
        "TASKORDER_DATA": str(Path(os.environ.get("TASKORDER_DATA") or RAW).resolve()),
    }
