"""Which of a sheet's columns are read, as what, and which of them are of use as features."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from taskorder.core.arrays import Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.names import few
from taskorder.data.encoders.models import IMAGES, TEXTS
from taskorder.data.tables.cells import chats
from taskorder.data.tables.cells.columns import Categories, Column, ColumnReader, Nested
from taskorder.data.tables.cells.contents import kind_of, read_contents
from taskorder.data.tables.cells.inputs import COUNTER_NAME, is_input
from taskorder.data.tables.cells.sheets import Sheet
from taskorder.data.tables.cells.text import MISSING, MISSING_OR_NAMES
from taskorder.data.tables.choices import ID_NAME, Choices, header_key, words_of
from taskorder.data.tables.coding import Coding
from taskorder.data.tables.target import FEWEST, as_classes

_AN_ID = "it looks like an ID. Name it among the features to keep it."
_OPTIONS = {TEXTS: "--text", IMAGES: "--images"}
RARE = 0.2  # a key that this share of the rows lack is optional, and not a feature with gaps
BY_TIME = "By '{}', the rows are split in time: earlier rows are for training, and later rows for testing."


@dataclass
class Selection:
    used: dict[str, Column]
    """The target, the time, the group, and the columns that become features."""
    unused: dict[str, Column]
    """The others. One of them may still be the group or the time."""
    optional: list[str]
    """Those of the others that are keys of JSON which many rows lack."""


def select(reader: ColumnReader, choices: Choices, names: list[str], owners: Ints, earlier: Coding | None) -> Selection:
    """Read the columns that have a role, and those of `names` that are asked for or of use."""
    sheet = reader.sheet
    notes = sheet.notes if choices.target else []  # with no target, nothing that is said of features matters
    categorical = {*choices.categorical, *{choices.group} - {*names}}
    asked = {*choices.roles, *choices.features, *categorical, choices.text, choices.images}
    open_names = [name for name in names if name not in categorical]
    with_chats = [name for name in open_names if name not in choices.roles and chats.holds_chats(sheet.columns[name])]
    for name in with_chats:
        sheet.columns[name] = pd.Series(list(map(chats.prompt_of, sheet.columns[name])), dtype=object)
    kinds = _kinds(sheet, choices, open_names, with_chats, earlier)
    wanted = [name for name in dict.fromkeys([*choices.roles, *names]) if name not in (choices.task, *kinds)]
    columns = {}
    for name in wanted:
        may_be_nested = name not in (choices.time, choices.group) if choices.numbered else name not in asked
        is_strings = name == choices.target and _are_json_words(sheet, name)
        columns[name] = _column(reader, name, name in categorical or is_strings, may_be_nested, choices.numbered)
    if choices.target and not sheet.of_images:
        labels = earlier.labels if earlier else None
        columns[choices.target] = as_classes(columns[choices.target], choices.target, labels, notes)
    if "," in reader.proven and not choices.decimal:
        both = "Some columns have decimal commas, and some points."
        notes.append(both if "." in reader.proven else "Numbers have decimal commas.")
    if choices.time:
        sheet.notes.append(BY_TIME.format(choices.time))

    unused = {}
    optional = []
    for name, column in list(columns.items()):
        if isinstance(column, Nested) and name != choices.target:
            notes.append(f"Left out '{name}': its values cannot be features.")
            unused[name] = columns.pop(name)
        elif name not in asked and kinds and _restates(column, columns.get(choices.target)):
            notes.append(f"Left out '{name}': it repeats the target under other names.")
            del columns[name]
        elif name not in asked and (reason := _useless(name, column, owners)):
            notes.append(f"Left out '{name}': {reason}")
            unused[name] = columns.pop(name)
        elif name not in asked and _is_optional(column, sheet, choices):
            notes.append(f"Left out '{name}': many rows lack it.")
            unused[name] = columns.pop(name)
            optional.append(name)
        elif isinstance(column, Categories) and column.respelt and name != choices.target:
            notes.append(f"In '{name}', taken as other spellings of a category: {few(column.respelt)}.")
    others = {name: columns[name] for name in names if name in columns} if len(kinds) == 1 else {}
    constant = sum(len(set(codes)) == 1 for codes in codes_of(others, slice(None)).values())
    alone = len(kinds) == 1 and bool(choices.encoder or constant == len(others))
    for name, kind in kinds.items():
        if name in asked or alone or (choices.numbered and kind == TEXTS and not choices.encoder):
            columns[name] = replace(read_contents(sheet, name, kind), is_chat=name in with_chats)
            continue
        notes.append(f"Left out '{name}': it holds {kind}. To encode them, name it by {_OPTIONS[kind]}.")
        with suppress(TaskOrderError, TypeError):  # it may still be the group
            unused[name] = reader.categories(name)
    if choices.encoder and not kinds.keys() & columns.keys():
        raise TaskOrderError("The encoder has nothing to encode. Name a column by --text or --images.")
    for name in (name for name in choices.clues(sheet.header) if name in sheet.columns):
        with suppress(TaskOrderError):  # it was not asked for, so its faults are no bar
            column = ColumnReader(sheet, choices.decimal).column(name)
            if holds_dates(name, column) or ID_NAME.fullmatch(words_of(name)):
                unused[name] = column
    return Selection(columns, unused, optional)


def _column(reader: ColumnReader, name: str, as_categories: bool, may_be_nested: bool, for_script: bool) -> Column:
    """Read one column. What a script's column holds is no fault, and nor is nesting in one not asked for."""
    cells = reader.sheet.columns[name]
    try:
        column = reader.categories(name) if as_categories else reader.column(name)
        is_used = column.kind != "dates" or is_input(name)  # other dates are read only if they become the time
        if is_used and (for_script or column.kind == "vectors"):
            column.gaps()  # which reads it
    except TaskOrderError:
        if not may_be_nested or not (for_script or _is_nested(cells)):
            raise
        reader.sheet.columns.pop(name, None)
        codes, levels = pd.factorize(cells.map(chats.canonical, na_action="ignore").to_numpy(dtype=object))
        return Nested(codes, list(levels), [])
    return column


def _is_nested(cells: pd.Series) -> bool:
    """Return whether the first filled cell is an object, or a list of anything but numbers."""
    first = next(iter(cells.dropna()), None)
    items = list(first) if isinstance(first, list | np.ndarray) else [None]
    return isinstance(first, dict) or not items or isinstance(items[0], dict | str)


def _are_json_words(sheet: Sheet, name: str) -> bool:
    """Return whether a column of JSON holds only strings, of which some are no plain numbers, as "A" and "007"."""
    cells = sheet.columns[name].dropna()
    if not sheet.is_json or not all(isinstance(cell, str) for cell in cells):
        return False
    words = cells.astype("str").str.strip()
    words = words[~words.str.lower().isin([*MISSING, *MISSING_OR_NAMES])]
    return bool(words.str.fullmatch(r"0\d+").any() or not words.str.contains(r"\d").all())


def _is_optional(column: Column, sheet: Sheet, choices: Choices) -> bool:
    return sheet.is_json and choices.missing != "drop" and bool(column.gaps().mean() >= RARE)


def _kinds(
    sheet: Sheet, choices: Choices, names: list[str], with_chats: list[str], earlier: Coding | None
) -> dict[str, str]:
    """Return the columns that hold texts or images. A script finds its images itself."""
    if earlier:
        kinds = {header_key(name): own.kind for name, own in earlier.encoders.items()}
        return {name: kinds[header_key(name)] for name in names if header_key(name) in kinds}
    found = {
        name: TEXTS if name in with_chats else kind_of(sheet.columns[name])
        for name in names
        if name not in choices.roles
    }
    if choices.numbered and not choices.encoder:
        found = {name: kind for name, kind in found.items() if kind == TEXTS}
    return {
        name: kind for name, kind in (found | {choices.text: TEXTS, choices.images: IMAGES}).items() if name and kind
    }


def _restates(column: Column, target: Column | None) -> bool:
    """Whether it names the target's classes one for one, as `label_text` does beside `label`."""
    codes = list(codes_of({"column": column, "target": target}, slice(None)).values()) if target else []
    counts = {len(set(zip(*codes, strict=True))), *(len(set(each)) for each in codes)}
    return len(codes) == 2 and len(counts) == 1 and FEWEST * counts.pop() <= len(codes[0])


def _useless(name: str, column: Column, owners: Ints) -> str:
    if column.kind == "dates":
        return "it holds dates. Name it among the features to count it in days."
    key = words_of(name)
    id_name, counter_name = ID_NAME.fullmatch(key), COUNTER_NAME.fullmatch(key)
    try:
        if column.gaps().all():
            return "it is empty."
    except TaskOrderError:
        if id_name or counter_name:
            return _AN_ID
        raise
    if isinstance(column, Categories):
        distinct, size = len(column.levels), len(column.codes)
        like_id = distinct > (20 if id_name or counter_name else max(20, size / 2)) or distinct == size > 5
    elif like_id := column.values.ndim == 1:
        values = column.values
        never_repeats = counter_name and not pd.MultiIndex.from_arrays([owners, values]).has_duplicates
        counts_rows = len(values) > 5 and bool((np.diff(values) == 1).all())
        like_id = counts_rows or bool((id_name or never_repeats) and not (values % 1 > 0).any())
    return _AN_ID if like_id else ""


def holds_dates(name: str, column: Column) -> bool:
    """A spreadsheet may have saved them as numbers."""
    return column.kind == "dates" or (
        column.kind == "numbers" and bool({"date", "timestamp"} & {*words_of(name).split()})
    )


def codes_of(ids: dict[str, Column], order: Ints | slice) -> dict[str, Ints]:
    """Of the columns that can be read as one value for each row."""
    found = {}
    for name, column in ids.items():
        with suppress(TaskOrderError):
            if isinstance(column, Categories):
                found[name] = column.codes[order]
            elif column.values.ndim == 1:
                found[name] = pd.factorize(column.values[order])[0]
    return found
