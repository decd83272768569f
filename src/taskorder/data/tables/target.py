"""Whether a target holds amounts or classes, and the number of each class."""

import numpy as np

from taskorder.core import limits
from taskorder.core.arrays import Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.names import few
from taskorder.core.tasks import Loss
from taskorder.data.tables.cells.columns import Categories, Column, folded, natural
from taskorder.data.tables.cells.sheets import Sheet
from taskorder.data.tables.cells.text import MISSING, MISSING_OR_NAMES
from taskorder.data.tables.coding import places

FEWEST = 4  # rows of a class, where there are more than two: two to train on, and two to test
FEW_VALUES = 10
"""A target of amounts with at most so many values may hold classes."""
_POSITIVE = {"yes", "y", "true", "t", "positive", "pass", "ja", "oui", "si", "sí", "wahr"}
_ANSWERS = {*_POSITIVE, "no", "n", "false", "f", "negative", "fail", "nein", "non", "falsch"}  # the same in any case


def as_classes(target: Column, name: str, labels: list[str] | None, notes: list[str]) -> Column:
    """Which words are gaps, and which are one class. The `labels` of an earlier table settle that for a later one.

    NA is never a class, and "none" is one unless it is rare. Letter case counts if two spellings are both common.
    """
    if not isinstance(target, Categories):
        return target
    counts = dict(zip(target.levels, np.bincount(target.codes + 1)[1:].tolist(), strict=False))
    spellings: dict[str, list[str]] = {}
    for level in sorted(counts, key=counts.__getitem__, reverse=True):
        spellings.setdefault(folded(level), []).append(level)
    gaps = {*MISSING}
    for word in spellings.keys() & {*MISSING_OR_NAMES} - {*map(folded, labels or ())}:
        if len(spellings) > 2 and sum(map(counts.__getitem__, spellings[word])) < FEWEST:
            gaps.add(word)
    pairs = [own[:2] for word, own in spellings.items() if own[1:] and word not in {*gaps, *_ANSWERS}]
    common = [f"{one} and {other}" for one, other in pairs if counts[other] >= max(FEWEST, counts[one] / 5)]
    cased = bool(common) or labels is not None
    classes = target.merged(lambda level: "" if folded(level) in gaps else level if cased else folded(level))
    if common and labels is None:
        notes.append(f"In '{name}', letter case tells classes apart, since both are common: {few(common, 4)}.")
    if respelt := [word for word in classes.respelt if folded(word) not in gaps]:
        notes.append(f"In '{name}', taken as other spellings of a category: {few(respelt)}.")
    return classes


def target_like(column: Column, order: Ints, sheet: Sheet, name: str, labels: list[str]) -> Floats:
    """The targets of the rows `order`, numbered as an earlier table's `labels`, if it had any."""
    if isinstance(column, Categories) and not labels:
        raise TaskOrderError(f"The target '{name}' holds words, and held numbers in the earlier table. Correct it.")
    if not isinstance(column, Categories):
        if not labels:
            return column.values[order]
        values, codes = np.unique(column.values, return_inverse=True)
        column = Categories(codes, [f"{value:.15g}" for value in values], [])
    found, unseen = places(column, labels, order)
    if unseen:
        problem = f"its class is not among the earlier table's: {few(labels)}. Leave out the rows of {few(unseen)}."
        raise sheet.fault(int(order[found.argmin()]), name, problem)
    return found.astype(float)


def read_target(
    column: Column, order: Ints, sheet: Sheet, name: str, loss: Loss | None, owners: Ints
) -> tuple[Floats, list[str], Loss]:
    """The targets of the rows `order`, whose tasks are `owners`; the values that count as 0, 1, ...; and the loss."""
    text, notes = column.levels if isinstance(column, Categories) else None, sheet.notes
    y = (column.codes if isinstance(column, Categories) else column.values)[order].astype(float)
    values, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(values) > 1 and not text and _holds_amounts(values, codes, counts, owners, loss):
        notes.append(amounts_note(name, y, loss))
        return y, [], "squared"

    fix = f"Check that '{name}' is the target, or merge classes"
    limits.check_limit("classes", len(values), limits.CLASSES, fix)
    labels = [text[int(value)] if text else f"{value:.15g}" for value in values]
    if len(values) == 1:
        raise TaskOrderError(f"The target '{name}' is always {labels[0]}, so there is nothing to learn.")
    ranked = np.arange(len(values))
    listed = sheet.class_names.get(name, [])
    if set(labels) <= set(listed):
        ranked = np.argsort([listed.index(label) for label in labels])
    elif text:
        ranked = np.array(sorted(ranked, key=lambda i: _rank(labels[i], two=len(labels) == 2)))
    numbers, classes = np.argsort(ranked)[codes].astype(float), [labels[i] for i in ranked]
    if len(values) == 2:
        kind = "Regression" if loss == "squared" else "Classification"
        notes.append(f"{kind} on '{name}': {classes[1]} counts as 1, and {classes[0]} as 0.")
        return numbers, classes, loss or "logistic"
    if (count := counts[rarest := counts.argmin()]) < FEWEST:
        problem = f"the class '{labels[rarest]}' has {count} of the rows, and each of the {len(values)} classes needs"
        fix = "Correct its spelling, merge it with another, or leave its rows out."
        raise sheet.fault(int(order[(codes == rarest).argmax()]), name, f"{problem} {FEWEST}. {fix}")
    if loss == "squared":
        raise TaskOrderError(f"The target '{name}' holds classes ({few(classes, 5)}). A regression needs numbers.")
    notes.append(f"Classification on '{name}', with {len(classes)} classes: {few(classes, 12)}.")
    if not (text or loss):
        notes.append(
            "The numbers count as classes because each belongs to one task. Set loss to 'squared' if they are amounts."
        )
    return numbers, classes, "logistic"


def amounts_note(name: str, y: Floats, loss: Loss | None) -> str:
    """Return the note on a target that is taken for amounts. `loss` is what the user said, if anything."""
    count = len(np.unique(y))
    if loss or count > FEW_VALUES:
        return f"Regression on '{name}'."
    doubt = f"Its {count} values are taken as amounts: set loss to 'logistic' if they are classes."
    return f"Regression on '{name}'. {doubt}"


def may_be_labels(y: Floats) -> bool:
    """Whether amounts run from 0 or 1 without a gap, and each is as common as a class must be."""
    values, counts = np.unique(y, return_counts=True)
    runs = values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    return runs and counts.min() >= FEWEST and values[-1] < limits.CLASSES


def _rank(label: str, two: bool) -> tuple[bool, str, str]:
    """Of two classes, the positive one comes last."""
    return two and label.casefold() in _POSITIVE, natural(label.casefold() if two else folded(label)), label


def _holds_amounts(values: Floats, codes: Ints, counts: Ints, owners: Ints, loss: Loss | None) -> bool:
    """More than two numbers are amounts, unless they are whole, recur, and are each task's own, as in Split MNIST."""
    if loss or len(values) == 2:
        return loss == "squared"
    if (values % 1).any() or counts.min() < FEWEST:
        return True
    pairs = np.unique(owners * len(values) + codes)
    per_task = np.unique(pairs // len(values), return_counts=True)[1]
    return not (len(pairs) == len(values) and len(per_task) > 1 and per_task.min() > 1)
