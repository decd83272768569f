"""A folder's files as one sheet."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd

from taskorder.core.errors import TaskOrderError
from taskorder.core.limits import check_size
from taskorder.data.tables.choices import Choices, header_key
from taskorder.data.tables.columns import few, natural
from taskorder.data.tables.endings import table_name
from taskorder.data.tables.formats import read_file
from taskorder.data.tables.sheets import NoRows, Sheet

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def read_folder(folder: Path, choices: Choices, files_are_tasks: bool) -> Sheet:
    """Its files are parts of one table. With `files_are_tasks`, the column "" has their names."""
    entries = sorted(_entries(folder), key=lambda path: natural(str(path)))
    files = {str(path.relative_to(folder)): path for path in entries if path.is_file() and table_name(path)}
    if files_are_tasks:
        if folder.suffix == ".parquet" or any(path.parent != folder for path in files.values()):
            raise TaskOrderError("It is one data set in parts. Name the task column.")
        if len(set(map(table_name, files.values()))) < len(files):
            raise TaskOrderError("Two files have the same name but for their ending. Keep one of them.")
        check_size(len(files), 0)
    notes, parts = [], dict[str, Sheet]()
    if others := sorted(path.name for path in set(entries) - set(files.values())):
        notes.append(f"Left out what is not a table: {few(others)}.")
    for name, path in files.items():
        try:
            parts[name] = _part(path, path.relative_to(folder).parent.parts, choices)
        except TaskOrderError as error:
            if files_are_tasks or not isinstance(error, NoRows):
                raise TaskOrderError(f"{name}: {error}") from None
    if not parts:
        raise TaskOrderError("It holds no table with rows. Check the path.")
    notes += [f"{name}: {note}" for name, part in parts.items() for note in part.notes]
    sizes, columns = [len(part.rows) for part in parts.values()], _joined(parts, choices)
    if files_are_tasks:
        columns[""] = pd.Series(np.repeat([table_name(path) for path in files.values()], sizes))
    places = np.repeat(list(parts), sizes), np.concatenate([part.rows for part in parts.values()])
    semicolons = any(part.semicolons for part in parts.values())
    return Sheet(next(iter(parts.values())).header, columns, pd.MultiIndex.from_arrays(places), notes, semicolons)


def _entries(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.is_dir() and "=" in path.name:
            yield from _entries(path)
        elif not path.name.startswith((".", "~$")):
            yield path


def _part(path: Path, folders: tuple[str, ...], choices: Choices) -> Sheet:
    """Each of the `folders` that it is in, such as shop=007, gives a column of text."""
    keys = {key: unquote(value) for key, _, value in (folder.partition("=") for folder in folders)}
    sheet = read_file(path, choices.without(list(keys)))
    for key, value in keys.items():
        sheet.columns[key] = pd.Series("" if value == _NO_VALUE else value, index=range(len(sheet.rows)))
    return replace(sheet, header=list(dict.fromkeys([*sheet.header, *keys])))


def _joined(parts: dict[str, Sheet], choices: Choices) -> dict[str, pd.Series]:
    everywhere = set.intersection(*(set(map(header_key, part.columns)) for part in parts.values()))
    for part in parts.values():  # a column that was not chosen need not be in every file
        for name in (name for name in choices.clues(part.header) if header_key(name) not in everywhere):
            part.columns.pop(name, None)
    first = next(iter(parts))
    columns: dict[str, list[pd.Series]] = {name: [] for name in parts[first].columns}
    expected = {header_key(name): name for name in columns}
    for file, part in parts.items():
        own = {header_key(name): name for name in part.columns}
        if odd := sorted((expected | own)[key] for key in expected.keys() ^ own.keys()):
            raise TaskOrderError(f"{file} and {first} differ in the columns {few(odd)}. Make them alike.")
        for name, cells in columns.items():
            cells.append(part.columns[name if name in part.columns else own[header_key(name)]])
    joined = {name: pd.concat(cells, ignore_index=True) for name, cells in columns.items()}
    return {
        name: each.astype("category") if columns[name][0].dtype == "category" else each for name, each in joined.items()
    }
