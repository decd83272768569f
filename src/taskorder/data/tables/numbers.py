"""Text to numbers, with decimal points or commas. Where both readings are possible, nothing is guessed."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from taskorder.arrays import Bools, Floats

MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "."]
_SAMPLE = 1_000
_GRAMMAR = {
    mark: rf"[-+]?((\d+|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)(\{mark}\d*)?|\{mark}\d+)(e[-+]?\d+)?|[-+]?inf(inity)?"
    for mark, group in ((".", ","), (",", "."))
}
_SIGN = "[$€£¥%]"
_WITH_UNIT = r"[(\[]?[-+]?([a-z]{3} |[$€£¥] ?)?[-+]?\d[\d.,' ]*( ?[$€£¥%]| [a-zµ°/]+|-)?[)\]]?"


@dataclass
class Reading:
    """One column as numbers, under each decimal mark that fits all of it. NaN is an empty cell."""

    values: dict[str, Floats]
    example: tuple[int, str] | None = None
    """The position and text of the first cell that the marks read differently, or that fits neither."""
    sign: str = ""
    """A currency or percent sign that every cell had."""


def read_numbers(column: pd.Series) -> Reading | None:
    """None if the column is text: fewer than half of its filled cells look like numbers."""
    cells = column.str.strip()
    pointed = (sample := cells[:_SAMPLE].str.lower())[sample.str.contains(".", regex=False)]
    if not pointed.str.fullmatch(_GRAMMAR[","]).all() and (plain := _cast(cells)) is not None:
        return Reading({".": plain})  # the usual case, with no pattern run over a million rows
    cells = cells.str.lower().str.replace("\u2212", "-").str.replace("[\u00a0\u202f\u2019]", " ", regex=True)
    empty = cells.isin(MISSING).to_numpy()
    signs = re.findall(_SIGN, next(iter(cells[~empty]), ""))
    sign = signs[0] if signs and cells[~empty].str.contains(signs[0], regex=False).all() else ""
    if sign:
        cells = cells.str.replace(sign, "").str.strip()
    fits = {mark: cells.str.fullmatch(grammar).to_numpy() for mark, grammar in _GRAMMAR.items()}
    values = {mark: _convert(cells, mark, empty) for mark, fit in fits.items() if (fit | empty).all()}
    if not values:
        numeric = fits["."] | fits[","] | cells.str.fullmatch(_WITH_UNIT).to_numpy()
        if 2 * numeric.sum() < (~empty).sum():
            return None
        return Reading({}, _first(column, ~(max(fits.values(), key=np.sum) | empty)))
    differ = (values["."] != values[","]) & ~empty if len(values) == 2 else np.array([False])
    return Reading(values, _first(column, differ) if differ.any() else None, sign)


def _cast(cells: pd.Series) -> Floats | None:
    try:
        return pc.cast(pa.array(cells), pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _convert(cells: pd.Series, mark: str, empty: Bools) -> Floats:
    digits = cells.str.replace("[, ']" if mark == "." else "[. ']", "", regex=True).str.replace(",", ".")
    return pc.cast(pa.array(digits.mask(empty, "nan")), pa.float64()).to_numpy(zero_copy_only=False)


def _first(column: pd.Series, where: Bools) -> tuple[int, str]:
    return int(where.argmax()), column.iloc[where.argmax()].strip()
