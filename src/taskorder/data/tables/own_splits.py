"""The splits that a user has made: by the names of files and folders, or by a column."""

import numpy as np
import pandas as pd

from taskorder.core.arrays import Bools, Ints
from taskorder.data.split_names import Side, split_name
from taskorder.data.tables.choices import SPLIT_NAME, Choices, words_of
from taskorder.data.tables.inputs import is_answer
from taskorder.data.tables.sheets import Sheet

MAX_SPLIT_NAMES = 12
ROWS_TRIED = 1_000


def take_sides(sheet: Sheet, choices: Choices) -> tuple[Ints, str]:
    """Return each row's `Side`, and the name of the column that gave them, or "" if none did.

    Rows that are all held out are no split, but a table to be used as it is.
    """
    sides = np.zeros(len(sheet.rows), dtype=np.int64) if sheet.sides is None else sheet.sides
    column = ""
    for name, cells in sheet.columns.items():
        may_be_split = name and name not in (*choices.roles, choices.text) and not is_answer(name)
        named = _sides_in(cells) if may_be_split else None
        if named is None:
            continue
        has_both_sides = Side.TRAIN in named and named.max() > Side.TRAIN
        if has_both_sides or SPLIT_NAME.fullmatch(words_of(name)):
            sides = np.maximum(sides, named)
            column = name
            break
    return (sides, column) if (sides <= Side.TRAIN).any() else (np.zeros_like(sides), column)


def _sides_in(cells: pd.Series) -> Ints | None:
    """Return the sides that a column names, if it holds only splits' names and gaps."""
    if cells.dtype.kind != "O":
        return None
    first = cells.iloc[:ROWS_TRIED].dropna()
    if not all(isinstance(cell, str) and (not cell.strip() or split_name(cell).side) for cell in first):
        return None
    try:
        codes, names = pd.factorize(cells)
    except TypeError:  # a later cell is a list
        return None
    if len(names) > MAX_SPLIT_NAMES:
        return None
    parsed = [split_name(str(name)) for name in names]
    if any(str(name).strip() and not each.side for name, each in zip(names, parsed, strict=True)):
        return None
    if not any(each.side and not each.rest for each in parsed):
        return None
    return np.array([*(each.side for each in parsed), Side.OPEN])[codes]


def unlabelled_tests(sheet: Sheet, sides: Ints, owners: Ints) -> Bools:
    """Return the test rows of tasks whose test sets have no labels at all, as those of GLUE have none."""
    is_test = sides == Side.TEST
    unlabelled = np.zeros(len(sides), dtype=bool)
    for name in sheet.class_names.keys() & sheet.columns.keys():
        has_label = sheet.columns[name].notna().to_numpy()
        with_labels = np.isin(owners, owners[has_label])
        unlabelled |= is_test & with_labels & ~np.isin(owners, owners[has_label & is_test])
    return unlabelled


def copies_of_held_out(sides: Ints, inputs: Ints) -> Bools:
    """Return the rows whose input the user has also put on a side that is more strictly held out."""
    strictest = pd.Series(sides).groupby(inputs).transform("max").to_numpy()
    return (inputs >= 0) & (strictest > Side.TRAIN) & (sides < strictest)
