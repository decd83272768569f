"""What each column of a table is: numbers or categories."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from taskorder.arrays import Bools, Floats, Ints
from taskorder.data.tables.numbers import Reading, read_numbers
from taskorder.data.tables.sheets import Sheet, tidy
from taskorder.errors import TaskOrderError

LARGEST = 1e100  # its square must not overflow in a sum


@dataclass
class Categories:
    """Text. `codes` are places in `levels`, in order of first appearance, and -1 for an empty cell."""

    codes: Ints
    levels: list[str]
    respelt: list[str]
    """Other spellings, which count as one of the levels."""


Column = Floats | Categories


def fault(rows: pd.Index, position: int, column: str, problem: str) -> TaskOrderError:
    at = rows[position]
    row = f"{at[0]}, row {at[1]}" if isinstance(at, tuple) else f"Row {at}"
    return TaskOrderError(f"{row}, column '{column}': {problem}")


def few(names: Sequence[object], most: int = 8) -> str:
    return ", ".join(map(str, names[:most])) + (f" and {len(names) - most} more" if len(names) > most else "")


def natural(text: str) -> str:
    """A key that sorts 2 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text)


def gaps(column: Column) -> Bools:
    """Cells that are empty or infinite."""
    return column.codes < 0 if isinstance(column, Categories) else ~(np.abs(column) < LARGEST)


def as_categories(column: pd.Series, fold_case: bool) -> Categories:
    """Spaces around a name never count. With `fold_case`, the first of its spellings stands for all."""
    codes, found = pd.factorize(column)
    texts = [tidy(str(int(v)) if isinstance(v, float) and v.is_integer() else str(v)) for v in found]
    keys = pd.Series([(folded(text) if fold_case else text) or None for text in texts], dtype=object)
    merged = pd.factorize(keys)[0]
    first = pd.Series(texts, dtype=object)[merged >= 0].groupby(merged[merged >= 0]).first()
    return Categories(np.append(merged, -1)[codes], list(first), sorted(set(texts) - {"", *first}))


def folded(text: str) -> str:
    """Without letter case, full-width forms, or a full stop after a letter."""
    return re.sub(r"(?<=[^\W\d])\.$", "", unicodedata.normalize("NFKC", text).casefold())


def type_columns(
    sheet: Sheet, names: Sequence[str], categorical: Collection[str], decimal: str | None
) -> dict[str, Column | TaskOrderError]:
    """Takes the columns out of the sheet, to free their text. A fault is returned: its column may be left out."""
    rows, readings, columns = sheet.frame.index, {}, dict[str, Column | TaskOrderError]()
    for name in names:
        column = sheet.frame.pop(name)
        if name in categorical or isinstance(column.dtype, pd.CategoricalDtype):
            columns[name] = as_categories(column, fold_case=True)
        elif column.dtype.kind in "biuf":
            columns[name] = column.to_numpy(dtype=float, na_value=np.nan)
        elif reading := read_numbers(column := column.astype("str").fillna("")):
            readings[name] = reading
        else:
            columns[name] = as_categories(column, fold_case=True)

    proven = {mark for reading in readings.values() if len(reading.values) == 1 for mark in reading.values}
    mark = decimal or (next(iter(proven)) if len(proven) == 1 else None)
    if "," in proven and not decimal:
        sheet.notes.append(
            "Numbers have decimal commas." if mark else "Some columns have decimal commas, and some points."
        )
    for name, reading in readings.items():
        columns[name] = _choose(reading, mark, sheet.semicolons, rows, name)
        if decimal and reading.values and decimal not in reading.values:
            columns[name] = TaskOrderError(f"Column '{name}' does not have '{decimal}' as its decimal mark.")
        if reading.sign:
            sheet.notes.append(f"Column '{name}' is read without its {reading.sign} sign.")
    return {name: columns[name] for name in names}


def _choose(reading: Reading, mark: str | None, semicolons: bool, rows: pd.Index, name: str) -> Floats | TaskOrderError:
    if reading.example is None:
        return next(iter(reading.values.values()))
    position, text = reading.example
    if not reading.values:
        fix = "Correct it, or name the column as categorical, or exclude it."
        return fault(rows, position, name, f"'{text[:40]}' is not a number like the others. {fix}")
    if mark is None and (semicolons or "," in text):
        return fault(
            rows, position, name, f"'{text}' may hold decimals or thousands. Give the decimal mark, '.' or ','."
        )
    return reading.values[mark or "."]
