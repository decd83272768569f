"""A file to a sheet, by its ending."""

import bz2
import csv
import gzip
import io
import lzma
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

import chardet
import numpy as np
import pandas as pd

from taskorder.core.errors import TaskOrderError, unknown
from taskorder.data.tables import sheets
from taskorder.data.tables.choices import Choices
from taskorder.data.tables.columns import UnsavedFormula, few
from taskorder.data.tables.endings import SAVE_AS, TEXT, TYPED
from taskorder.data.tables.sheets import HEAD, Row, Sheet

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_LONGEST = 100_000_000  # letters in a cell. The csv module's own limit is too short for a vector


def read_file(path: Path, choices: Choices) -> Sheet:
    """Whatever has no other known ending is taken for text."""
    try:
        typed = TYPED.search(path.name)
        return (_READERS[typed[1].lower()] if typed else _text)(path, choices)
    except (TaskOrderError, MemoryError, PermissionError):
        raise
    except Exception as error:  # each library has its own ways to fail on a broken file
        cause = " ".join(str(error).split())[:200]
        raise TaskOrderError(f"It cannot be read as {path.suffix or 'a table'} ({cause}). Save it again.") from None


def _only_member(path: Path, mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not Path(name).name.startswith(".")]
        if len(names) != 1:
            raise TaskOrderError(f"It holds {len(names)} files. Unpack it, and give the folder or one of them.")
        return archive.open(names[0])


def _text(path: Path, choices: Choices) -> Sheet:
    opened = _OPENERS.get(path.suffix.lower(), open)
    if not (encoding := choices.encoding):
        with opened(path, "rb") as file:
            found = chardet.detect(data := file.read(), max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
        encoding = found["encoding"] or "utf-8"
        del data
    other_format = f"It is not a table in {encoding} text" if TEXT.search(path.name) else "Its format is not read"
    try:
        with io.TextIOWrapper(opened(path, "rb"), encoding, newline="") as file:
            head = "".join(islice(file, HEAD))
        tried = {each: list(_rows(io.StringIO(head, newline=""), each)) for each in ",;\t|"}
        fits = {each: sheets.header_at(rows, choices.roles) is not None for each, rows in tried.items()}
        if not any(fits.values()) and re.search(r"\A\W?\s*[{\[<]|[\0-\x08]", head):  # JSON, XML, or no text at all
            raise UnicodeError
        delimiter = max(tried, key=lambda each: (fits[each], sheets.usual_width(tried[each])))
        spaced = f"{delimiter} " in head.partition("\n")[0]  # otherwise a comma before a space is that of a sentence
        separator = re.escape(delimiter) + "(?! )" * (not spaced)
        with io.TextIOWrapper(opened(path, "rb"), encoding, newline="") as file:
            sheet = sheets.from_rows(_rows(file, delimiter, separator), choices, "str", row_names=delimiter != ",")
    except (UnicodeError, LookupError):
        raise TaskOrderError(f"{other_format}. {SAVE_AS} If it is CSV, give its encoding.") from None
    if "1252" in encoding and not choices.encoding:
        sheet.notes.append("It is not UTF-8, and was read as Windows-1252. If names look wrong, give its encoding.")
    return replace(sheet, semicolons=delimiter == ";")


def _rows(lines: Iterable[str], delimiter: str, separator: str = "") -> Iterator[Row]:
    """With the pattern of the file's `separator`, a row that cannot be read is refused."""
    csv.field_size_limit(_LONGEST)
    reader, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if separator and reader.line_num > number and _holds_rows(cells, delimiter, separator):
                raise csv.Error("a quoted cell swallows the next rows")
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        if separator:
            fix = "Look for a stray quotation mark. If there is none, save the table as Parquet or xlsx."
            raise TaskOrderError(f"Row {number} cannot be read ({error}). {fix}") from None


def _holds_rows(cells: list[str], delimiter: str, separator: str) -> bool:
    """Whether most lines of a row are as wide as the whole, unlike those of an address or a comment."""
    lines = [line for line in delimiter.join(cells).splitlines() if line.strip()]
    wide = [line for line in lines if len(re.findall(separator, line)) >= len(cells) - 1]
    return len(wide) > max(1, len(lines) / 2)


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
    """Of what pandas saves beside the columns, it takes the index, and which columns are categories or periods."""
    import pyarrow.dataset as ds

    data = ds.dataset(path, format="feather" if path.suffix.lower() in (".feather", ".arrow") else "parquet")
    saved, size, stored = data.schema.pandas_metadata or {}, data.count_rows(), set(data.schema.names)
    index, cells = saved.get("index_columns", []), dict[str, pd.Series]()
    if index and isinstance(span := index[0], dict):  # a range, which is no column
        numbers = pd.Series(range(span["start"], span["stop"], span["step"]))
        index = [span["name"]] if span["name"] and span["name"] not in stored and len(numbers) == size else []
        cells = dict.fromkeys(index, numbers)
    header = [name for name in data.schema.names if name not in index]
    header = [name for name in (*index, *header) if not str(name).startswith("__index_level_")]
    names = dict(zip(sheets.column_names(header), header, strict=True))
    needed = choices.needed(list(names), size)
    table = data.to_table([names[name] for name in needed if names[name] in stored])
    cells |= dict(zip(table.column_names, map(sheets.from_arrow, table.columns), strict=True))
    for name, about in {about["field_name"]: about for about in saved.get("columns", ())}.items():
        if name in cells and about["pandas_type"] == "categorical":
            cells[name] = cells[name].astype("category")
        elif name in cells and about["numpy_type"].startswith("period["):
            cells[name] = pd.Series(pd.PeriodDtype(about["numpy_type"]).__from_arrow__(table[name]))
    return sheets.from_columns(list(names), {name: cells[names[name]] for name in needed}, size, choices)


def _stata(path: Path, choices: Choices) -> Sheet:
    """A column is categories if all its values have labels. One with a label for 99 alone is still numbers."""
    with warnings.catch_warnings(action="ignore"):
        frame = pd.read_stata(path, convert_categoricals=False)
        labelled = pd.read_stata(path, columns=choices.needed(list(frame.columns)))
    for name, cells in labelled.select_dtypes("category").items():
        if cells.cat.categories.inferred_type == "string":
            frame[name] = cells
    return sheets.from_frame(frame, choices)


def _npz(path: Path, choices: Choices) -> Sheet:
    """Each array as long as the target is a column. One of more dimensions is a column of vectors."""
    with np.load(path) as file:
        spelt, arrays = choices.spelt_as(file.files), {}
        for name in file.files:
            try:
                arrays[name] = file[name]
            except ValueError:  # pickled, and so not safe to open
                if name in spelt.roles or name in choices.candidates(file.files):
                    fix = "Save it with .astype(str) or .astype(float), or exclude it."
                    raise TaskOrderError(f"The array '{name}' holds Python objects. {fix}") from None
        size, header = len(arrays[spelt.target]), file.files
    whole = {name: array.reshape(size, -1) for name, array in arrays.items() if array.shape[:1] == (size,)}
    cells = {name: pd.Series(list(array) if array.shape[1] > 1 else array[:, 0]) for name, array in whole.items()}
    others = [name for name in choices.candidates(header) if name not in whole and name not in spelt.features]
    if odd := [name for name in choices.needed(header) if name not in {*whole, *others, *choices.clues(header)}]:
        raise TaskOrderError(f"The array '{odd[0]}' is not as long as the target. Give it a row for each target.")
    sheet = sheets.from_columns([name for name in header if name not in others], cells, size, choices)
    if others:
        sheet.notes.append(f"Left out arrays of another length than the target: {few(others)}.")
    return sheet


_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _only_member}
_READERS: dict[str, Callable[[Path, Choices], Sheet]] = {
    **dict.fromkeys(("parquet", "pq", "feather", "arrow"), _arrow),
    **dict.fromkeys(("xlsx", "xlsm"), _workbook),
    "dta": _stata,
    "npz": _npz,
}
