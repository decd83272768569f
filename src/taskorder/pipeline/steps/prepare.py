"""Read a data set, encode any texts or images, and keep it as Parquet."""

import importlib
import os
import sys
from pathlib import Path
from typing import Any

from taskorder.data import prepared
from taskorder.pipeline.plan.datasets import Dataset
from taskorder.pipeline.plan.hashes import require_unchanged
from taskorder.pipeline.plan.inputs import note_all
from taskorder.pipeline.runtime.jobs import on_dataset


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), os.environ.get("TASKORDER_THREADS", "1")))
    dataset = Dataset(job["entry"], Path(job["shards"]))
    reader = importlib.import_module(f"taskorder.{dataset.reader}")  # by name, so that the other is not in the hash
    if dataset.shipped:
        with on_dataset(dataset.name):
            tasks = reader.unprojected(dataset.name, **dataset.options)
    else:
        tasks = reader.unprojected(dataset.raw[0], **dataset.options)
        print(*(f"{dataset.name}: {note}" for note in tasks.notes), sep="\n", file=sys.stderr)
    require_unchanged(dataset.prepared.name == output.name)  # after reading, so that an edit meanwhile shows too
    if tasks._coding and dataset.reads:
        own = dataset.raw[0].resolve()
        note_all(dataset.reads, (file for file in tasks._coding.files if not file.resolve().is_relative_to(own)))
    prepared.save(tasks, output)
