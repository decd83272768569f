"""One block of seeds of a curriculum."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from taskorder.experiment.curricula.runs import ExampleRuns
from taskorder.pipeline.plan.blocks import Block
from taskorder.pipeline.plan.groups import CurriculumRuns
from taskorder.pipeline.plan.hashes import require_unchanged, step_hash
from taskorder.pipeline.runtime.jobs import on_dataset
from taskorder.store.shards import write_shard


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    runs = CurriculumRuns.from_job(job)
    require_unchanged(runs.code == {"curriculum": step_hash("train")})
    with on_dataset(runs.dataset):
        examples = ExampleRuns(runs.prepared, runs.training, runs.seed)
    rows: list[dict[str, Any]] = []
    for seed in Block.parse(output.stem).splits:
        if runs.curriculum:
            rows += examples.curriculum(seed, **runs.curriculum)
        if runs.intrinsic:
            rows += examples.intrinsic(seed, **runs.intrinsic)
    write_shard(output, pa.Table.from_pylist(rows), runs.identity, metric=examples.metric)
