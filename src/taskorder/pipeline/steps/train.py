"""One block of seeds of a lesson."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from taskorder.pipeline.blocks import Block
from taskorder.pipeline.jobs import on_dataset, require_unchanged, step_hash
from taskorder.pipeline.series import Lesson
from taskorder.store.shards import write_shard
from taskorder.studies.curricula.train import Course


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    lesson = Lesson.from_job(job)
    require_unchanged(lesson.code == {"curriculum": step_hash("train")})
    with on_dataset(lesson.dataset):
        course = Course(lesson.prepared, lesson.training, lesson.seed)
    rows: list[dict[str, Any]] = []
    for seed in Block.parse(output.stem).splits:
        if lesson.curriculum:
            rows += course.curriculum(seed, **lesson.curriculum)
        if lesson.intrinsic:
            rows += course.intrinsic(seed, **lesson.intrinsic)
    write_shard(output, pa.Table.from_pylist(rows), lesson.identity, metric=course.metric)
