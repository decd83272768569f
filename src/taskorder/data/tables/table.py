"""From a sheet to tasks: which columns and rows are kept, and in which order."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from taskorder.core import limits
from taskorder.core.arrays import Bools, Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.tasks import Task, TaskSet
from taskorder.data.encoders.models import IMAGES, TEXTS
from taskorder.data.tables import coding, dependence
from taskorder.data.tables.choices import ID_NAME, Choices, header_key, words_of
from taskorder.data.tables.coding import Coding, Part
from taskorder.data.tables.columns import Categories, Column, ColumnReader, Numbers, few
from taskorder.data.tables.contents import Contents, kind_of, read_contents
from taskorder.data.tables.sheets import Sheet, column_names
from taskorder.data.tables.target import FEWEST, as_classes, may_be_labels, read_target, target_like

_COUNTER_NAME = re.compile(r"(row )?index|key|row")
_AN_ID = "it looks like an ID. Name it among the features to keep it."
_OPTIONS = {TEXTS: "--text", IMAGES: "--images"}
_BY_TIME = "By '{}', the benchmark trains on the earlier rows, and tests on the later ones."


def to_tasks(sheet: Sheet, given: Choices, earlier: Coding | None) -> TaskSet:
    choices, names, notes = given.spelt_as(sheet.header), given.candidates(sheet.header), sheet.notes
    reader = ColumnReader(sheet, choices.decimal, choices.target)
    owners = reader.categories(choices.task, fold_case=False)
    limits.check_size(len(owners.levels), 0)
    columns, unused = _kept_columns(reader, choices, names, owners.codes, earlier)
    if earlier:
        columns |= {name: coding.truth_as_numbers(columns[name]) for name in columns.keys() - {*choices.categorical}}
    if not choices.target:
        columns[""] = Numbers("numbers", lambda: np.zeros(len(sheet.rows)))
    if (kind := columns[choices.target].kind) in ("dates", "vectors"):
        raise TaskOrderError(f"The target '{choices.target}' holds {kind}. Choose a column of numbers or classes.")
    target = columns[choices.target]

    order = np.flatnonzero(_complete({choices.task: owners} | columns, sheet, choices))
    times = _times(choices.time, columns[choices.time]) if choices.time else None
    order = order[np.lexsort([key[order] for key in (times, owners.codes) if key is not None])]
    dates = {name: column for name, column in (unused | columns).items() if _holds_dates(name, column)}
    others = {name: column for name, column in unused.items() if name not in dates}
    ids = _codes({choices.group: columns[choices.group]} if choices.group else others, order)
    columns = {name: columns[name] for name in names if name in columns}
    contents = {name: column for name, column in columns.items() if isinstance(column, Contents)}
    if choices.numbered and not choices.encoder:
        columns = {name: column for name, column in columns.items() if name not in contents}
    if earlier:
        parts, labels, loss = earlier.parts, earlier.labels, earlier.choices.loss or "squared"
        y = target_like(target, order, sheet, choices.target, labels)
        extra = [name for name in sheet.header if name not in {*columns, *choices.roles}]
        if extra and not sheet.of_images:
            notes.append(f"Left out what was no feature in the earlier table: {few(extra)}.")
    else:
        y, labels, loss = np.zeros(len(order)), [], "squared"
        if choices.target:
            y, labels, loss = read_target(target, order, sheet, choices.target, choices.loss, owners.codes[order])
        parts = {name: coding.part_of(name, column, order, choices.encoder, notes) for name, column in columns.items()}
    if not (features := [feature for part in parts.values() for feature in part.features]) and not choices.numbered:
        left = [f"'{name}'" for name, column in unused.items() if isinstance(column, Categories)]
        fix = f"If one of {few(left)} holds texts or images, name it by --text or --images" if left else "Add one"
        raise TaskOrderError(f"No column is left as a feature. {fix}, or name one among the features.")
    if numeric := [name for name, part in parts.items() if part.kind == "numbers"]:
        notes.append(f"Numbers: {few(numeric, 30)}.")
    limits.check_size(len(owners.levels), len(features), len(order), choices.components)
    X = coding.features(columns, list(parts.values()), order, notes) if parts else np.empty((len(order), 0))

    tasks_of, groups = owners.codes[order], None
    if times is not None:
        times = times[order]
    elif "time" not in choices.off and choices.classes_per_task is None:
        times = _found_time(dates, order, tasks_of, y, loss == "logistic", notes)
    if "group" not in choices.off:
        if choices.group in ids:
            groups = dependence.named(choices.group, tasks_of, ids[choices.group], notes)
        else:
            groups = dependence.subjects(tasks_of, ids, y if loss == "logistic" else None, notes)
        for column in contents.values():
            groups = dependence.with_equal(groups, tasks_of, column.copies()[order], column.kind, choices.group, notes)
        if parts and not contents:
            groups = dependence.with_copies(groups, tasks_of, _uncoded(X, parts), y, notes)
    if choices.numbered:
        X, features = np.column_stack([X, order]), [*features, ""]

    sizes = np.bincount(owners.codes[order], minlength=len(owners.levels))
    if emptied := [name for name, size in zip(owners.levels, sizes, strict=True) if not size]:
        notes.append(f"Left out tasks with no complete row: {few(emptied)}.")
    rows, ends = Task("", X, y)._at(times, groups), np.cumsum(sizes).tolist()
    kept = {name: rows[end - size : end] for name, size, end in zip(owners.levels, sizes, ends, strict=True) if size}
    tasks = TaskSet((own._as(name, own.X, own.y) for name, own in kept.items()), loss, features, notes, labels)
    tasks._may_be_labels = (
        loss == "squared" and bool(choices.target) and not (choices.loss or earlier) and may_be_labels(y)
    )
    named = [name for name, column in (columns | {choices.target: target}).items() if column.kind == "categories"]
    files = [file for column in contents.values() for file in column.files]
    tasks._coding = Coding(
        replace(choices, features=list(parts), categorical=named, loss=loss), parts, labels, None, files
    )
    tasks._encoders = {
        name: {"name": own.name, "revision": own.revision} for name, own in tasks._coding.encoders.items()
    }
    return tasks


def _kept_columns(
    reader: ColumnReader, choices: Choices, names: list[str], owners: Ints, earlier: Coding | None
) -> tuple[dict[str, Column], dict[str, Column]]:
    """The target, the time, the group, and each of `names` that is asked for or of use; and then the others."""
    notes, categorical, unused = reader.sheet.notes, {*choices.categorical, *{choices.group} - {*names}}, {}
    asked = {*choices.roles, *choices.features, *categorical, choices.text, choices.images}
    kinds = _kinds(reader.sheet, choices, [name for name in names if name not in categorical], earlier)
    wanted = [name for name in dict.fromkeys([*choices.roles, *names]) if name not in (choices.task, *kinds)]
    columns = {name: reader.categories(name) if name in categorical else reader.column(name) for name in wanted}
    if choices.target and not reader.sheet.of_images:
        labels = earlier.labels if earlier else None
        columns[choices.target] = as_classes(columns[choices.target], choices.target, labels, notes)
    if "," in reader.proven and not choices.decimal:
        notes.append(
            "Some columns have decimal commas, and some points."
            if "." in reader.proven
            else "Numbers have decimal commas."
        )
    if choices.time:
        notes.append(_BY_TIME.format(choices.time))
    for name, column in list(columns.items()):
        if name not in asked and kinds and _restates(column, columns.get(choices.target)):
            notes.append(f"Left out '{name}': it only says the target in other words.")
            del columns[name]
        elif name not in asked and (reason := _useless(name, column, owners)):
            notes.append(f"Left out '{name}': {reason}")
            unused[name] = columns.pop(name)
        elif isinstance(column, Categories) and column.respelt and name != choices.target:
            notes.append(f"In '{name}', taken as other spellings of a category: {few(column.respelt)}.")
    others = {name: columns[name] for name in names if name in columns} if len(kinds) == 1 else {}
    constant = sum(len(set(codes)) == 1 for codes in _codes(others, slice(None)).values())
    alone = len(kinds) == 1 and bool(choices.encoder or constant == len(others))
    for name, kind in kinds.items():
        if name in asked or alone or (choices.numbered and kind == TEXTS and not choices.encoder):
            columns[name] = read_contents(reader.sheet, name, kind)
            continue
        notes.append(f"Left out '{name}': it holds {kind}. To encode them, name it by {_OPTIONS[kind]}.")
        with suppress(TaskOrderError, TypeError):  # it may still be the group
            unused[name] = reader.categories(name)
    if choices.encoder and not kinds.keys() & columns.keys():
        raise TaskOrderError("The encoder has nothing to encode. Name a column by --text or --images.")
    for name in (name for name in choices.clues(reader.sheet.header) if name in reader.sheet.columns):
        with suppress(TaskOrderError):  # it was not asked for, so its faults are no bar
            column = ColumnReader(reader.sheet, choices.decimal).column(name)
            if _holds_dates(name, column) or ID_NAME.fullmatch(words_of(name)):
                unused[name] = column
    return columns, unused


def _kinds(sheet: Sheet, choices: Choices, names: list[str], earlier: Coding | None) -> dict[str, str]:
    """The columns that hold texts or images. A user's script finds its images by itself."""
    if earlier:
        kinds = {header_key(name): own.kind for name, own in earlier.encoders.items()}
        return {name: kinds[header_key(name)] for name in names if header_key(name) in kinds}
    found = {name: kind_of(sheet.columns[name]) for name in names if name not in choices.roles}
    if choices.numbered and not choices.encoder:
        found = {name: kind for name, kind in found.items() if kind == TEXTS}
    return {
        name: kind for name, kind in (found | {choices.text: TEXTS, choices.images: IMAGES}).items() if name and kind
    }


def _restates(column: Column, target: Column | None) -> bool:
    """Whether it names the target's classes one for one, as `label_text` does beside `label`."""
    codes = list(_codes({"column": column, "target": target}, slice(None)).values()) if target else []
    counts = {len(set(zip(*codes, strict=True))), *(len(set(each)) for each in codes)}
    return len(codes) == 2 and len(counts) == 1 and FEWEST * counts.pop() <= len(codes[0])


def _useless(name: str, column: Column, owners: Ints) -> str:
    if column.kind == "dates":
        return "it holds dates. Name it among the features to count it in days."
    key = words_of(name)
    id_name, counter_name = ID_NAME.fullmatch(key), _COUNTER_NAME.fullmatch(key)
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


def _complete(columns: dict[str, Column], sheet: Sheet, choices: Choices) -> Bools:
    complete = np.ones(len(sheet.rows), dtype=bool)
    for name, column in columns.items():
        if not (bad := column.gaps()).any():
            continue
        if choices.missing != "drop":
            empty = isinstance(column, Categories) or np.isnan(column.values[bad.argmax()]).any()
            what = "empty, or marked as missing" if empty else "infinite, or too large"
            more = f" (so are {bad.sum() - 1} more)" if bad.sum() > 1 else ""
            fix = "Fill it in, or set missing to 'drop' to leave such rows out."
            raise sheet.fault(int(bad.argmax()), name, f"the cell is {what}{more}. {fix}")
        sheet.notes.append(f"Left out {bad.sum()} rows where '{name}' is empty or infinite.")
        complete &= ~bad
    if not complete.any():
        raise TaskOrderError("No row is complete. Exclude the columns that are mostly empty.")
    return complete


def _times(name: str, column: Column) -> Floats:
    if isinstance(column, Categories) or column.kind == "vectors":
        raise TaskOrderError(f"The time '{name}' holds {column.kind}. Give dates such as 2024-01-31, or numbers.")
    return column.values


def _holds_dates(name: str, column: Column) -> bool:
    """A spreadsheet may have saved them as numbers."""
    return column.kind == "dates" or (
        column.kind == "numbers" and bool({"date", "timestamp"} & {*words_of(name).split()})
    )


def _found_time(
    dates: dict[str, Column], order: Ints, owners: Ints, y: Floats, classes: bool, notes: list[str]
) -> Floats | None:
    """The first column of dates that the target follows. A row with no date is never tested on."""
    for name, column in dates.items():
        try:
            times = _times(name, column)[order]
        except TaskOrderError as error:
            notes.append(f"Tests are on random rows, since '{name}' cannot serve as the time. {error}")
            continue
        if dependence.follows(times, owners, y, classes):
            notes.append(
                f"{_BY_TIME.format(name)} The target follows those dates. For random rows, set time to 'none'."
            )
            return np.where(np.isfinite(times), times, np.nanmin(times))
    return None


def later_features(table: pd.DataFrame, earlier: Coding) -> Floats:
    """Of rows that have the features' columns of an earlier table, and perhaps no other."""
    choices = Choices(features=list(earlier.parts), off=["time", "group"])
    choices = replace(choices, categorical=[name for name in earlier.choices.categorical if name in earlier.parts])
    sheet = Sheet(header := column_names(table.columns), {}, pd.RangeIndex(1, len(table) + 1))
    sheet.columns = dict(zip(header, (cells for _, cells in table.items()), strict=True))
    choices, names, rows = choices.spelt_as(header), choices.candidates(header), np.arange(len(table))
    columns = _kept_columns(ColumnReader(sheet, None), choices, names, 0 * rows, earlier)[0]
    _complete(columns, sheet, choices)
    return coding.features({name: columns[name] for name in names}, list(earlier.parts.values()), rows, [], keep=False)


def _codes(ids: dict[str, Column], order: Ints | slice) -> dict[str, Ints]:
    """Of the columns that can be read as one value for each row."""
    found = {}
    for name, column in ids.items():
        with suppress(TaskOrderError):
            if isinstance(column, Categories):
                found[name] = column.codes[order]
            elif column.values.ndim == 1:
                found[name] = pd.factorize(column.values[order])[0]
    return found


def _uncoded(X: Floats, parts: dict[str, Part]) -> list[Floats]:
    """The columns of X, with each one-hot block as one."""
    blocks = np.split(X, np.cumsum([len(part.features) for part in parts.values()])[:-1], axis=1)
    pairs = zip(blocks, parts.values(), strict=True)
    return [column for block, part in pairs for column in ([block.argmax(axis=1)] if part.levels else block.T)]
