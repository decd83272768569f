"""An order that you list: given[order=a|b|c], or given[file=order.txt] with a name to a line.

The file may also be the CSV that `taskorder order` prints. Tasks that are not listed come last, in random order.
"""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError, unknown
from taskorder.orderers.base import View, declare
from taskorder.store.spreadsheet import from_cell

MAX_TASKS_SHOWN = 20


def listed(order: str = "", file: str = "") -> list[str]:
    """Return the names that the parameters list, each once."""
    if bool(order) == bool(file):
        raise TaskOrderError("it needs one list of tasks: given[order=a|b|c] or given[file=order.txt].")
    names = _in_file(Path(file)) if file else order.split("|")
    return list(dict.fromkeys(name.strip() for name in names if name.strip()))


def _in_file(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise TaskOrderError(f"{path} is not UTF-8 text. Save it as that.") from None
    header = re.match(r'"?rank"?([,;\t])"?task\b', text)
    if not header:
        return text.splitlines()
    rows = [row for row in csv.reader(io.StringIO(text), delimiter=header[1]) if "".join(row).strip()][1:]
    ranks = [int(row[0]) for row in rows if row[0].isdecimal() and row[1:]]
    if len(ranks) < len(rows) or ranks != sorted(ranks):
        raise TaskOrderError(f"each row of {path} needs a rank and a task, and the ranks must rise. Sort or renumber.")
    return [from_cell(row[1]) for row in rows]


def check(tasks: Sequence[str] | None, order: str = "", file: str = "") -> None:
    """Refuse a name that is no task's. A run sees only its pool, so it cannot tell a misspelt name itself."""
    names = listed(order, file)
    if tasks is None:
        return
    if not tasks:
        raise TaskOrderError(
            "each split groups the classes differently, so no task keeps its name. List the groups of classes."
        )
    strangers = sorted(set(names) - set(tasks))
    if strangers:
        shown = tasks if len(tasks) <= MAX_TASKS_SHOWN else [*tasks[:MAX_TASKS_SHOWN], "..."]
        raise unknown("task in the given order,", strangers[0], shown)


def positions(view: View, order: str, file: str) -> list[int]:
    position = {name: i for i, name in enumerate(listed(order, file))}
    return [position.get(view.tasks[task].name, len(position)) for task in view.batch]


@declare(needs="nothing", looks_at="names", work="little", whole_order=True, check=check, listed=listed)
def scores(view: View, order: str = "", file: str = "") -> Floats:
    return -view.once(positions, order, file)
