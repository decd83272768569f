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
from pathlib import Path
from typing import Any

from taskorder.core.errors import PARENT, PREFIX, TaskOrderError
from taskorder.core.files import atomic_write, write_text
from taskorder.core.fingerprint import digest, is_installed
from taskorder.core.names import joined, parse
from taskorder.core.plugins import Family, Plugin
from taskorder.data.named.download import RAW
from taskorder.pipeline.plan.config import ROOT
from taskorder.pipeline.runtime.processes import no_survivors
from taskorder.store.ownership import WORK

PROFILES = ROOT / "profiles"


def snakemake(arguments: list[str], own_profile: bool = True) -> list[str]:
    """All cores unless told otherwise. `--profile slurm` and `--profile generic` mean the shipped profiles.

    With `own_profile`, a default profile in the working folder takes the place of ours.
    """
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--profile=") else [word])]
    for i, word in enumerate(words[1:], 1):
        if words[i - 1] == "--profile" and (PROFILES / word).is_dir() and not _is_profile(Path(word)):
            words[i] = str(PROFILES / word)
    defaults = [f"--snakefile={ROOT / 'Snakefile'}"]
    if not (own_profile and any(_is_profile(Path(folder)) for folder in ("default", "profiles/default"))):
        defaults.append(f"--workflow-profile={PROFILES / 'default'}")  # or any folder named default would be taken
    told = any(word.startswith(("-c", "-j", "--cores", "--jobs", "--profile")) for word in words)
    if not told and not os.environ.get("SNAKEMAKE_PROFILE"):
        defaults.append("--cores=all")
    return [sys.executable, "-m", "snakemake", *defaults, *words]


def placed(cores: int | None, profile: str | None) -> list[str]:
    """The arguments that say where jobs run, for a workflow that runs in another folder."""
    if profile and _is_profile(Path(profile)):
        profile = str(Path(profile).resolve())
    return [f"--cores={cores}"] * bool(cores) + [f"--profile={profile}"] * bool(profile)


def _is_profile(path: Path) -> bool:
    return path.is_file() or any(file for stem in ("config", "profile") for file in path.glob(f"{stem}*.yaml"))


def run_inside(out: Path, config: dict[str, Any], arguments: list[str], environment: dict[str, str]) -> Iterator[str]:
    """Our messages, as they come. Snakemake's own talk is shown only if it fails for a reason of its own.

    A failure with messages raises an error that has no text.
    """
    write_text(out / WORK / "compare.json", json.dumps(config, indent=1))
    command = snakemake([f"--configfile={WORK}/compare.json", *arguments], own_profile=False)
    talk, spoken = deque[str](maxlen=12), False
    streams: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    with no_survivors() as end_jobs, subprocess.Popen(command, cwd=out, env=environment, **streams) as process:

        def end_jobs_afterwards() -> None:
            """The jobs of a Snakemake that was killed would hold its output open."""
            process.wait()
            end_jobs()

        watcher = threading.Thread(target=end_jobs_afterwards, daemon=True)
        watcher.start()
        for line in process.stdout or ():
            talk.append(line.rstrip())
            if line.startswith(PREFIX):
                spoken = spoken or not line.endswith(" are left.\n")
                yield talk[-1].removeprefix(PREFIX)
        watcher.join()
    if process.returncode < 0:
        raise TaskOrderError(
            f"The workflow was killed by signal {-process.returncode}. "
            "What has finished is kept, and the same command goes on from there."
        )
    if process.returncode:
        raise TaskOrderError("" if spoken else "\n".join(["The workflow failed:", *talk]))


def from_inside(family: Family, names: list[str], out: Path) -> dict[str, Any]:
    """The workflow runs in the result folder, so files that plug-ins name need paths that hold from there."""
    inside, custom = [], {}
    for name in names:
        (base, parameters), plugin = parse(name), family.find(name)
        if plugin.in_file:
            custom[base] = f"{plugin.file}:{plugin.attribute}"
        inside.append(joined(base, {key: _reachable(value, out) for key, value in parameters.items()}))
    return {f"{family.noun}s": inside, f"custom_{family.noun}s": custom} if names else {}


def _reachable(value: str, out: Path) -> str:
    """A file's full path, or that of a copy where a name could not hold it."""
    if code := re.fullmatch(r"(.+\.py)([:\[].*)", value):  # a learner, as in stand_in=mine.py:Small
        return _reachable(code[1], out) + code[2]
    if not os.path.isfile(value):  # noqa: PTH113 - it never raises, whatever the text
        return value
    if not re.search(r"[][,]", full := str(Path(value).resolve())):
        return full
    copy = Path(WORK, digest(full), Path(value).name)
    with atomic_write(out / copy) as temporary:
        shutil.copyfile(full, temporary)
    return str(copy)


def environment_for(plugins: list[Plugin]) -> dict[str, str]:
    """What is found from here must be found from the result folder too."""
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
