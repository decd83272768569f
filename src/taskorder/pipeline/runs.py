"""The jobs that each make one shard of the benchmark."""

import json
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from taskorder.cells import Cell
from taskorder.data import prepared
from taskorder.experiment.simulate import Run, check_suitable, simulate
from taskorder.learners.contract import Learner
from taskorder.metrics import METRICS
from taskorder.orderers import BASELINE
from taskorder.orderers.contract import Orderer
from taskorder.pipeline.blocks import Block
from taskorder.pipeline.series import References, Series, Simulation
from taskorder.store.shards import runs_table, write_shard
from taskorder.store.versions import versions
from taskorder.tasks import TaskSet


def run_simulation(output: Path, series: Simulation, learner: Learner, orderer: Orderer) -> None:
    """A learner that cannot learn these tasks leaves a shard with its reason, and no runs."""
    tasks, cells, start = prepared.load(Path(series.prepared)), series.settled_cells(), time.process_time()
    runs: Iterable[tuple[Cell, int, int, Run]] = []
    if not (unfit := learner.unfit(tasks.loss)):
        check_suitable(tasks, learner, orderer, series.scenario, cells)
        splits, repeats = Block.parse(output.stem)
        runs = simulate(
            tasks,
            learner,
            orderer,
            series.scenario,
            cells,
            series.seed,
            series.purpose,
            splits,
            repeats,
            series.last_only,
        )
    _write(output, series, tasks, learner, orderer.name, runs, start, cells=cells, unfit=unfit)


def run_references(output: Path, series: References) -> None:
    from taskorder.experiment.references import Lines
    from taskorder.experiment.tuning import AT_RANDOM, Tuner

    tasks, lines, start = prepared.load(Path(series.prepared)), Lines(), time.process_time()
    check_suitable(tasks, lines, AT_RANDOM, series.scenario, [])
    cells = lines.chosen(Tuner(tasks, series.scenario, series.seed, **series.tuning, measure="last"))
    splits, repeats = Block.parse(output.stem)
    runs = simulate(tasks, lines, AT_RANDOM, series.scenario, cells, series.seed, "final", splits, repeats, True)
    _write(output, series, tasks, lines, BASELINE, runs, start, cells=cells, unfit="")


def _write(
    output: Path,
    series: Series,
    tasks: TaskSet,
    learner: Learner,
    orderer: str,
    runs: Iterable[tuple[Cell, int, int, Run]],
    start: float,
    **about: Any,
) -> None:
    names = {"dataset": series.dataset, "orderer": orderer, "learner": learner.name}
    rows = [
        names | learner.columns(cell) | {"cell": json.dumps(cell), "split": split, "repeat": repeat} | run._asdict()
        for cell, split, repeat, run in runs
    ]
    about |= {"tasks": tasks.names, "features": len(tasks.features), "loss": tasks.loss, "notes": tasks.notes}
    about |= {"metric": METRICS[tasks.loss].name, "versions": versions()}
    write_shard(output, runs_table(rows), series.identity, seconds=time.process_time() - start, start_up=start, **about)
