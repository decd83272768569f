"""From runs to a shard of the benchmark."""

import json
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from taskorder.cells import Cell
from taskorder.experiment.simulate import Run
from taskorder.learners.contract import Learner
from taskorder.metrics import METRICS
from taskorder.pipeline.series import Series
from taskorder.store.shards import runs_table, write_shard
from taskorder.store.versions import versions
from taskorder.tasks import TaskSet


def write_runs(
    output: Path,
    series: Series,
    tasks: TaskSet,
    learner: Learner,
    orderer: str,
    runs: Iterable[tuple[Cell, int, int, Run]],
    start: float,
    **about: Any,
) -> None:
    """`start` is the process's time when the runs began."""
    about |= {"seconds": time.process_time() - start, "start_up": start, "versions": versions()}
    about |= {"tasks": tasks.names, "features": len(tasks.features), "loss": tasks.loss, "notes": tasks.notes}
    names = {"dataset": series.dataset, "orderer": orderer, "learner": learner.name}
    rows = [
        names | learner.columns(cell) | {"cell": json.dumps(cell), "split": split, "repeat": repeat} | run._asdict()
        for cell, split, repeat, run in runs
    ]
    write_shard(output, runs_table(rows), series.identity, metric=METRICS[tasks.loss].name, **about)
