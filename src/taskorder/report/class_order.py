"""An order of tasks as an order of classes, in the forms that class-incremental libraries take."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from taskorder.data.deal import members_of
from taskorder.report.phrases import MAX_TASKS_SHOWN, first_few


class HandOff(NamedTuple):
    labels: list[int] | list[str]
    """Sorted. The libraries know a class by its place here."""
    class_order: list[int]
    increments: list[int]

    @property
    def _are_places(self) -> bool:
        return self.labels == list(range(len(self.labels)))

    @property
    def sentence(self) -> str:
        how = ""
        if not self._are_places:
            how = f", in which 0, 1, 2 and so on stand for {first_few(self.labels, MAX_TASKS_SHOWN)}"
        return f"As a class order{how}: class_order={self.class_order}, increments={self.increments}."

    def code(self, heads: str) -> str:
        """Python, with a paragraph for each library."""
        start = [f"class_order = {self.class_order}", f"increments = {self.increments}"]
        if not self._are_places:
            start += [
                "# Class n is labels[n]. Give your data these targets, and no other classes: labels.index(label)."
            ]
            start += [f"labels = {self.labels!r}"]
        if heads != "class":
            start += [f"# This order is for heads={heads}. Only the lines for Avalanche set that up."]
        ids = "class_ids_from_zero_from_first_exp" if heads == "class" else "class_ids_from_zero_in_each_exp"
        base, step, *rest = self.increments
        pycil = f'# PyCIL: in its JSON, set "shuffle": false, "init_cls": {base} and "increment": {step}.'
        if any(size != step for size in rest[:-1]) or (rest and rest[-1] > step):
            pycil = "# PyCIL takes only a base task and equal steps, so set its DataManager's _increments too."
        return _CODE.format(start="\n".join(start), task_labels=heads == "task", ids=ids, pycil=pycil)


_CODE = """\
{start}

# Avalanche
benchmark = nc_benchmark(
    train, test, len(increments), task_labels={task_labels}, fixed_class_order=class_order,
    per_exp_classes=dict(enumerate(increments)), {ids}=True,
)

# Continuum
scenario = ClassIncremental(dataset, increment=increments, class_order=class_order)

{pycil}
iCIFAR100.class_order = class_order  # or your data's class in utils/data.py

# Mammoth takes each class's place in the order. Its data set's N_CLASSES_PER_TASK must be the increments.
args.permute_classes, args.class_order = True, numpy.argsort(class_order)
"""


def hand_off(order: Sequence[str], classes: Mapping[str, Sequence[str]]) -> HandOff | None:
    """`classes` are those of the tasks as they were given. Any other task is named after its classes."""
    if not classes or len(order) < max(2, len(classes)):
        return None
    names = list(chain(*classes.values()))
    groups = [classes.get(task) or members_of(task, names) for task in order]
    kind: Any = int if all(re.fullmatch(r"0|-?[1-9][0-9]*", name) for name in names) else str
    are_numbers = all(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", name) for name in names)
    labels = sorted(map(kind, names), key=float if are_numbers else str)
    return HandOff(labels, [labels.index(kind(name)) for name in chain(*groups)], list(map(len, groups)))
