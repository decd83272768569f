"""One block of the reference lines."""

import functools
import time
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from taskorder.core.params import Params
from taskorder.data import prepared
from taskorder.data.heads import pose
from taskorder.data.protocols import as_tested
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


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    group, lines, (splits, repeats) = References.from_job(job), Lines(), Block.parse(output.stem)
    require_unchanged(group.code == {"references": step_hash("references")})
    do_without_pandas()
    tasks, start = as_tested(prepared.load(Path(group.prepared)), "transfer"), time.process_time()
    runs: list[tuple[Params, int, int, Run]] = []
    with on_dataset(group.dataset):
        counts = group.tuning["splits"], group.tuning["repeats"]
        prepare = functools.lru_cache(2 * counts[0])(PreparedSplit.of)
        param_grid = lines.chosen(Tuner(tasks, group.scenario, group.seed, *counts, "last", prepare), group.scales)
        for split, params in product(splits, param_grid):
            scenario = replace(group.scenario, scale=params["scale"])
            where = group.seed, "final", [split], repeats
            runs += simulate(tasks, lines, AT_RANDOM, scenario, [params], *where, last_only=True, prepare=prepare)
    problem = pose(tasks, group.scenario.heads, group.scenario.protocol)[1]
    write_runs(output, group, tasks, problem, lines, AT_RANDOM.name, runs, start, cells=param_grid, unfit="")
