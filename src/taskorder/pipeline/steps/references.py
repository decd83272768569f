"""One block of the reference lines."""

import functools
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from taskorder.core.params import Params
from taskorder.core.tasks import TaskSet
from taskorder.data import prepared
from taskorder.data.heads import pose
from taskorder.data.protocols import as_tested
from taskorder.experiment import order_free
from taskorder.experiment.prepared_split import PreparedSplit
from taskorder.experiment.references import Lines
from taskorder.experiment.runs import Run
from taskorder.experiment.simulate import simulate
from taskorder.experiment.tuning import AT_RANDOM, Tuner
from taskorder.pipeline.plan.blocks import Block
from taskorder.pipeline.plan.groups import References
from taskorder.pipeline.plan.hashes import require_unchanged, step_hash
from taskorder.pipeline.runtime.jobs import on_dataset
from taskorder.pipeline.runtime.write_shards import write_runs
from taskorder.store.parquet import do_without_pandas

Runs = Iterator[tuple[Params, int, int, Run]]


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    group, block = References.from_job(job), Block.parse(output.stem)
    require_unchanged(group.code == {"references": step_hash("references")})
    do_without_pandas()
    tasks, start = as_tested(prepared.load(Path(group.prepared)), group.scenario.protocol), time.process_time()
    with on_dataset(group.dataset):
        runs = list((_order_free if group.scenario.retention else _simple_fits)(tasks, group, block))
    problem = pose(tasks, group.scenario.heads, group.scenario.protocol)[1]
    param_grid = list({params["line"]: params for params, *_ in runs}.values())
    write_runs(output, group, tasks, problem, Lines(), AT_RANDOM.name, runs, start, cells=param_grid, unfit="")


def _simple_fits(tasks: TaskSet, group: References, block: Block) -> Runs:
    lines, counts = Lines(), (group.tuning["splits"], group.tuning["repeats"])
    prepare = functools.lru_cache(2 * counts[0])(PreparedSplit.of)
    param_grid = lines.chosen(Tuner(tasks, group.scenario, group.seed, *counts, "last", prepare), group.scales)
    for split, params in product(block.splits, param_grid):
        scenario = replace(group.scenario, scale=params["scale"])
        where = group.seed, "final", [split], block.repeats
        yield from simulate(tasks, lines, AT_RANDOM, scenario, [params], *where, last_only=True, prepare=prepare)


def _order_free(tasks: TaskSet, group: References, block: Block) -> Runs:
    for number in block.splits:
        split = PreparedSplit.of(tasks, key := (group.seed, "final", number), group.scenario)
        for line, scores in order_free.scores(split.train, split.metric, split.problem, key).items():
            run = Run(np.arange(len(scores)), scores.mean(keepdims=True), served=scores, chance=split.chance)
            yield {"line": line}, number, 0, run
