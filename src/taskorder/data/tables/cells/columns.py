"""Each column as numbers, dates, vectors or categories. A cell that has a type keeps it."""

import datetime
import functools
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from taskorder.core.arrays import Bools, Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.limits import check_size
from taskorder.data.tables.cells import text
from taskorder.data.tables.cells.sheets import Sheet
from taskorder.data.tables.choices import tidy

LARGEST = 1e100  # its square must not overflow in a sum
_SHORT_DATE = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d+)"
_DAY = pd.Timedelta(days=1)


class UnsavedFormula:
    """A workbook's cell whose formula was never worked out."""


_KINDS: dict[str, tuple[type, ...]] = {
    "text": (str, bytes, UUID, bool, np.bool_, datetime.time, pd.Interval),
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

    def merged(self, key: Callable[[str], str]) -> "Categories":
        """The first of the levels that have one key stands for them all. An empty key makes a gap."""
        codes = pd.factorize(np.array([key(level) or None for level in self.levels], dtype=object))[0]
        levels = [self.levels[at] for code, at in zip(*np.unique(codes, return_index=True), strict=True) if code >= 0]
        return Categories(
            np.append(codes, -1)[self.codes], levels, sorted({*self.levels, *self.respelt} - {"", *levels})
        )


class Nested(Categories):
    """Values that can be no feature, such as objects or lists of words. They can only be told apart."""

    kind = "nested"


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


def natural(name: str) -> str:
    """A key that sorts 2 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def folded(name: str, keep_case: bool = False) -> str:
    """Without letter case, full-width forms, a full stop after a letter, or a whole number's .0."""
    plain = unicodedata.normalize("NFKC", name)
    if "." in plain[-3:]:  # which spares most texts the search
        plain = re.sub(r"^(-?\d+)\.0$|(?<=[^\W\d])\.$", r"\1", plain)
    return plain if keep_case else plain.casefold()


class ColumnReader:
    """Types a sheet's columns. One whose decimal mark is open takes the mark that the others prove."""

    def __init__(self, sheet: Sheet, decimal: str | None, target: str = "") -> None:
        """The categories of the `target` keep their letter case."""
        self.sheet, self.decimal, self.target, self.proven = sheet, decimal, target, set[str]()

    def categories(self, name: str, fold_case: bool = True) -> Categories:
        """Spaces around a name never count. With `fold_case`, the first of its spellings stands for all."""
        cells = self.sheet.columns.pop(name)
        if (vectors := self._kinds(name, cells) == "vectors").any():
            raise self.sheet.fault(int(vectors.argmax()), name, "a vector cannot be a name. Choose another column.")
        (codes, found), exact = pd.factorize(cells), self.sheet.of_images or not fold_case
        names = [tidy(as_text(cell)) for cell in found]
        names = ["" if each.casefold() in text.ERRORS else each for each in names]
        return Categories(codes, names, []).merged(lambda each: each if exact else folded(each, name == self.target))

    def column(self, name: str) -> Column:
        cells = self.sheet.columns[name]
        if isinstance(cells.dtype, pd.CategoricalDtype):
            return self.categories(name)
        if isinstance(cells.dtype, pd.PeriodDtype):
            cells = cells.dt.start_time
        if cells.dtype.kind in "biufmM":
            return Numbers("dates" if cells.dtype.kind == "M" else "numbers", lambda: _as_floats(cells))
        kinds = self._kinds(name, cells)
        if (kinds == "vectors").any():
            return Numbers("vectors", lambda: self._vectors(name, cells))
        typed, written = kinds == "numbers", cells
        if not isinstance(cells.dtype, pd.StringDtype):  # a number gives no evidence of a decimal mark: 0 stands in
            written = cells.astype(object).mask(typed, "0").map(as_text, na_action="ignore")
        words = pc.utf8_trim_whitespace(pa.array(written.astype("str"), pa.large_string()).fill_null(""))
        words = words.combine_chunks() if isinstance(words, pa.ChunkedArray) else words
        plain = text.plain_numbers(words)
        kind = "numbers" if plain else text.kind_of(words)
        if kind == "categories":
            return self.categories(name)
        del self.sheet.columns[name]  # to free its text
        if kind == "vectors":
            return Numbers(kind, functools.partial(self._vectors, name, cells))
        if kind == "dates":
            if typed.any():
                words = pc.if_else(typed, pa.array(cells.map(as_text), pa.large_string()), words)
            return Numbers(kind, functools.partial(self._dates, name, words))
        reading = plain or text.read_numbers(words)
        self.proven.update(reading.values if len(reading.values) == 1 else ())
        if not typed.any():
            return Numbers(kind, functools.partial(self._numbers, name, reading))
        held = _as_floats(cells.astype(object).where(typed, np.nan))
        return Numbers(kind, lambda: np.where(typed, held, self._numbers(name, reading)))

    def _kinds(self, name: str, cells: pd.Series) -> np.ndarray:
        """Of each cell, where they can differ. One that is none of the known kinds is refused."""
        if cells.dtype.kind != "O" or isinstance(cells.dtype, pd.StringDtype | pd.CategoricalDtype):
            return np.broadcast_to("text", len(cells))
        codes, types = pd.factorize(np.array(list(map(type, cells)), dtype=object))
        known = [next((kind for kind, each in _KINDS.items() if issubclass(own, each)), "other") for own in types]
        kinds = np.where(cells.isna(), "text", np.array(known)[codes])
        if (odd := np.isin(kinds, ("formula", "other"))).any():
            problem = f"a cell of the type {type(cells.iloc[odd.argmax()]).__name__} cannot be read. Convert the column"
            if kinds[odd.argmax()] == "formula":
                problem = "its formulas were saved as 0 or empty. Recalculate and save it, or paste them as values"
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
            raise self.sheet.fault(
                at, name, f"'{cell[:40]}' is not a number, but the column holds mostly numbers. {fix}"
            )
        if self.decimal:
            return reading.values[self.decimal]
        if len(self.proven) == 1:
            return reading.values[next(iter(self.proven))]
        doubt = f"'{cell}' may hold decimals or thousands"
        if self.sheet.semicolons or "," in cell or reading.grouped:
            raise self.sheet.fault(at, name, f"{doubt}. Give the decimal mark, '.' or ','.")
        self.sheet.notes.append(f"In '{name}', {doubt}, and is read as decimals. If not, set decimal to ','.")
        return reading.values["."]

    def _dates(self, name: str, words: pa.Array) -> Floats:
        codes, found = pd.factorize(pd.Series(words, dtype="str").mask(text.empty_cells(words)))
        first, between, second, third = (part for _, part in found.str.extract(_SHORT_DATE).items())
        month_first, short = bool((second.astype(float) > 12).any()), third.str.len() == 2
        day_first = bool((first.astype(float) > 12).any() or ((between == ".").any() and not month_first))
        odd, doubt = (first.astype(float) - second.astype(float)).abs() > 0, "the day or the month"
        last_may_be_day = not month_first and short.all() and third.astype(float).between(1, 31).all()
        year_first = last_may_be_day and (between != ".").all()
        if year_first:
            odd, doubt = short, "the day or the year"
        if (day_first == month_first or year_first) and odd.any():
            problem = f"'{found[odd.argmax()]}' may have {doubt} first. Write dates as 2024-01-31."
            raise self.sheet.fault(int((codes == odd.argmax()).argmax()), name, problem)
        parse = functools.partial(pd.to_datetime, found, utc=True, errors="coerce")
        days = _as_floats(pd.Series(parse(format="ISO8601")))
        if np.isnan(days).any():
            days = np.where(np.isnan(days), _as_floats(pd.Series(parse(format="mixed", dayfirst=day_first))), days)
        if (odd := np.isnan(days) | found.str.fullmatch(r".{0,5}|\d*\.\d*")).any():
            problem = f"'{found[odd.argmax()][:40]}' is not a date like the others. Correct it."
            raise self.sheet.fault(int((codes == odd.argmax()).argmax()), name, problem)
        if short.any():
            years = pd.to_datetime([days.min(), days.max()], unit="D").year
            self.sheet.notes.append(f"The years of '{name}' have two digits, and are read as {years[0]} to {years[1]}.")
        return np.append(days, np.nan)[codes]

    def _vectors(self, name: str, cells: pd.Series) -> Floats:
        values = np.empty((len(cells), 0))
        for at, (cell, absent) in enumerate(zip(cells, cells.isna(), strict=True)):
            if absent or (isinstance(cell, str) and cell.strip().casefold() in text.MISSING):
                continue
            try:
                vector = np.asarray(text.vector_items(cell) if isinstance(cell, str) else cell, float).ravel()
            except (TypeError, ValueError):
                problem = "it is not a vector of plain numbers. Save the column as lists of numbers, or exclude it."
                if isinstance(cell, str) and "..." in cell:
                    problem = "its vector was cut off when it was saved. Save it as a list, or in Parquet."
                raise self.sheet.fault(at, name, problem) from None
            if not values.size:
                check_size(1, len(vector), len(cells), components=1)
                values = np.full((len(cells), len(vector)), np.nan)
            if len(vector) != values.shape[1]:
                problem = f"its vector has {len(vector)} numbers, and those above have {values.shape[1]}."
                raise self.sheet.fault(at, name, f"{problem} Make them alike, or exclude the column.")
            values[at] = vector
        return values if values.size else np.full(len(cells), np.nan)


def as_text(cell: object) -> str:
    """A date comes out in the ISO form, which has one reading."""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _as_floats(cells: pd.Series) -> Floats:
    """Dates and durations count in days."""
    if cells.dtype.kind == "M":
        cells = pd.to_datetime(cells, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    if cells.dtype.kind == "m":
        cells = cells / _DAY
    if cells.dtype.kind == "O":
        return np.array([cell / _DAY if isinstance(cell, datetime.timedelta) else cell for cell in cells], dtype=float)
    return cells.to_numpy(dtype=float, na_value=np.nan)
