"""A folder's files as one sheet."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa

from taskorder.core.errors import TaskOrderError
from taskorder.core.limits import check_size
from taskorder.core.names import few
from taskorder.data.split_names import Side
from taskorder.data.tables.cells.sheets import NoRows, NotATable, Sheet
from taskorder.data.tables.choices import Choices, header_key
from taskorder.data.tables.files.endings import table_name
from taskorder.data.tables.files.formats import read_file
from taskorder.data.tables.files.layout import TableFile, layout_of

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def read_folder(folder: Path, choices: Choices, files_are_tasks: bool) -> Sheet:
    """Read its files as parts of one table. With `files_are_tasks`, the column "" has each row's task."""
    layout = layout_of(folder, files_are_tasks)
    if files_are_tasks:
        _require_tasks(folder, layout.tables)
    parts = dict[str, Sheet]()
    tables = []
    for table in layout.tables:
        name = table.path.relative_to(folder)
        try:
            parts[str(name)] = _part(table, name.parent.parts, choices)
            tables.append(table)
        except NotATable:
            layout.passed_over.append(table.path)
        except TaskOrderError as error:
            if (files_are_tasks and not table.side) or not isinstance(error, NoRows):
                raise TaskOrderError(f"{name}: {error}") from None
    if not parts:
        names = few(sorted(path.name for path in layout.passed_over))
        others = f" These are neither tables nor arrays of JSON objects: {names}." if names else ""
        raise TaskOrderError(f"It holds no table with rows. Check the path.{others}")
    if len({(table.path.parent, table_name(table.path)) for table in tables}) < len(tables) and files_are_tasks:
        raise TaskOrderError("Two files have the same name, apart from their extensions. Keep one of them.")

    if not choices.numbered:
        _require_alike(
            {name: parts[name] for name, table in zip(parts, tables, strict=True) if table.side != Side.TEST}, choices
        )
    sheet = _joined(parts)
    sheet.passed_over = sorted(str(path.relative_to(folder)) for path in layout.passed_over)
    if sheet.passed_over:
        sheet.notes.insert(0, f"Left out what is not a table of the data: {few(sheet.passed_over)}.")
    sizes = [len(part.rows) for part in parts.values()]
    if files_are_tasks:
        sheet.columns[""] = pd.Series(np.repeat([table.task for table in tables], sizes))
    if any(table.side for table in tables):
        sheet.sides = np.repeat([table.side for table in tables], sizes)
    return sheet


def _require_tasks(folder: Path, tables: list[TableFile]) -> None:
    in_partitions = any("=" in part for table in tables for part in table.path.parent.relative_to(folder).parts)
    if folder.suffix == ".parquet" or in_partitions or not all(table.task for table in tables):
        what = "splits" if any(table.side != Side.OPEN for table in tables) else "parts"
        raise TaskOrderError(f"It holds one data set in {what}. Name the task column.")
    check_size(len({table.task for table in tables}), 0)


def _part(table: TableFile, folders: tuple[str, ...], choices: Choices) -> Sheet:
    """Read one file. Each partition among the `folders` that it is in, such as shop=007, gives a column of text."""
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder)
    keys = {key: "" if value == _NO_VALUE else unquote(value) for key, value in pairs}
    try:
        sheet = read_file(table.path, choices.without(list(keys)))
    except TaskOrderError:
        if table.side != Side.TEST or not choices.target:
            raise
        sheet = read_file(table.path, choices.without([*keys, choices.target]))  # a test set may come with no labels
    if not keys:
        return sheet
    for key, value in keys.items():
        sheet.columns[key] = pd.Series(value, index=range(len(sheet.rows)))
    (original,) = sheet.originals
    values = original.values
    if isinstance(values, list):
        values = [record | keys for record in values]
    elif values is not None:
        for key in (key for key in keys if key not in original.header):
            values = values.append_column(key, pa.repeat(keys[key], len(values)))
    header = list(dict.fromkeys([*sheet.header, *keys]))
    return replace(sheet, header=header, originals=[original._replace(header=header, values=values)])


def _joined(parts: dict[str, Sheet]) -> Sheet:
    """Return the parts as one sheet. A column that a part lacks is empty there."""
    spellings: dict[str, str] = {}
    for part in parts.values():
        spellings = {header_key(name): name for name in part.header} | spellings
    first = next(iter(parts.values()))
    header = list(first.header)
    pieces = defaultdict[str, list[pd.Series]](list)
    start = 0
    for part in parts.values():
        for name, cells in part.columns.items():
            common = spellings[header_key(name)]
            is_own = name in header or common in part.columns
            pieces[name if is_own else common].append(cells.set_axis(range(start, start + len(part.rows))))
        header = list(dict.fromkeys([*header, *pieces]))
        start += len(part.rows)
    columns = {name: _concatenated(cells, start) for name, cells in pieces.items()}

    sizes = [len(part.rows) for part in parts.values()]
    places = np.repeat(list(parts), sizes), np.concatenate([part.rows for part in parts.values()])
    sheet = Sheet(header, columns, pd.MultiIndex.from_arrays(places))
    for name, part in parts.items():
        sheet.notes += [f"{name}: {note}" for note in part.notes]
        sheet.semicolons |= part.semicolons
        for column, classes in part.class_names.items():
            sheet.class_names[column] = list(dict.fromkeys([*sheet.class_names.get(column, ()), *classes]))
    sheet.originals = [original for part in parts.values() for original in part.originals]
    return sheet


def _concatenated(pieces: list[pd.Series], size: int) -> pd.Series:
    cells = pd.concat(pieces)
    if len(cells) < size:
        cells = cells.astype(object) if cells.dtype.kind in "biu" else cells  # or they would become floats
        cells = cells.reindex(range(size))
    return cells.astype("category") if pieces[0].dtype == "category" else cells


def _require_alike(parts: dict[str, Sheet], choices: Choices) -> None:
    """Refuse tables whose columns differ. JSON records are free to, and so is a column that was not chosen."""
    columns = [set(map(header_key, part.columns)) for part in parts.values()]
    everywhere = set.intersection(*columns) if columns else set()
    for part in parts.values():
        for name in choices.clues(part.header):
            if header_key(name) not in everywhere:
                part.columns.pop(name, None)
    tables = {file: part for file, part in parts.items() if not part.is_json}
    first = next(iter(tables), "")
    for file, part in tables.items():
        expected = {header_key(name): name for name in tables[first].columns}
        found = {header_key(name): name for name in part.columns}
        if odd := sorted((expected | found)[key] for key in expected.keys() ^ found.keys()):
            raise TaskOrderError(f"{file} and {first} differ in the columns {few(odd)}. Make them alike.")
