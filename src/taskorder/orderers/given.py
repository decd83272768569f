"""An order that you list: given[order=a|b|c], or given[file=order.txt] with a name to a line.

Tasks that are not listed come last, in random order.
"""

from pathlib import Path

from taskorder.arrays import Floats
from taskorder.errors import TaskOrderError
from taskorder.orderers.contract import View


def listed(order: str = "", file: str = "") -> list[str]:
    if bool(order) == bool(file):
        raise TaskOrderError("it needs one list of tasks: given[order=a|b|c] or given[file=order.txt].")
    names = Path(file).read_text(encoding="utf-8-sig").splitlines() if file else order.split("|")
    return list(dict.fromkeys(name.strip() for name in names if name.strip()))


def positions(view: View, order: str, file: str) -> list[int]:
    position = {name: i for i, name in enumerate(listed(order, file))}
    return [position.get(view.tasks[task].name, len(position)) for task in view.batch]


def scores(view: View, order: str = "", file: str = "") -> Floats:
    return -view.once(positions, order, file)
