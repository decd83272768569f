"""Columns to features, alike for every task and for a later table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from taskorder.core import limits
from taskorder.core.arrays import Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.names import few
from taskorder.data.encoders.encoder import Encoder
from taskorder.data.scaling import Scaling
from taskorder.data.tables.cells.columns import Categories, Column, Numbers, folded
from taskorder.data.tables.cells.contents import Contents
from taskorder.data.tables.choices import Choices


class Part(NamedTuple):
    """What one column gives: a feature for each of `features`, which for categories stand for `levels`."""

    kind: str
    features: list[str]
    levels: list[str]
    encoder: Encoder | None = None


@dataclass(frozen=True)
class Coding:
    """All that `like` takes from a table. `labels` are the target's values that count as 0, 1 and so on.

    Classes that no task was dealt come last.
    """

    choices: Choices
    parts: dict[str, Part]
    labels: list[str]
    projection: Scaling | None = None
    files: Sequence[Path] = ()
    """The images that the table names."""

    @property
    def encoders(self) -> dict[str, Encoder]:
        return {name: part.encoder for name, part in self.parts.items() if part.encoder}


def part_of(name: str, column: Column, order: Ints, encoder: str | None, notes: list[str]) -> Part:
    if isinstance(column, Contents):
        _ = column.copies  # it names a damaged image before a model is loaded
        own = Encoder.of(column.kind, encoder)
        notes.append(f"{column.kind.capitalize()} of '{name}', encoded by {own}: {own.width:,} features.")
        return Part(column.kind, [f"{name}[{j}]" for j in range(own.width)], [], own)
    if isinstance(column, Categories):
        levels = sorted((column.levels[code] for code in np.unique(column.codes[order])), key=folded)
        if len(levels) > limits.CATEGORIES:
            raise TaskOrderError(
                f"Column '{name}' has {len(levels):,} categories, and the limit is {limits.CATEGORIES}. Exclude it."
            )
        notes.append(f"Column '{name}' is one-hot encoded: {few(levels)}.")
        return Part(column.kind, [f"{name}={level}" for level in levels], levels)
    if column.values.ndim == 2:
        notes.append(f"Vectors of '{name}': {column.values.shape[1]:,} features.")
        return Part(column.kind, [f"{name}[{j}]" for j in range(column.values.shape[1])], [])
    if column.kind == "dates":
        notes.append(f"Dates of '{name}': days since 1970.")
    return Part(column.kind, [name], [])


def truth_as_numbers(column: Column) -> Column:
    """Truth values that had a type in the earlier table are words in a CSV file."""
    if not isinstance(column, Categories) or column.kind != "categories":
        return column
    if not set(words := list(map(folded, column.levels))) <= {"true", "false"}:
        return column
    return Numbers("numbers", lambda: np.append(np.array(words) == "true", np.nan)[column.codes])


def places(column: Categories, levels: list[str], order: Ints) -> tuple[Ints, list[str]]:
    """Each row's place in `levels`, or -1, and the column's own levels that have none."""
    exact = {level: place for place, level in enumerate(levels)}
    known = {folded(level): place for level, place in exact.items()}
    codes = column.codes[order]
    found = np.array([exact.get(level, known.get(folded(level), -1)) for level in column.levels])[codes]
    return found, [column.levels[code] for code in np.unique(codes[found < 0])]


def features(columns: dict[str, Column], parts: list[Part], order: Ints, notes: list[str], keep: bool = True) -> Floats:
    """Of the rows `order`. With `keep`, what is encoded is cached."""
    X, start = np.empty((len(order), sum(len(part.features) for part in parts))), 0
    for (name, column), part in zip(columns.items(), parts, strict=True):
        if isinstance(column, Contents) and part.encoder:
            out = X[:, start : (start := start + len(part.features))]
            part.encoder.fill(out, column.codes[order], column.levels, column.keys, keep)
            continue
        if isinstance(column, Categories):
            found, unseen = places(column, part.levels, order)
            block = found[:, None] == np.arange(len(part.levels))
            if unseen:
                notes.append(f"In '{name}', these are new, and count as none of its categories: {few(unseen)}.")
        else:
            block = column.values[order].reshape(len(order), -1)
        if (column.kind, block.shape[1]) != (part.kind, len(part.features)):
            now, before = (
                f"vectors of {size}" if kind == "vectors" else kind
                for kind, size in ((column.kind, block.shape[1]), (part.kind, len(part.features)))
            )
            raise TaskOrderError(f"Column '{name}' holds {now}, and held {before} in the earlier table. Correct it.")
        X[:, start : (start := start + block.shape[1])] = block
    return X
