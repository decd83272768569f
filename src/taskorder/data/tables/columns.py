"""Each column as numbers, dates, vectors or categories. A cell that has a type keeps it."""

import datetime
import functools
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from taskorder.arrays import Bools, Floats, Ints
from taskorder.data.tables import text
from taskorder.data.tables.choices import tidy
from taskorder.data.tables.sheets import Sheet
from taskorder.errors import TaskOrderError
from taskorder.limits import check_size

LARGEST = 1e100  # its square must not overflow in a sum
_DAY = pd.Timedelta(days=1)


class UnsavedFormula:
    """A workbook's cell whose formula was never worked out."""


_KINDS: dict[str, tuple[type, ...]] = {
    "text": (str, bool, np.bool_, datetime.time),
    "numbers": (Real, Decimal, datetime.timedelta),
    "dates": (datetime.date, np.datetime64, pd.Period),
    "vectors": (list, tuple, np.ndarray),
    "formula": (UnsavedFormula,),
}


@dataclass
class Categories:
    """`codes` are places in `levels`, in order of first appearance, and -1 for an empty cell."""

    codes: Ints
    levels: list[str]
    respelt: list[str]
    """Other spellings, which count as one of the levels."""
    kind = "categories"

    def gaps(self) -> Bools:
        return self.codes < 0


@dataclass
class Numbers:
    """Numbers, dates as days since 1970, or vectors. They are read when first used, so a fault in others is no bar."""

    kind: str
    read: Callable[[], Floats]

    @functools.cached_property
    def values(self) -> Floats:
        return self.read()

    def gaps(self) -> Bools:
        """Cells that are empty or infinite."""
        return np.logical_not((np.abs(self.values) < LARGEST).reshape(len(self.values), -1).all(axis=1))


Column = Numbers | Categories


def few(names: Sequence[object], most: int = 8) -> str:
    return ", ".join(map(str, names[:most])) + (f" and {len(names) - most} more" if len(names) > most else "")


def natural(name: str) -> str:
    """A key that sorts 2 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def folded(name: str) -> str:
    """Without letter case, full-width forms, or a full stop after a letter."""
    return re.sub(r"(?<=[^\W\d])\.$", "", unicodedata.normalize("NFKC", name).casefold())


class ColumnReader:
    """Types a sheet's columns. One whose decimal mark is open takes the mark that the others prove, or else `usual`."""

    def __init__(self, sheet: Sheet, decimal: str | None, usual: str | None) -> None:
        self.sheet, self.decimal, self.usual, self.proven = sheet, decimal, usual, set[str]()

    @property
    def mark(self) -> str | None:
        return self.decimal or (next(iter(self.proven)) if len(self.proven) == 1 else self.usual)

    def categories(self, name: str, fold_case: bool = True) -> Categories:
        """Spaces around a name never count. With `fold_case`, the first of its spellings stands for all."""
        cells = self.sheet.columns.pop(name)
        if (vectors := self._kinds(name, cells) == "vectors").any():
            raise self.sheet.fault(int(vectors.argmax()), name, "a vector cannot be a name. Choose another column.")
        codes, found = pd.factorize(cells)
        names = [tidy(str(int(v)) if isinstance(v, float) and v.is_integer() else str(v)) for v in found]
        names = ["" if each.casefold() in text.ERRORS else each for each in names]
        merged = pd.factorize(np.array([(folded(n) if fold_case else n) or None for n in names], dtype=object))[0]
        levels = [names[at] for code, at in zip(*np.unique(merged, return_index=True), strict=True) if code >= 0]
        return Categories(np.append(merged, -1)[codes], levels, sorted(set(names) - {"", *levels}))

    def column(self, name: str) -> Column:
        cells = self.sheet.columns[name]
        if isinstance(cells.dtype, pd.CategoricalDtype):
            return self.categories(name)
        if cells.dtype.kind in "biufmM":
            return Numbers("dates" if cells.dtype.kind == "M" else "numbers", lambda: _as_floats(cells))
        kinds = self._kinds(name, cells)
        if (kinds == "vectors").any():
            return Numbers("vectors", lambda: self._vectors(name, cells))
        typed = (kinds == "numbers") | (kinds == "dates")
        written = cells
        if typed.any():  # these stand in for the typed cells, as evidence alone
            written = cells.mask(kinds == "numbers", "0").mask(kinds == "dates", "1970-01-01")
        words = pc.utf8_trim_whitespace(pa.array(written.astype("str"), pa.large_string()).fill_null(""))
        words = words.combine_chunks() if isinstance(words, pa.ChunkedArray) else words
        plain = text.plain_numbers(words)
        kind = "numbers" if plain else text.kind_of(words)
        if kind == "categories":
            return self.categories(name)
        del self.sheet.columns[name]  # to free its text
        if kind == "vectors":
            return Numbers(kind, functools.partial(self._vectors, name, cells))
        read = functools.partial(self._dates, name, words)
        if kind == "numbers":
            reading = plain or text.read_numbers(words)
            self.proven.update(reading.values if len(reading.values) == 1 else ())
            read = functools.partial(self._numbers, name, reading)
        if not typed.any():
            return Numbers(kind, read)
        held = cells[typed]

        def with_typed() -> Floats:
            values = read().copy()
            values[typed] = _as_floats(pd.to_datetime(held.map(_as_moment), utc=True) if kind == "dates" else held)
            return values

        return Numbers(kind, with_typed)

    def _kinds(self, name: str, cells: pd.Series) -> np.ndarray:
        """Of each cell, where they can differ. One that is none of the known kinds is refused."""
        if cells.dtype.kind != "O" or isinstance(cells.dtype, pd.StringDtype | pd.CategoricalDtype):
            return np.array(["text"])
        codes, types = pd.factorize(np.array(list(map(type, cells)), dtype=object))
        known = [next((kind for kind, each in _KINDS.items() if issubclass(own, each)), "other") for own in types]
        kinds = np.where(cells.isna(), "text", np.array(known)[codes])
        if (odd := np.isin(kinds, ("formula", "other"))).any():
            problem = f"a cell of the type {type(cells.iloc[odd.argmax()]).__name__} cannot be read. Convert the column"
            if kinds[odd.argmax()] == "formula":
                problem = "its formulas have no saved values. Open the workbook in a spreadsheet and save it"
            raise self.sheet.fault(int(odd.argmax()), name, f"{problem}, or exclude the column.")
        return kinds

    def _numbers(self, name: str, reading: text.Reading) -> Floats:
        if self.decimal and reading.values and self.decimal not in reading.values:
            raise TaskOrderError(f"Column '{name}' does not have '{self.decimal}' as its decimal mark.")
        if reading.sign:
            self.sheet.notes.append(f"Column '{name}' is read without its {reading.sign} sign.")
        if reading.example is None:
            return next(iter(reading.values.values()))
        at, cell = reading.example
        if not reading.values:
            fix = "Make it a plain number, or name the column as categorical, or exclude it."
            raise self.sheet.fault(at, name, f"'{cell[:40]}' is not a number, though the column looks so. {fix}")
        if self.mark is None:
            doubt = f"'{cell}' may hold decimals or thousands"
            if self.sheet.semicolons or "," in cell or reading.grouped:
                raise self.sheet.fault(at, name, f"{doubt}. Give the decimal mark, '.' or ','.")
            self.sheet.notes.append(f"In '{name}', {doubt}, and is read as decimals. If not, set decimal to ','.")
        return reading.values[self.mark or "."]

    def _dates(self, name: str, words: pa.Array) -> Floats:
        codes, found = pd.factorize(pd.Series(words, dtype="str").mask(text.empty_cells(words)))
        first, between, second = (part for _, part in found.str.extract(r"^(\d\d?)([-/.])(\d\d?)[-/.]").items())
        day_first = bool((first.astype(float) > 12).any() or (between == ".").any())
        month_first = bool((second.astype(float) > 12).any())
        if day_first == month_first and (odd := first.astype(float).sub(second.astype(float)).abs() > 0).any():
            problem = f"'{found[odd.argmax()]}' may have the day or the month first. Write dates as 2024-01-31."
            raise self.sheet.fault(int((codes == odd.argmax()).argmax()), name, problem)
        parse = functools.partial(pd.to_datetime, found, utc=True, errors="coerce")
        days = _as_floats(pd.Series(parse(format="ISO8601")))
        if np.isnan(days).any():
            days = np.where(np.isnan(days), _as_floats(pd.Series(parse(format="mixed", dayfirst=day_first))), days)
        if (odd := np.isnan(days) | (found.str.len() < 6)).any():
            problem = f"'{found[odd.argmax()][:40]}' is not a date like the others. Correct it."
            raise self.sheet.fault(int((codes == odd.argmax()).argmax()), name, problem)
        return np.append(days, np.nan)[codes]

    def _vectors(self, name: str, cells: pd.Series) -> Floats:
        values = np.empty((len(cells), 0))
        for at, (cell, absent) in enumerate(zip(cells, cells.isna(), strict=True)):
            if absent or (isinstance(cell, str) and cell.strip().casefold() in text.MISSING):
                continue
            try:
                vector = np.asarray(re.findall(r"[^][,\s]+", cell) if isinstance(cell, str) else cell, float).ravel()
            except (TypeError, ValueError):
                problem = "it is not a vector of plain numbers. Save the column as lists of numbers, or exclude it."
                raise self.sheet.fault(at, name, problem) from None
            if not values.size:
                check_size(1, len(vector), len(cells), components=1)
                values = np.full((len(cells), len(vector)), np.nan)
            if len(vector) != values.shape[1]:
                problem = f"its vector has {len(vector)} numbers, and those above have {values.shape[1]}."
                raise self.sheet.fault(at, name, f"{problem} Make them alike, or exclude the column.")
            values[at] = vector
        return values if values.size else np.full(len(cells), np.nan)


def _as_moment(cell: object) -> object:
    return cell.start_time if isinstance(cell, pd.Period) else cell


def _as_floats(cells: pd.Series) -> Floats:
    """Dates and durations count in days."""
    if cells.dtype.kind == "M":
        cells = pd.to_datetime(cells, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    if cells.dtype.kind == "m":
        cells = cells / _DAY
    if cells.dtype.kind == "O":
        return np.array([cell / _DAY if isinstance(cell, datetime.timedelta) else cell for cell in cells], dtype=float)
    return cells.to_numpy(dtype=float, na_value=np.nan)
