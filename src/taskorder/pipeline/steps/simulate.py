"""One block of runs of one orderer with one learner."""

import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from taskorder.data import prepared
from taskorder.data.heads import pose
from taskorder.data.protocols import as_tested
from taskorder.data.sample import sample
from taskorder.experiment.simulate import simulate
from taskorder.learners import registry as learners
from taskorder.orderers import registry as orderers
from taskorder.pipeline.blocks import Block
from taskorder.pipeline.jobs import on_dataset, require_unchanged, step_hash
from taskorder.pipeline.reads import Reads
from taskorder.pipeline.series import Simulation
from taskorder.pipeline.writing import write_runs
from taskorder.plugins import Plugin
from taskorder.store.parquet import do_without_pandas


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    """A learner that cannot learn these tasks leaves a shard with its reason, and no runs."""
    series = Simulation.from_job(job)
    if not series.reads:  # no user's code runs
        do_without_pandas()
    plugins = {noun: Plugin(noun, job[noun], source) for noun, source in series.sources.items()}
    tasks, cells, reads = prepared.load(Path(series.prepared)), series.settled_cells(), Reads(series.reads)
    tasks = as_tested(tasks, series.scenario.protocol)
    if series.sampled:
        tasks = sample(tasks, series.seed)
    splits, repeats = Block.parse(output.stem)
    with reads.watching(plugins.values()) if series.reads else nullcontext(), on_dataset(series.dataset):
        learner, orderer = learners.load(plugins["learner"]), orderers.load(plugins["orderer"])
        code = {
            "learner": learners.learner_hash(plugins["learner"], learner),
            "orderer": orderers.orderer_hash(plugins["orderer"], orderer),
        }
        require_unchanged(series.code == code | {"simulation": step_hash("simulate"), "reads": reads.changes()})
        problem = pose(tasks, series.scenario.heads, series.scenario.protocol)[1]
        start, runs = time.process_time(), []
        if not (unfit := learner.unfit(problem)):
            where = series.seed, series.purpose, splits, repeats
            runs = list(
                simulate(tasks, learner, orderer, series.scenario, cells, *where, series.last_only, series.budget)
            )
    require_unchanged(series.code["reads"] == reads.changes())
    write_runs(output, series, tasks, problem, learner, orderer.name, runs, start, cells=cells, unfit=unfit)
