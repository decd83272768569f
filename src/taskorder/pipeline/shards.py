"""Shards: a row for each run of a block, under the identity of its series."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from taskorder.arrays import Floats, Ints
from taskorder.ella.cell import Cell
from taskorder.files import Damaged
from taskorder.parquet import read_table, write_table
from taskorder.pipeline.series import Series

if TYPE_CHECKING:
    from taskorder.experiment.simulate import Run

SCALARS = ("single_task", "zero_codes", "unscored", "backward_transfer")
_SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("dataset", "orderer", "learner")]
    + [("k", pa.int32()), ("ridge", pa.float64()), ("mu", pa.float64()), ("lam", pa.float64())]
    + [("split", pa.int32()), ("repeat", pa.int32())]
    + [("order", pa.list_(pa.int32())), ("curve", pa.list_(pa.float64()))]
    + [(name, pa.int32() if name == "unscored" else pa.float64()) for name in SCALARS]
)


def write_shard(path: Path, series: Series, runs: Iterable[tuple[Cell, int, int, "Run"]], **about: Any) -> None:
    names = {"dataset": series.dataset, "orderer": series.orderer, "learner": "ella"}
    rows = [names | vars(cell) | {"split": s, "repeat": r} | run._asdict() for cell, s, r, run in runs]
    cells = [asdict(cell) for cell in series.settled_cells()]
    write_table(path, pa.Table.from_pylist(rows, _SCHEMA), series=series.identity, cells=cells, **about)


@dataclass
class Runs:
    """A series in arrays of (cells, splits, repeats, ...), whatever blocks it came in."""

    series: Series
    cells: tuple[Cell, ...]
    curves: Floats
    orders: Ints
    """Padded with -1."""
    scalars: dict[str, Floats]
    about: list[dict[str, Any]]
    """Each shard's metadata."""


def read_series(series: Series, files: list[Path], splits: int, repeats: int) -> Runs:
    """Raises Damaged with every shard that is unreadable, or not of this very series and cell."""
    cells, tables, about, bad = series.settled_cells(), [], [], []
    for path in files:
        try:
            table, metadata = read_table(path)
            if (metadata.get("series"), metadata.get("cells")) != (series.identity, list(map(asdict, cells))):
                raise Damaged([path])
        except Damaged:
            bad.append(path)
        else:
            tables.append(table)
            about.append(metadata | {"runs": len(table)})
    if bad:
        raise Damaged(bad)

    table, place = pa.concat_tables(tables), {(c.k, c.ridge, c.mu, c.lam): i for i, c in enumerate(cells)}
    cell = [place[key] for key in zip(*(table[c].to_pylist() for c in ("k", "ridge", "mu", "lam")), strict=True)]
    split, repeat = table["split"].to_numpy(), table["repeat"].to_numpy()
    row = np.full((len(cells), max(splits, split.max() + 1), max(repeats, repeat.max() + 1)), -1)
    row[cell, split, repeat] = np.arange(len(table))
    row = row[:, :splits, :repeats]
    if (row < 0).any():
        raise Damaged(files)
    curves = table["curve"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
    listed, orders = table["order"].combine_chunks(), np.full(curves.shape, -1, dtype=np.int64)
    orders[np.arange(curves.shape[1]) < listed.value_lengths().to_numpy()[:, None]] = listed.flatten().to_numpy()
    scalars = {name: table[name].to_numpy().astype(float)[row] for name in SCALARS}
    return Runs(series, cells, curves[row], orders[row], scalars, about)
