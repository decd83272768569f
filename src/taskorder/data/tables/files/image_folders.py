"""A folder or a zip of images as one sheet, with a row for each image."""

import re
from collections import Counter
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd

from taskorder.core.arrays import Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.names import few
from taskorder.data.encoders.files import IMAGE, Files
from taskorder.data.split_names import SPLIT_WORD, Side, SplitName, paired, split_name
from taskorder.data.tables.cells.columns import natural
from taskorder.data.tables.cells.sheets import Sheet
from taskorder.data.tables.choices import Choices
from taskorder.data.tables.files.endings import APART, CLASS

FILE, TASK = "image", "task"
_LAYOUT = "Lay the images out as class/file, or as task/class/file."


def read_images(path: Path, choices: Choices) -> Sheet:
    """Its columns are FILE and CLASS, and with a level of tasks also TASK and APART."""
    (files := Files(path, choices.encoding)).check_size()
    names = sorted(filter(IMAGE.search, files.names), key=natural)
    top = len(list(takewhile(lambda level: len(set(level)) == 1, zip(*map(_folders, names), strict=False))))
    top = min(top, max(map(len, map(_folders, names))) - 1)  # one class alone is still a class
    folders = {name: own for name in names if (own := _folders(name)[max(0, top) :])}
    if not folders:
        raise TaskOrderError(f"Its images are in no folders. {_LAYOUT}")
    if any(own[1:] for own in folders.values()):  # test/file has no class
        folders = {name: own for name, own in folders.items() if own[1:] or not SPLIT_WORD.search(own[0])}
    others = [name for name in files.names if name not in folders]
    notes = [f"Left out what is no image of a class: {few(others)}."] if others else []
    depth = Counter(map(len, folders.values())).most_common(1)[0][0]
    if odd := next((name for name, own in folders.items() if len(own) != depth), None):
        raise TaskOrderError(f"{odd} is not as deep as the other images. {_LAYOUT}")
    levels = [list(level) for level in zip(*folders.values(), strict=True)]
    levels, sides = _without_splits(levels)
    levels = [level for level in levels[:-2] if len(set(level)) > 1] + levels[-2:]
    if len(levels) > 2:
        raise TaskOrderError(f"{next(iter(folders))} is {len(levels)} folders deep. {_LAYOUT}")
    columns = {FILE: list(folders), CLASS: levels[-1]}
    if levels[1:] or top > 0:
        above = _folders(names[0])[:top]
        above = [name for name in above if not SPLIT_WORD.fullmatch(name)] or above
        tasks = levels[0] if levels[1:] else above[-1:] * len(folders)
        columns |= {TASK: tasks, APART: list(map("/".join, zip(tasks, levels[-1], strict=True)))}
    cells = {name: pd.Series(values, dtype=object) for name, values in columns.items()}
    return Sheet(
        list(cells), cells, pd.Index(columns[FILE]), notes, files=files, of_images=True, sides=sides, passed_over=others
    )


def _folders(name: str) -> list[str]:
    return name.split("/")[:-1]


def _without_splits(levels: list[list[str]]) -> tuple[list[list[str]], Ints | None]:
    """Return the levels of folders without their splits' names, and each image's `Side` if they had any.

    A level of seg_train and seg_test goes, and one of mnist_train, mnist_test and usps_train leaves mnist and usps.
    """
    for place, level in enumerate(levels if len(levels) > 1 else ()):
        parsed = {name: split_name(name) for name in set(level)}
        splits = paired(parsed)
        rests = {each.rest.casefold() for each in parsed.values()}
        if all(each.side for each in parsed.values()) and len(rests) == 1:
            splits = {name: each._replace(rest="") for name, each in parsed.items()}
        if not splits or (place == len(levels) - 1 and len(splits) < len(parsed)):  # a class may be called train
            continue
        own = [splits.get(name, SplitName(Side.OPEN, name)) for name in level]
        remaining = [[each.rest for each in own]] if all(each.rest for each in own) else []
        return [*levels[:place], *remaining, *levels[place + 1 :]], np.array([each.side for each in own])
    return levels, None


def image_choices(sheet: Sheet, given: Choices, is_first: bool) -> Choices:
    """With the sheet's columns in their roles. A later folder, which is read like a first, may hold a single task."""
    dealt, tasks = given.classes_per_task is not None, set(sheet.columns.get(TASK, ()))
    if not dealt and len(tasks) < 1 + is_first:
        raise TaskOrderError(
            "Its folders are classes. "
            "Group them into tasks with --classes-per-task N, or put them in a folder for each task."
        )
    target = given.target or (APART if len(tasks) > 1 and _are_counters(sheet) else CLASS)
    if len(tasks) > 1 and not given.target and sheet.columns[CLASS].nunique() < sheet.columns[APART].nunique():
        sheet.notes.append(
            "Each task numbers its own classes, so classes of the same name count as different. "
            f"If not, set target to {CLASS}."
            if target == APART
            else f"Classes of the same name in different tasks are the same. If not, set target to {APART}."
        )
    spellings = Counter(name.casefold() for name in set(sheet.columns.get(target, ())))
    if alike := sorted(name for name, count in spellings.items() if count > 1):
        sheet.notes.append(f"Folders that differ only in letter case are different classes: {few(alike)}.")
    roles = {"task": "" if dealt else given.task or TASK, "target": target, "images": FILE}
    return replace(given, **roles, features=[FILE], categorical=[target])  # type: ignore[arg-type]


def _are_counters(sheet: Sheet) -> bool:
    """Whether each task numbers its classes from 0 or 1 after one word. The same bare numbers may be digits."""
    own = sheet.columns[CLASS].groupby(sheet.columns[TASK]).agg(frozenset)
    matches = {name: re.fullmatch(r"(\D*)(\d+)", name) for name in frozenset.union(*own)}
    parsed = {name: (match[1], int(match[2])) for name, match in matches.items() if match}
    if len(parsed) < len(matches) or len(words := {word for word, _ in parsed.values()}) > 1:
        return False
    numbers = [sorted(parsed[name][1] for name in names) for names in own]
    counted = all(each[0] <= 1 and each[-1] - each[0] == len(each) - 1 for each in numbers)
    return counted and len({each[0] for each in numbers}) == 1 and (words != {""} or own.nunique() > 1)
