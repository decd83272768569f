"""One block of the reference lines."""

import functools
import time
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from taskorder.cells import Cell
from taskorder.data import prepared
from taskorder.data.heads import pose
from taskorder.data.protocols import as_tested
from taskorder.experiment.references import Lines
from taskorder.experiment.runs import Run
from taskorder.experiment.simulate import simulate
from taskorder.experiment.stage import Stage
from taskorder.experiment.tuning import AT_RANDOM, Tuner
from taskorder.pipeline.blocks import Block
from taskorder.pipeline.jobs import on_dataset, require_unchanged, step_hash
from taskorder.pipeline.series import References
from taskorder.pipeline.writing import write_runs
from taskorder.store.parquet import do_without_pandas


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    series, lines, (splits, repeats) = References.from_job(job), Lines(), Block.parse(output.stem)
    require_unchanged(series.code == {"references": step_hash("references")})
    do_without_pandas()
    tasks, start = as_tested(prepared.load(Path(series.prepared)), "transfer"), time.process_time()
    runs: list[tuple[Cell, int, int, Run]] = []
    with on_dataset(series.dataset):
        counts = series.tuning["splits"], series.tuning["repeats"]
        staged = functools.lru_cache(2 * counts[0])(Stage.of)
        cells = lines.chosen(Tuner(tasks, series.scenario, series.seed, *counts, "last", staged), series.scales)
        for split, cell in product(splits, cells):
            scenario = replace(series.scenario, scale=cell["scale"])
            where = series.seed, "final", [split], repeats
            runs += simulate(tasks, lines, AT_RANDOM, scenario, [cell], *where, last_only=True, staged=staged)
    problem = pose(tasks, series.scenario.heads, series.scenario.protocol)[1]
    write_runs(output, series, tasks, problem, lines, AT_RANDOM.name, runs, start, cells=cells, unfit="")
