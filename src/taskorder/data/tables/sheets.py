"""A file as people save it, to a table under its header. Cells of text files stay text here."""

import codecs
import csv
import io
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from taskorder.errors import TaskOrderError, unknown
from taskorder.limits import check_size

Row = tuple[int, list[str]]

TEXT, WORKBOOK, PARQUET = (".csv", ".tsv", ".txt", ".tab"), (".xlsx", ".xlsm"), (".parquet", ".pq")
_DELIMITERS = ",;\t|"
_HEAD = 200  # rows searched for the header
_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


@dataclass
class Sheet:
    """The frame's index says where each row stands: its number, or (file, number) in a folder."""

    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    semicolons: bool = False


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", re.sub("[\0\ufeff\u200b]", "", text)).split())


def header_key(name: object) -> str:
    """Headers match whatever their letter case, and their spaces, hyphens or underscores."""
    return re.sub(r"[ _-]+", " ", tidy(str(name)).casefold())


def read_sheet(path: Path, wanted: Sequence[str], encoding: str | None, sheet: str | None) -> Sheet:
    """The header is the first row that has every `wanted` name."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers", ".gz", ".zip"):
        raise TaskOrderError(f"A {suffix} file cannot be read. Save it as .xlsx or .csv.")
    if suffix not in WORKBOOK + PARQUET:
        return _read_text(path, wanted, encoding)
    try:
        return _read_workbook(path, wanted, sheet) if suffix in WORKBOOK else from_frame(_read_parquet(path))
    except TaskOrderError:
        raise
    except Exception as error:  # each library has its own ways to fail on a broken file
        raise TaskOrderError(f"It cannot be read as {suffix} ({error}). Save it again.") from None


def from_frame(frame: pd.DataFrame) -> Sheet:
    frame = frame.reset_index([name for name in frame.index.names if name and name not in frame.columns])
    return Sheet(frame.set_axis(_names(map(str, frame.columns)), axis=1).set_axis(range(1, len(frame) + 1)))


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    with path.open("rb") as file:
        table = pq.ParquetFile(file)
        check_size(1, len(table.schema_arrow) - 2, rows=table.metadata.num_rows)
        return table.read().to_pandas()


def _read_text(path: Path, wanted: Sequence[str], encoding: str | None) -> Sheet:
    guessed = encoding or _encoding(path)
    try:
        with path.open(encoding=guessed, newline="") as file:
            head = "".join(islice(file, _HEAD))
            tried = {each: list(_rows(io.StringIO(head, newline=""), each, strict=False)) for each in _DELIMITERS}
            delimiter = max(tried, key=lambda d: (_header_at(tried[d], wanted) is not None, _usual_width(tried[d])))
            file.seek(0)
            sheet = _under_header(_rows(file, delimiter, strict=True), wanted)
    except (UnicodeError, LookupError):
        raise TaskOrderError(f"It is not text in {guessed}. Save it as UTF-8, or give its encoding.") from None
    if guessed == "cp1252" and not encoding:
        sheet.notes.append("It is not UTF-8, and was read as Windows-1252. If names look wrong, give its encoding.")
    sheet.semicolons = delimiter == ";"
    return sheet


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(4096)
        if marked := next((name for mark, name in _MARKS.items() if start.startswith(mark)), None):
            return marked
        if start.count(0) > len(start) / 4:
            return "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
        file.seek(0)
        try:
            for _ in codecs.iterdecode(iter(lambda: file.read(2**20), b""), "utf-8"):
                pass
        except UnicodeDecodeError:
            return "cp1252"
    return "utf-8-sig"


def _rows(lines: Iterable[str], delimiter: str, strict: bool) -> Iterator[Row]:
    reader, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if (
                strict
                and reader.line_num > number
                and any(c.count(delimiter) >= len(cells) - 1 for c in cells if "\n" in c)
            ):
                raise csv.Error("a quoted cell swallows the next rows")
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise TaskOrderError(f"Row {number} cannot be read ({error}). Look for a stray quotation mark.") from None


def _read_workbook(path: Path, wanted: Sequence[str], name: str | None) -> Sheet:
    import openpyxl

    def rows(title: str) -> Iterator[Row]:
        book[title].reset_dimensions()  # many programs store them wrongly
        return enumerate(([_cell_text(cell) for cell in row] for row in book[title].iter_rows()), 1)

    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        titles = [sheet.title for sheet in book.worksheets]
        if name is not None and name not in titles:
            raise unknown("sheet", name, titles)
        fitting = (
            [name] if name else [t for t in titles if _header_at(list(islice(rows(t), _HEAD)), wanted) is not None]
        )
        if len(fitting) > 1:
            raise TaskOrderError(f"The sheets {', '.join(fitting)} all have these columns. Name one as the sheet.")
        sheet = _under_header(rows((fitting or titles)[0]), wanted)
    sheet.notes += [f"Read the sheet '{fitting[0]}', of {len(titles)}."] if len(titles) > 1 else []
    return sheet


def _cell_text(cell: Any) -> str:
    value = cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):  # shown as 007
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)


def _header_at(head: list[Row], wanted: Sequence[str]) -> int | None:
    keys = set(map(header_key, wanted))
    return next(
        (i for i, (_, cells) in enumerate(head) if len(cells) > 1 and keys <= set(map(header_key, cells))), None
    )


def _usual_width(head: list[Row]) -> int:
    widths = Counter(width for _, cells in head if (width := _filled(cells)))
    return widths.most_common(1)[0][0] if widths else 0


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _names(cells: Iterable[str]) -> list[str]:
    names = [tidy(cell) or f"Unnamed: {i + 1}" for i, cell in enumerate(cells)]
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise TaskOrderError(f"{count} columns are named '{name}'. Give each its own name.")
    return names


def _under_header(rows: Iterator[Row], wanted: Sequence[str]) -> Sheet:
    head = list(islice(rows, _HEAD))
    at = _header_at(head, wanted)
    if at is None:
        header = next((cells for _, cells in head if _filled(cells) >= max(1, _usual_width(head))), None)
        if header is None:
            raise TaskOrderError("It is empty.")
        absent = next((name for name in wanted if header_key(name) not in map(header_key, header)), wanted[0])
        raise unknown("column", absent, [tidy(cell)[:40] for cell in header[:50]])
    header = head[at][1]
    names, notes, remarks = _names(header), [], []
    if any(_filled(cells) for _, cells in head[:at]):
        notes.append(f"The header is row {head[at][0]}. What stands above it is left out.")

    def body() -> Iterator[Row]:
        for number, cells in chain(head[at + 1 :], rows):
            if len(cells) != len(names) or not (cells[0].strip() and cells[-1].strip()) or cells == header:
                if _filled(cells[len(names) :]):
                    raise TaskOrderError(
                        f"Row {number} has {len(cells)} cells, and the header has {len(names)}. "
                        "Put quotation marks around any cell that holds the separator."
                    )
                if cells == header or (_filled(cells) == 1 and len(names) > 2 and not _is_digits(cells)):
                    remarks.append(number)
                    continue
                if not _filled(cells):
                    continue
            yield number, cells[: len(names)] + [""] * (len(names) - len(cells))

    parts, count, kept = [], 0, body()
    while chunk := list(islice(kept, 1 + 500_000 // len(names))):  # as Python strings, cells take ten times the room
        check_size(1, len(names) - 2, rows=(count := count + len(chunk)))
        numbers, cells = zip(*chunk, strict=True)
        parts.append(pd.DataFrame(dict(zip(names, zip(*cells, strict=True), strict=True)), list(numbers), dtype="str"))
    if not parts:
        raise TaskOrderError("There are no rows under the header.")
    if remarks:
        notes.append(
            f"Left out {len(remarks)} rows that hold a lone remark or the header again, from row {remarks[0]}."
        )
    return Sheet(pd.concat(parts), notes)


def _is_digits(cells: list[str]) -> bool:
    return not re.search(r"[^\d\s.,+-]", "".join(cells))
