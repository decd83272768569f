"""A FILE's values, taken row by row and written for a user's commands just as the file has them."""

import datetime
import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from taskorder.core.arrays import Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.fingerprint import digest
from taskorder.core.names import few
from taskorder.data.tables.cells.columns import ColumnReader, Numbers
from taskorder.data.tables.cells.inputs import is_answer, is_input
from taskorder.data.tables.cells.sheets import Original, Sheet
from taskorder.data.tables.choices import Choices, header_key

Record = dict[str, Any]
_PLAIN_NUMBER = r"(-?\d+(\.\d+)?([eE][-+]?\d+)?)?"
_USE_JSONL = "Write 'rows: jsonl' in the trainer, to get JSON Lines."
_JSON_NAMES = {str: "strings", int: "numbers", float: "numbers", bool: "booleans", list: "lists", dict: "objects"}


class Values:
    """All rows of a sheet, by their places in it. Files that have the same columns share their columns' types."""

    def __init__(self, sheet: Sheet, choices: Choices) -> None:
        self.sheet = sheet
        self.choices = choices
        self.originals = sheet.originals
        self.starts = np.cumsum([0, *(original.size for original in self.originals)])
        self.optional_keys: dict[str, None] = {}
        """The keys that Parquet gives as null where JSON lacked them, among the files that were converted so far."""
        self._tables: dict[int, pa.Table] = {}
        self._at_odds: set[object] = set()
        """The kinds of files that differ in a key's type, as "A" and 7 do. Each of those is converted alone."""

    def table(self, rows: Ints) -> pa.Table:
        """Return these rows for a Parquet file."""
        pieces = [self._table_of(file).take(rows[places] - self.starts[file]) for file, places in self._by_file(rows)]
        try:
            table = pa.concat_tables(pieces, promote_options="permissive")
        except pa.ArrowException as error:
            raise TaskOrderError(
                f"Parquet cannot hold the rows of several files together ({error}). {_USE_JSONL}"
            ) from None
        if len(pieces) == 1:
            return table
        return table.take(np.argsort(np.concatenate([places for _, places in self._by_file(rows)])))

    def records(self, rows: Ints) -> list[Record]:
        """Return these rows for a file of JSON Lines."""
        found: dict[int, Record] = {}
        for file, places in self._by_file(rows):
            values = self.originals[file].values
            within = rows[places] - self.starts[file]
            if isinstance(values, list):
                records = [values[row] for row in within.tolist()]
            else:
                records = self._table_of(file).take(within).to_pylist()
            found.update(zip(places.tolist(), records, strict=True))
        return [found[place] for place in range(len(rows))]

    def _by_file(self, rows: Ints) -> Iterator[tuple[int, Ints]]:
        """Yield the number of each file that has some of the rows, and their places among `rows`."""
        files = np.searchsorted(self.starts, rows, side="right") - 1
        for file in np.unique(files).tolist():
            yield file, np.flatnonzero(files == file)

    def _table_of(self, file: int) -> pa.Table:
        """Return a file's rows as a table. It is converted together with the files that are like it."""
        original = self.originals[file]
        if isinstance(original.values, pa.Table):
            return original.values
        if file not in self._tables:
            alike = [other for other, each in enumerate(self.originals) if _kind(each) == _kind(original)]
            if original.values is None:
                self._tables |= self._of_cells(alike)
            else:
                if _kind(original) not in self._at_odds:
                    try:
                        self._tables |= self._of_records(alike)
                    except TaskOrderError:
                        self._at_odds.add(_kind(original))
                if file not in self._tables:
                    self._tables |= self._of_records([file])
        return self._tables[file]

    def _cut(self, table: pa.Table, files: list[int]) -> dict[int, pa.Table]:
        sizes = [self.originals[file].size for file in files]
        ends = np.cumsum(sizes).tolist()
        return {file: table.slice(end - size, size) for file, size, end in zip(files, sizes, ends, strict=True)}

    def _of_records(self, files: list[int]) -> dict[int, pa.Table]:
        records = [record for file in files for record in self.originals[file].values or ()]
        optional = _optional_keys(records)
        columns = {}
        for key in dict.fromkeys(key for record in records for key in record):
            try:
                columns[key] = pa.array([record.get(key) for record in records])
            except (pa.ArrowException, OverflowError, UnicodeError) as error:
                raise _inexact(key, str(error)) from None
        self.optional_keys |= dict.fromkeys(optional)
        return self._cut(pa.table(columns), files)

    def _of_cells(self, files: list[int]) -> dict[int, pa.Table]:
        """Convert files of which only the sheet's cells are known, such as CSV."""
        rows = np.concatenate([np.arange(self.starts[file], self.starts[file + 1]) for file in files])
        return self._cut(_typed_table(self.sheet, self.originals[files[0]], rows, self.choices), files)


def _kind(original: Original) -> tuple[object, ...]:
    return type(original.values), original.is_text, frozenset(map(header_key, original.header))


def as_json_lines(records: list[Record]) -> bytes:
    encoder = json.JSONEncoder(default=_as_json)
    try:
        return "".join(f"{encoder.encode(record)}\n" for record in records).encode()
    except TypeError:
        keys = {key for record in records for key, value in record.items() if not _fits_json(value)}
        raise TaskOrderError(f"JSON cannot hold the values of {few(sorted(keys))}. Leave 'rows' out.") from None


def _as_json(value: object) -> str:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return str(value)
    raise TypeError


def _fits_json(value: object) -> bool:
    with suppress(TypeError):
        return bool(json.dumps(value, default=_as_json))
    return False


def table_hash(table: pa.Table) -> str:
    """Return a hash of the values alone, so that no upgrade of a library costs a training."""
    return digest(table.column_names, list(map(_values_hash, table.columns)))


def _values_hash(column: pa.ChunkedArray) -> str:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return hashlib.sha256(column.to_numpy().tobytes()).hexdigest()
    return digest([hashlib.sha256(cell).hexdigest() if type(cell) is bytes else cell for cell in column.to_pylist()])


def _optional_keys(objects: list[Record], path: str = "") -> list[str]:
    """Return the keys, at any depth, that only some objects have. Refuse values that Parquet would change."""
    counts = Counter(key for each in objects for key in each)
    if not counts:
        raise _inexact(path.removesuffix(".") or "the rows", "it has no empty objects")
    optional = []
    for key, count in counts.items():
        if count < len(objects):
            optional.append(path + key)
        values = [each[key] for each in objects if key in each]
        while _one_kind(values, path + key) == "lists":
            values = [item for value in values if value is not None for item in value]
        if _one_kind(values, path + key) == "objects":
            optional += _optional_keys([value for value in values if value is not None], f"{path}{key}.")
    return optional


def _one_kind(values: list[Any], key: str) -> str:
    """Return what the values are in JSON's terms, or "" if all are null."""
    kinds = sorted({_JSON_NAMES[kind] for kind in set(map(type, values)) - {type(None)}})
    if len(kinds) > 1:
        raise _inexact(key, f"it has both {kinds[0]} and {kinds[1]}")
    return kinds[0] if kinds else ""


def _inexact(key: str, why: str) -> TaskOrderError:
    return TaskOrderError(f"Parquet cannot hold the key '{key}' exactly: {why}. {_USE_JSONL}")


def _typed_table(sheet: Sheet, original: Original, rows: Ints, choices: Choices) -> pa.Table:
    """Return some rows of the sheet. In a file of text, numbers become numbers, unless they are codes or text."""
    names = Choices(features=original.header).spelt_as(sheet.header).features  # as the first file spells them
    columns = {name: sheet.columns[name].iloc[rows].reset_index(drop=True) for name in names if name in sheet.columns}
    if original.is_text:
        columns = {name: cells.astype("str") for name, cells in columns.items()}
        reader = ColumnReader(replace(sheet, columns=dict(columns), notes=[]), choices.decimal)
        spelt = choices.spelt_as(sheet.header)
        typed = {name: reader.column(name) for name in columns if name not in (*spelt.categorical, spelt.text)}
        for name, column in typed.items():
            is_code = columns[name].str.fullmatch(r"\s*(0\d+|\d{16,})\s*").any()
            if (is_answer(name) or is_input(name)) and name != spelt.target:  # an answer of $5 or None is no number
                is_code |= not columns[name].str.fullmatch(_PLAIN_NUMBER).all()
            if isinstance(column, Numbers) and column.kind != "dates" and not is_code:
                with suppress(TaskOrderError):  # it stays text
                    columns[name] = _typed(column.values)
    return pa.table({name: _as_arrow(cells) for name, cells in columns.items()})


def _typed(values: np.ndarray) -> pd.Series:
    if values.ndim > 1:
        return pd.Series(list(values))
    return pd.Series(values.astype(int) if (np.abs(values) < 2**53).all() and not (values % 1).any() else values)


def _as_arrow(cells: pd.Series) -> pa.Array:
    """A workbook's column may hold empty text among numbers, or be of no one type."""
    try:
        return pa.array(cells)
    except pa.ArrowException:
        filled = cells.mask(cells.astype(str) == "", None)
        with suppress(pa.ArrowException):
            return pa.array(filled)
        return pa.array(cells.astype(str))
