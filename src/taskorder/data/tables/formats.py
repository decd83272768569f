"""A file or a folder to a sheet, by its ending."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
import numpy as np
import pandas as pd
from pandas.io.common import get_handle

from taskorder.data.tables import sheets
from taskorder.data.tables.choices import Choices, header_key
from taskorder.data.tables.columns import UnsavedFormula, few, natural
from taskorder.data.tables.sheets import HEAD, Row, Sheet
from taskorder.errors import TaskOrderError, unknown
from taskorder.limits import check_size

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_TEXT = re.compile(r"\.(csv|tsv|txt|tab)(\.(gz|bz2|xz|zip))?$", re.IGNORECASE)
_FORMATS = "Save it as CSV, Parquet, Feather, xlsx, Stata or .npz."


def read_file(path: Path, choices: Choices) -> Sheet:
    """Whatever has no other known ending is taken for text."""
    try:
        return _READERS.get(".parquet" if path.is_dir() else path.suffix.lower(), _text)(path, choices)
    except (TaskOrderError, MemoryError, PermissionError):
        raise
    except Exception as error:  # each library has its own ways to fail on a broken file
        cause = " ".join(str(error).split())[:200]
        raise TaskOrderError(f"It cannot be read as {path.suffix or 'a table'} ({cause}). Save it again.") from None


def read_folder(folder: Path, choices: Choices) -> Sheet:
    """With a task column, its files are parts of one table. Without, each is a task, named in the column ""."""
    visible = [path for path in folder.iterdir() if not path.name.startswith((".", "~$"))]
    visible.sort(key=lambda path: natural(path.name))
    files = [p for p in visible if p.is_file() and (_TEXT.search(p.name) or p.suffix.lower() in _READERS)]
    if choices.task and all(_READERS.get(path.suffix.lower()) is _arrow for path in files):
        return read_file(folder, choices)
    if not files or folder.suffix == ".parquet":
        raise TaskOrderError("It holds no table for each task. If it is one Parquet data set, name the task column.")
    stems = [_TEXT.sub("", path.name) if _TEXT.search(path.name) else path.stem for path in files]
    if len(set(stems)) < len(files):
        raise TaskOrderError("Two files have the same name but for their ending. Keep one of them.")
    check_size(len(files), 0)
    notes, parts, columns = [], list[Sheet](), dict[str, list[pd.Series]]()
    if others := sorted(path.name for path in set(visible) - set(files)):
        notes.append(f"Left out what is not a table: {few(others)}.")
    for path in files:
        try:
            parts.append(part := read_file(path, choices))
        except TaskOrderError as error:
            raise TaskOrderError(f"{path.name}: {error}") from None
        first, own = ({header_key(name): name for name in sheet.columns} for sheet in (parts[0], part))
        if odd := sorted((first | own)[key] for key in first.keys() ^ own.keys()):
            raise TaskOrderError(f"{path.name} and {files[0].name} differ in the columns {few(odd)}. Make them alike.")
        for name in parts[0].columns:
            columns.setdefault(name, []).append(part.columns[name if name in part.columns else own[header_key(name)]])
        notes += [f"{path.name}: {note}" for note in part.notes]
    sizes = [len(part.rows) for part in parts]
    whole = {name: pd.concat(each, ignore_index=True) for name, each in columns.items()}
    places = np.repeat([path.name for path in files], sizes), np.concatenate([part.rows for part in parts])
    whole[""] = pd.Series(np.repeat(stems, sizes))
    return Sheet(parts[0].header, whole, pd.MultiIndex.from_arrays(places), notes, any(p.semicolons for p in parts))


def _text(path: Path, choices: Choices) -> Sheet:
    def opened(**options: Any) -> Any:
        return get_handle(path, compression="infer", **options)

    if not (encoding := choices.encoding):
        with opened(mode="rb", is_text=False) as file:
            found = chardet.detect(data := file.handle.read(), max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
        encoding = found["encoding"] or "utf-8"
        del data
    other_format = f"It is not a table in {encoding} text" if _TEXT.search(path.name) else "Its format is not read"
    try:
        with opened(mode="r", encoding=encoding) as file:
            head = "".join(islice(file.handle, HEAD))
        tried = {each: list(_rows(io.StringIO(head, newline=""), each, strict=False)) for each in ",;\t|"}
        fits = {each: sheets.header_at(rows, choices.roles) is not None for each, rows in tried.items()}
        if not any(fits.values()) and re.search(r"\A\W?\s*[{\[<]|[\0-\x08]", head):  # JSON, XML, or no text at all
            raise UnicodeError
        delimiter = max(tried, key=lambda each: (fits[each], sheets.usual_width(tried[each])))
        with opened(mode="r", encoding=encoding) as file:
            sheet = sheets.from_rows(_rows(file.handle, delimiter, True), choices, "str", row_names=delimiter != ",")
    except (UnicodeError, LookupError):
        raise TaskOrderError(f"{other_format}. {_FORMATS} If it is CSV, give its encoding.") from None
    if "1252" in encoding and not choices.encoding:
        sheet.notes.append("It is not UTF-8, and was read as Windows-1252. If names look wrong, give its encoding.")
    return replace(sheet, semicolons=delimiter == ";")


def _rows(lines: Iterable[str], delimiter: str, strict: bool) -> Iterator[Row]:
    reader, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            spans = strict and reader.line_num > number
            if spans and any(cell.count(delimiter) >= len(cells) - 1 for cell in cells if "\n" in cell):
                raise csv.Error("a quoted cell swallows the next rows")
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise TaskOrderError(f"Row {number} cannot be read ({error}). Look for a stray quotation mark.") from None


def _workbook(path: Path, choices: Choices) -> Sheet:
    import openpyxl

    def rows(title: str) -> Iterator[Row]:
        book[title].reset_dimensions()  # many programs store them wrongly
        return enumerate(([_cell_value(cell) for cell in row] for row in book[title].iter_rows()), 1)

    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        titles = [sheet.title for sheet in book.worksheets]
        if choices.sheet is not None and choices.sheet not in titles:
            raise unknown("sheet", choices.sheet, titles)
        heads = {title: list(islice(rows(title), HEAD)) for title in ([choices.sheet] if choices.sheet else titles)}
        fitting = [title for title, head in heads.items() if sheets.header_at(head, choices.roles) is not None]
        if len(fitting) > 1:
            raise TaskOrderError(f"The sheets {', '.join(fitting)} all have these columns. Name one as the sheet.")
        title = next(iter(fitting or heads))
        sheet = sheets.from_rows(_as_shown(rows(title), book[title]._get_source().read()), choices, "object")
    if len(titles) > 1:
        sheet.notes.append(f"Read the sheet '{title}', of {len(titles)}.")
    return sheet


def _cell_value(cell: Any) -> object:
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format or ""):  # shown as 007
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else cell.value


def _as_shown(rows: Iterator[Row], xml: bytes) -> Iterator[Row]:
    """Fills merged cells downward, and marks formulas with no value. openpyxl streams a sheet without either."""
    from openpyxl.utils import column_index_from_string as number_of

    changes: dict[int, list[tuple[int, bool]]] = {}
    for letters, top, bottom in re.findall(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"', xml):
        for row in range(int(top) + 1, int(bottom) + 1):
            changes.setdefault(row, []).append((number_of(letters.decode()) - 1, True))
    unsaved = rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
    for letters, row in re.findall(unsaved, xml):
        changes.setdefault(int(row), []).append((number_of(letters.decode()) - 1, False))
    above: list[Any] = []
    for number, cells in rows:
        for column, merged in changes.get(number, ()):
            for each in (cells, above):
                each += [""] * (column + 1 - len(each))
            cells[column] = above[column] if merged else UnsavedFormula()
        above = cells.copy()
        yield number, cells


def _arrow(path: Path, choices: Choices) -> Sheet:
    import pyarrow as pa
    import pyarrow.dataset as ds

    kind = "feather" if path.suffix.lower() in (".feather", ".arrow") else "parquet"
    data = ds.dataset(path, format=kind, partitioning="hive")
    if path.is_dir() and (keys := re.findall("([^/=]+)=[^/]*/", str(Path(data.files[0]).relative_to(path)))):
        as_text = pa.schema(dict.fromkeys(keys, pa.string()))  # or shop=007 would become 7
        data = ds.dataset(path, format=kind, partitioning=ds.partitioning(as_text, flavor="hive"))
    stored = [name for name in data.schema.names if not name.startswith("__index_level_")]
    names = dict(zip(sheets.column_names(stored), stored, strict=True))
    table = data.to_table([names[name] for name in choices.needed(list(names), data.count_rows())])
    frame = table.to_pandas(integer_object_nulls=True)
    sheet = sheets.from_frame(
        frame, replace(choices, exclude=(), categorical=(), features=choices.candidates([*names]))
    )
    return replace(sheet, header=[*dict.fromkeys([*sheet.columns, *names])])


def _stata(path: Path, choices: Choices) -> Sheet:
    with warnings.catch_warnings(action="ignore"):
        return sheets.from_frame(pd.read_stata(path), choices)


def _npz(path: Path, choices: Choices) -> Sheet:
    """Each array as long as the target is a column. One of more dimensions is a column of vectors."""
    with np.load(path) as arrays:
        size = len(arrays[choices.spelt_as(arrays.files).target])
        whole = {name: array.reshape(size, -1) for name, array in arrays.items() if array.shape[:1] == (size,)}
        others = [name for name in arrays.files if name not in whole]
    cells = {name: list(array) if array.shape[1] > 1 else array[:, 0] for name, array in whole.items()}
    sheet = sheets.from_frame(pd.DataFrame(cells), choices)
    if others:
        sheet.notes.append(f"Left out arrays of another length than the target: {few(others)}.")
    return sheet


_READERS: dict[str, Callable[[Path, Choices], Sheet]] = {
    **dict.fromkeys((".parquet", ".pq", ".feather", ".arrow"), _arrow),
    **dict.fromkeys((".xlsx", ".xlsm"), _workbook),
    ".dta": _stata,
    ".npz": _npz,
}
