"""`order` and `compare` with a trainer: the workflow runs the user's commands, inside the result folder."""

import math
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from taskorder.advice.request import Request
from taskorder.commands.source import Source
from taskorder.commands.terminal import say
from taskorder.commands.workflow import COMMAND_LOCK, environment_for, from_inside, placed, run_inside
from taskorder.core.errors import TaskOrderError
from taskorder.core.plugins import ORDERERS
from taskorder.pipeline.plan.config import STANDS_ALONE, resolve
from taskorder.pipeline.runtime.locks import locked
from taskorder.pipeline.runtime.progress import GOES_ON
from taskorder.pipeline.trainer.forecast import forecasts_of
from taskorder.pipeline.trainer.plan import TrainerPlan
from taskorder.pipeline.trainer.rows import overview
from taskorder.pipeline.trainer.watcher import found_so_far
from taskorder.store.ownership import require_ours
from taskorder.store.results import Results, load_results


class _Placement(NamedTuple):
    arguments: list[str]
    """Snakemake's, which say where jobs run."""
    at_once: float
    """How many jobs may run side by side."""


def with_trainer(request: Request, out: Path) -> Results:
    """Say the cost, run the workflow, and return its results. A dry run ends the process after the cost."""
    config = _config(request)
    plan = TrainerPlan(resolve(config | {"output": str(out)}))
    plan.check()
    placement = _placement(request, plan)
    for forecast in forecasts_of(plan, placement.at_once):
        say("\n".join(forecast.lines))
    if plan.job_resources.get("gpu") and not request.profile:
        say(_on_gpus(plan.gpu_slots, placement))
    if request.dry_run:
        _say_what_was_read(plan)
        sys.exit()

    require_ours(out, plan.files()[plan.output])
    environment = environment_for([member.plugin for member in plan.plugins.orderers.values()])
    plan.forget_rows()
    with locked(out, wait=False, name=COMMAND_LOCK):
        config |= {"output": "."} | from_inside(ORDERERS, config.get("orderers", []), out)
        try:
            for message in run_inside(out, config, placement.arguments, environment):
                say(message)
        except KeyboardInterrupt:
            say("\n".join(["", "Stopped.", *found_so_far(plan), GOES_ON]))
            raise
        return load_results(out)


def _say_what_was_read(plan: TrainerPlan) -> None:
    rows = plan.setting.rows
    if rows:
        in_file = {task.name for task in rows.parts.train}
        names = [name for name in plan.trainers[0].task_names if name in in_file]
        say("\n".join(["", overview(rows, names), "", *plan.notes]).rstrip())


def _config(request: Request) -> dict[str, Any]:
    """Return the workflow's config, with paths that hold from any folder."""
    keys = ("repeats", "budget", "changes", "protocol", "heads", "scale", "seed")
    config = {key: getattr(request, key) for key in keys if getattr(request, key) is not None}
    trainers = [str(Path(trainer).expanduser().absolute()) for trainer in request.trainers]
    config["trainer"] = trainers if len(trainers) > 1 else trainers[0]
    if request.strategies:
        config["strategies"] = list(request.strategies)
    config[STANDS_ALONE] = True
    if request.orderers:
        config["orderers"] = list(request.orderers)
    if request.source is None:
        return config | dict(request.reading)  # which can only be `first`
    source = Source.of(request)
    entry = {"name": source.name}
    if not source.shipped:
        if not os.path.lexists(source.path):
            raise TaskOrderError(f"{source.text} does not exist. Check the path.")
        entry["path"] = str(source.path.absolute())
    return config | {"datasets": [entry | source.options]}


def _placement(request: Request, plan: TrainerPlan) -> _Placement:
    """Return where jobs run. By default a job runs in each slot of GPUs, or else alone, and they share the CPUs."""
    arguments = placed(request.cores, request.profile)
    if request.profile:
        return _Placement(arguments, math.inf)
    if request.cores and not plan.gpu_slots:
        return _Placement(arguments, max(1, request.cores // (plan.threads or 1)))
    slots = len(plan.gpu_slots) or 1
    threads = plan.threads or max(1, (request.cores or joblib.cpu_count()) // slots)
    cores = request.cores or slots * threads
    at_once = max(1, min(slots, cores // threads))
    return _Placement([f"--cores={cores}", "--set-threads", f"training={threads}"], at_once)


def _on_gpus(slots: list[str], placement: _Placement) -> str:
    if not slots:
        return "No GPU is visible, so the commands run without one."
    if placement.at_once == 1:
        return f"One job runs at a time, with CUDA_VISIBLE_DEVICES={slots[0]}."
    return f"Up to {placement.at_once} jobs run at once, and no two of them share a GPU."
