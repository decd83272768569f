"""Shards: the runs of one block, under the identity of their run group."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from taskorder.core.arrays import Floats, Ints
from taskorder.core.files import Damaged
from taskorder.core.params import Params
from taskorder.store.parquet import read_table, write_table

SCALARS = ("zero_codes", "unscored", "backward_transfer", "labels")
_SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("dataset", "orderer", "learner", "cell")]
    + [("k", pa.int32()), ("ridge", pa.float64()), ("mu", pa.float64()), ("lam", pa.float64())]
    + [("split", pa.int32()), ("repeat", pa.int32())]
    + [("order", pa.list_(pa.int32())), ("curve", pa.list_(pa.float64()))]
    + [(name, pa.int32() if name == "unscored" else pa.float64()) for name in SCALARS]
    + [("trainings", pa.int64()), ("matrix", pa.list_(pa.float64())), ("names", pa.list_(pa.string()))]
    + [("number", pa.int32()), ("other_rows", pa.float64())]
    + [("served", pa.list_(pa.float64())), ("chance", pa.list_(pa.float64()))]
)


class Shard(NamedTuple):
    path: Path
    table: pa.Table
    about: dict[str, Any]


def write_shard(path: Path, table: pa.Table, identity: dict[str, Any], **about: Any) -> None:
    write_table(path, table, series=identity, **about)


def read_shards(
    files: Iterable[Path], identity: dict[str, Any], param_grid: Sequence[Params] | None = None
) -> list[Shard]:
    """Raises Damaged with every shard that is unreadable, or not of this very run group and these settings."""
    shards, bad = [], []
    for path in files:
        try:
            table, about = read_table(path)
            if about.get("series") != identity or (param_grid is not None and about["cells"] != list(param_grid)):
                raise Damaged([path])
        except Damaged:
            bad.append(path)
        else:
            shards.append(Shard(path, table, about))
    if bad:
        raise Damaged(bad)
    return shards


def runs_table(rows: list[dict[str, Any]]) -> pa.Table:
    """A row for each run. Its `params` is JSON, and its `matrix` is flat, a step after another."""
    return pa.Table.from_pylist(rows, _SCHEMA)


@dataclass
class Runs:
    """A run group in arrays of (params, splits, repeats, ...), whatever blocks it came in."""

    param_grid: list[Params]
    curves: Floats
    orders: Ints
    """Padded with -1."""
    scalars: dict[str, Floats]

    @classmethod
    def of(cls, shards: Sequence[Shard], splits: int, repeats: int) -> "Runs":
        table, param_grid, row = _arranged(shards, splits, repeats)
        row = row[..., 0]
        curves = table["curve"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
        listed = table["order"].combine_chunks()
        lengths = listed.value_lengths().to_numpy()
        orders = np.full((len(table), lengths.max()), -1, dtype=np.int64)
        orders[np.arange(lengths.max()) < lengths[:, None]] = listed.flatten().to_numpy()
        scalars = {name: table[name].to_numpy().astype(float)[row] for name in SCALARS}
        return cls(param_grid, curves[row], orders[row], scalars)


@dataclass
class Matrices:
    """A run group of the retention protocol with one setting, in arrays of (splits, repeats, orders, ...)."""

    scores: Floats
    names: NDArray[np.object_]
    """Of the tasks, as they were learned."""
    trainings: Ints
    labels: Floats

    @classmethod
    def of(cls, shards: Sequence[Shard], splits: int, repeats: int) -> "Matrices":
        table, _, (row,) = _arranged(shards, splits, repeats)
        names = table["names"].combine_chunks().flatten().to_numpy(zero_copy_only=False).reshape(len(table), -1)
        scores = table["matrix"].combine_chunks().flatten().to_numpy().reshape(len(table), -1, names.shape[1])
        return cls(scores[row], names[row], *(table[name].to_numpy()[row] for name in ("trainings", "labels")))


def column(shards: Sequence[Shard], name: str, splits: int, repeats: int) -> Floats:
    """Of numbers, or of lists of them, as (params, splits, repeats, ...). An empty field is NaN."""
    table, _, row = _arranged(shards, splits, repeats)
    values = table[name].combine_chunks()
    if pa.types.is_list(values.type):
        return values.flatten().to_numpy().reshape(len(table), -1)[row[..., 0]]
    return values.to_numpy(zero_copy_only=False)[row[..., 0]]


def _arranged(shards: Sequence[Shard], splits: int, repeats: int) -> tuple[pa.Table, list[Params], Ints]:
    """The shards as one table, its settings, and its row for each setting, split, repeat and number."""
    table = pa.concat_tables([shard.table for shard in shards])
    texts = table["cell"].combine_chunks().dictionary_encode()
    param_grid = [json.loads(text) for text in texts.dictionary.to_pylist()]
    split, repeat, number = (table[name].to_numpy() for name in ("split", "repeat", "number"))
    row = np.full((len(param_grid), max(splits, split.max() + 1), max(repeats, repeat.max() + 1), number.max() + 1), -1)
    row[texts.indices.to_numpy(), split, repeat, number] = np.arange(len(table))
    row = row[:, :splits, :repeats]
    if (row < 0).any():
        raise Damaged([shard.path for shard in shards])
    return table, param_grid, row
