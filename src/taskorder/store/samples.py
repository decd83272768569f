"""A few runs of each run group, kept in a result folder, by which other code can show that its numbers agree."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from taskorder.store.parquet import read_table, write_table
from taskorder.store.results import SAMPLE
from taskorder.store.shards import SCALARS, Shard, runs_table

SPLITS, REPEATS = 3, 2  # of a run group, which are run again before it is reused from a baseline
_EXACT = ("cell", "split", "repeat", "order", "names", "trainings")
_ROUNDED = ("curve", "matrix", *SCALARS)

Sample = list[dict[str, Any]]
"""Rows of shards."""


def sample_of(shards: Iterable[Shard], splits: int, repeats: int) -> Sample:
    """The first of the runs that are wanted. Shards may hold more, and some twice."""
    rows = {}
    for table in (shard.table for shard in shards):
        split, repeat = (table[name].to_numpy() for name in ("split", "repeat"))
        for row in table.filter((split < min(splits, SPLITS)) & (repeat < min(repeats, REPEATS))).to_pylist():
            rows[row["cell"], row["split"], row["repeat"]] = row
    return [rows[key] for key in sorted(rows)]


def agree(one: Sample, other: Sample) -> bool:
    """Whether `one` has the runs of `other`: the same orders, and the same scores but for rounding."""

    def close(a: Any, b: Any) -> bool:
        a, b = np.array(a, dtype=float), np.array(b, dtype=float)  # None becomes NaN
        return a.shape == b.shape and np.allclose(a, b, rtol=1e-7, atol=1e-9, equal_nan=True)

    param_grid = {row["cell"] for row in other}
    one = [row for row in one if row["cell"] in param_grid]  # a later release may fit more reference lines
    return len(one) == len(other) > 0 and all(
        all(a[name] == b[name] for name in _EXACT) and all(close(a[name], b[name]) for name in _ROUNDED)
        for a, b in zip(one, other, strict=True)
    )


def write_samples(folder: Path, samples: Mapping[str, Sample]) -> None:
    table = runs_table([row for sample in samples.values() for row in sample])
    write_table(folder / SAMPLE, table, series=[[key, len(sample)] for key, sample in samples.items()])


def read_samples(folder: Path) -> dict[str, Sample]:
    table, about = read_table(folder / SAMPLE)
    rows = iter(table.to_pylist())
    return {key: [next(rows) for _ in range(count)] for key, count in about["series"]}
