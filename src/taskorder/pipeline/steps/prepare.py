"""Read a data set, and keep it as Parquet."""

import importlib
import sys
from pathlib import Path
from typing import Any

from taskorder.data import prepared
from taskorder.pipeline.plan.datasets import Dataset
from taskorder.pipeline.plan.hashes import require_unchanged
from taskorder.pipeline.runtime.jobs import on_dataset


def main(output: Path, entry: dict[str, Any], inputs: list[Path]) -> None:
    dataset = Dataset(entry)
    reader = importlib.import_module(f"taskorder.{dataset.reader}")  # by name, so that the other is not in the hash
    if dataset.shipped:
        with on_dataset(dataset.name):
            tasks = reader.unprojected(dataset.name, **dataset.options)
    else:
        tasks = reader.unprojected(dataset.raw[0], **dataset.options)
        print(*(f"{dataset.name}: {note}" for note in tasks.notes), sep="\n", file=sys.stderr)
    require_unchanged(dataset.prepared.name == output.name)  # after reading, so that an edit meanwhile shows too
    prepared.save(tasks, output)
