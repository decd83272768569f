"""From runs to a shard of the benchmark."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from taskorder.core.params import Params
from taskorder.core.problem import Problem
from taskorder.core.tasks import TaskSet, is_uneven
from taskorder.data.deal import layout
from taskorder.data.heads import doubt_about_head
from taskorder.experiment.runs import Run
from taskorder.learners.base.learner import Learner
from taskorder.numerics.metrics import metric_of
from taskorder.pipeline.plan.groups import RunGroup
from taskorder.store.shards import runs_table, write_shard
from taskorder.store.versions import versions


def write_runs(
    output: Path,
    group: RunGroup,
    tasks: TaskSet,
    problem: Problem,
    learner: Learner,
    orderer: str,
    runs: Sequence[tuple[Params, int, int, Run]],
    start: float,
    **about: Any,
) -> None:
    """`start` is the process's time when the runs began."""
    about["checks"] = sum(run.check_seconds for *_, run in runs)
    about |= {"seconds": time.process_time() - start - about["checks"], "start_up": start, "versions": versions()}
    about |= {"tasks": tasks.names, "features": tasks._width, "loss": tasks.loss, "notes": tasks.notes}
    about |= layout(tasks) | {
        "dealt": tasks.dealt,
        "uneven": is_uneven(tasks),
        "timed": tasks[0]._times is not None,
        "doubt": doubt_about_head(tasks, problem.heads),
    }
    names = {"dataset": group.dataset, "orderer": orderer, "learner": learner.name}
    rows = [
        names | learner.columns(params) | {"cell": json.dumps(params), "split": split, "repeat": repeat} | _flat(run)
        for params, split, repeat, run in runs
    ]
    write_shard(output, runs_table(rows), group.identity, metric=metric_of(problem).name, **about)


def _flat(run: Run) -> dict[str, Any]:
    return run._asdict() | {"matrix": None if run.matrix is None else run.matrix.ravel()}
