"""From runs to a shard of the benchmark."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from taskorder.cells import Cell
from taskorder.data.heads import doubt_about_head
from taskorder.experiment.runs import Run
from taskorder.learners.contract import Learner
from taskorder.metrics import metric_of
from taskorder.pipeline.series import Series
from taskorder.problem import Problem
from taskorder.store.shards import runs_table, write_shard
from taskorder.store.versions import versions
from taskorder.tasks import TaskSet, is_uneven


def write_runs(
    output: Path,
    series: Series,
    tasks: TaskSet,
    problem: Problem,
    learner: Learner,
    orderer: str,
    runs: Sequence[tuple[Cell, int, int, Run]],
    start: float,
    **about: Any,
) -> None:
    """`start` is the process's time when the runs began."""
    about["checks"] = sum(run.check_seconds for *_, run in runs)
    about |= {"seconds": time.process_time() - start - about["checks"], "start_up": start, "versions": versions()}
    about |= {"tasks": tasks.names, "features": tasks._width, "loss": tasks.loss, "notes": tasks.notes}
    about |= {
        "dealt": tasks.dealt,
        "uneven": is_uneven(tasks),
        "timed": tasks[0]._times is not None,
        "doubt": doubt_about_head(tasks, problem.heads),
    }
    names = {"dataset": series.dataset, "orderer": orderer, "learner": learner.name}
    rows = [
        names | learner.columns(cell) | {"cell": json.dumps(cell), "split": split, "repeat": repeat} | _flat(run)
        for cell, split, repeat, run in runs
    ]
    write_shard(output, runs_table(rows), series.identity, metric=metric_of(problem).name, **about)


def _flat(run: Run) -> dict[str, Any]:
    return run._asdict() | {"matrix": None if run.matrix is None else run.matrix.ravel()}
