"""Which rows of a sheet belong to which task, and which of them no split may part. No features are made here."""

from dataclasses import dataclass

import numpy as np

from taskorder.core import limits
from taskorder.core.arrays import Bools, Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.tasks import Loss
from taskorder.data.split_names import Side
from taskorder.data.tables import coding
from taskorder.data.tables.cells import inputs
from taskorder.data.tables.cells.columns import Categories, Column, ColumnReader, Nested
from taskorder.data.tables.cells.contents import Contents
from taskorder.data.tables.cells.sheets import Sheet
from taskorder.data.tables.choices import Choices
from taskorder.data.tables.coding import Coding
from taskorder.data.tables.rows import dependence, own_splits
from taskorder.data.tables.selection import BY_TIME, codes_of, holds_dates, select
from taskorder.data.tables.target import read_target, target_like


@dataclass(frozen=True)
class Target:
    y: Floats
    labels: list[str]
    loss: Loss
    is_known: bool = True
    """A script's rows may have none that we can read. `y` is then 0."""


class Assignment:
    """The rows that are kept, as places in the sheet, sorted by task and then by any time that was named.

    Every other array here has an entry for each of those `rows`.
    """

    def __init__(self, sheet: Sheet, given: Choices, earlier: Coding | None) -> None:
        self.sheet = sheet
        self.notes = sheet.notes
        choices = given.spelt_as(sheet.header)
        self.choices = choices
        self.sheet_sides, split_column = own_splits.take_sides(sheet, choices)
        """Each row's `Side`, by its place in the sheet."""
        names = [name for name in given.candidates(sheet.header) if name != split_column]
        names = [name for name in names if name in choices.features or not self._is_only_of_tests(name)]
        reader = ColumnReader(sheet, choices.decimal, choices.target)
        tasks = reader.categories(choices.task, fold_case=False)
        limits.check_size(len(tasks.levels), 0)
        self.task_names = tasks.levels
        wanted = self._without_unusable_tests(tasks.codes)

        selection = select(reader, choices, names, tasks.codes, earlier)
        used = selection.used
        if earlier:
            used |= {name: coding.truth_as_numbers(used[name]) for name in used.keys() - {*choices.categorical}}
        self.target_column = used.get(choices.target)
        self.candidates = {name: used[name] for name in names if name in used}
        """The columns that would become features."""
        self.unused = selection.unused
        self._optional = selection.optional
        self.dates = {name: each for name, each in (self.unused | used).items() if holds_dates(name, each)}

        if choices.numbered and choices.missing != "drop":  # a script copes with its own gaps
            used = {name: each for name, each in used.items() if name in choices.roles and not isinstance(each, Nested)}
        wanted = complete({choices.task: tasks} | used, sheet, choices, wanted)
        self.equalities = self._equalities()
        rows = np.flatnonzero(self._without_copies_of_held_out(wanted, tasks.codes))
        times = _times(choices.time, used[choices.time]) if choices.time else None
        self.rows: Ints = rows[np.lexsort([key[rows] for key in (times, tasks.codes) if key is not None])]
        self.owners: Ints = tasks.codes[self.rows]
        self.target = self._target(earlier)
        self._named_times = None if times is None else times[self.rows]
        self._named_group = used.get(choices.group)

    def _is_only_of_tests(self, name: str) -> bool:
        """Return whether only the user's test files have this column, as only GLUE's have `index`."""
        is_test = self.sheet_sides == Side.TEST
        return bool(is_test.any() and self.sheet.columns[name][~is_test].isna().all())

    def _without_unusable_tests(self, owners: Ints) -> Bools:
        """Return the sheet's rows that are wanted. Built-in learners make their own splits, but not of test rows."""
        is_test = self.sheet_sides == Side.TEST
        if not self.choices.numbered:
            if is_test.any():
                self.notes.append(f"Left out your {is_test.sum():,} test rows. The other rows are split anew.")
            return ~is_test
        unlabelled = own_splits.unlabelled_tests(self.sheet, self.choices.target, self.sheet_sides, owners)
        if unlabelled.any():
            self.notes.append(f"Left out {unlabelled.sum():,} test rows, since their test sets have no labels.")
        return ~unlabelled

    def _equalities(self) -> list[inputs.Equality]:
        """Return the equalities that keep rows together, by the rows' places in the sheet."""
        if "group" in self.choices.off:
            return []
        if self.choices.numbered:
            columns = {
                name: each
                for name, each in (self.candidates | self.unused).items()
                if name not in self.dates or inputs.is_input(name)
            }
            return inputs.equal_inputs(columns, bool(self.choices.target))
        contents = {name: each for name, each in self.candidates.items() if isinstance(each, Contents)}
        return inputs.equal_contents(contents, is_whole_input=len(self.candidates) == 1)

    def _without_copies_of_held_out(self, wanted: Bools, owners: Ints) -> Bools:
        if not (self.choices.numbered and self.equalities and self.sheet_sides.any()):
            return wanted
        copies = np.zeros_like(wanted)
        for equality in self.equalities:
            if equality.what == inputs.INPUTS:  # a passage that two questions share is no copy
                codes = dependence.without_stock_phrases(equality, owners)
                copies |= wanted & own_splits.copies_of_held_out(self.sheet_sides * wanted, codes)
        if copies.any():
            self.notes.append(
                f"Left out {copies.sum():,} rows whose input is among your test or validation rows too. "
                "To keep them, set group to 'none'."
            )
        return wanted & ~copies

    def _target(self, earlier: Coding | None) -> Target:
        name = self.choices.target
        column = self.target_column
        unknown = Target(np.zeros(len(self.rows)), [], "squared", is_known=False)
        if column is None:
            return unknown
        try:
            if column.kind in ("dates", "vectors", "nested"):
                raise TaskOrderError(f"The target '{name}' holds {column.kind}. Choose a column of numbers or classes.")
            if earlier:
                y = target_like(column, self.rows, self.sheet, name, earlier.labels)
                return Target(y, earlier.labels, earlier.choices.loss or "squared")
            return Target(*read_target(column, self.rows, self.sheet, name, self.choices.loss, self.owners))
        except TaskOrderError:
            if not self.choices.numbered or self.choices.classes_per_task is not None:
                raise
        self.notes.append(
            f"The target '{name}' holds neither numbers nor classes, so the search works from your scores alone."
        )
        return unknown

    def times(self) -> Floats | None:
        """Return the time that was named, or else the first column of dates that the target follows.

        With no target to tell by, any dates count that can split each task. A row with no date is never tested on.
        """
        if self.choices.time or "time" in self.choices.off or self.choices.classes_per_task is not None:
            return self._named_times
        for name, column in self.dates.items():
            try:
                times = _times(name, column)[self.rows]
            except TaskOrderError as error:
                self.notes.append(f"Tests are on random rows, since '{name}' cannot serve as the time. {error}")
                continue
            if self.target.is_known:
                is_the_time = dependence.follows(times, self.owners, self.target.y, self.target.loss == "logistic")
            else:
                is_content = inputs.is_answer(name) or inputs.is_input(name)
                is_the_time = not is_content and dependence.can_be_cut(times, self.owners)
            if is_the_time:
                why = " The target follows those dates." if self.target.is_known else ""
                self.notes.append(f"{BY_TIME.format(name)}{why} For random rows, set time to 'none'.")
                return np.where(np.isfinite(times), times, np.nanmin(times))
        return None

    def groups(self, features: list[Floats]) -> Ints | None:
        """Return each row's group: its subject, its copies by their `features`, and the rows of the same input."""
        if "group" in self.choices.off:
            return None
        groups = self._subjects()
        has_subjects = groups is not None
        sides = self.sheet_sides[self.rows]
        if (
            groups is not None
            and self.choices.numbered
            and dependence.spans(groups, np.maximum(sides, Side.TRAIN)).any()
        ):
            self.notes.append("Your own splits are kept, although some subjects appear in more than one of them.")
        if features and not any(isinstance(column, Contents) for column in self.candidates.values()):
            groups = dependence.with_copies(groups, self.owners, features, self.target.y, self.notes)
        equalities = [each._replace(codes=each.codes[self.rows]) for each in self.equalities]
        return dependence.with_equal(groups, has_subjects, self.owners, equalities, self.notes)

    def _subjects(self) -> Ints | None:
        name = self.choices.group
        named = codes_of({name: self._named_group}, self.rows) if self._named_group else {}
        if named:
            return dependence.named(name, self.owners, named[name], self.notes)
        ids = {
            name: column
            for name, column in self.unused.items()
            if name not in (*self.dates, *self._optional) and not (isinstance(column, Nested) or inputs.is_answer(name))
        }
        labels = self.target.y if self.target.loss == "logistic" else None
        return dependence.subjects(self.owners, codes_of(ids, self.rows), labels, self.notes)


def complete(columns: dict[str, Column], sheet: Sheet, choices: Choices, wanted: Bools) -> Bools:
    """Return the `wanted` rows that have no gap in these columns. A gap is refused unless its row is to be dropped."""
    kept = wanted.copy()
    for name, column in columns.items():
        gaps = column.gaps() & wanted
        if not gaps.any():
            continue
        if choices.missing != "drop":
            empty = isinstance(column, Categories) or np.isnan(column.values[gaps.argmax()]).any()
            what = "empty, or marked as missing" if empty else "infinite, or too large"
            more = f" (so are {gaps.sum() - 1} more)" if gaps.sum() > 1 else ""
            fix = "Fill it in, or set missing to 'drop' to leave such rows out."
            raise sheet.fault(int(gaps.argmax()), name, f"the cell is {what}{more}. {fix}")
        sheet.notes.append(f"Left out {gaps.sum()} rows where '{name}' is empty or infinite.")
        kept &= ~gaps
    if not kept.any():
        raise TaskOrderError("No row is complete. Exclude the columns that are mostly empty.")
    return kept


def _times(name: str, column: Column) -> Floats:
    if isinstance(column, Categories) or column.kind == "vectors":
        raise TaskOrderError(f"The time '{name}' holds {column.kind}. Give dates such as 2024-01-31, or numbers.")
    return column.values
