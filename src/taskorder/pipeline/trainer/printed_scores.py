"""The scores that a command prints. A job imports this, so it stays light."""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from taskorder.pipeline.trainer.command import Failed, Unusable

_CURSOR_OR_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_PROGRESS_BAR = re.compile(r"\r[^\r\n]*?\[[\d:]+(<[\d:?]+)?, [^\]\r\n]*\] *")
"""As tqdm draws it, up to a time such as [00:01<00:02, 3.1it/s]. It ends no line, so a score may follow at once."""
_ENDS_IN_A_NUMBER = re.compile(r"\d\W*$")
MAX_NAME_LENGTH = 10_000
"""The csv module refuses a field that is very long."""


def last_number(printed: str) -> float:
    """Return the one number that has a line of its own.

    A launcher's lines may follow it. One that ends in a number may not, since that could be the score.

    >>> last_number("epoch 3\\n0.75\\nProcess 17 exits successfully.")
    0.75
    """
    lines = _lines(printed)
    ending_in_numbers = [line for line in lines if _number(line) is not None or _ENDS_IN_A_NUMBER.search(line)]
    score = only_score(map(_number, lines), "on a line of its own")
    if _number(ending_in_numbers[-1]) is None:
        raise Unusable(
            f"printed {score:g}, and then a line that also ends in a number",
            "Print the score after any other number, on a line of its own.",
        )
    return score


def numbers_by_task(printed: str, tasks: Sequence[str]) -> list[float]:
    """Return the number of each task's line `task,score`. A name may be quoted, as CSV has it.

    >>> numbers_by_task('loading\\na,b, 0.5\\n"c,d",1', ["c,d", "a,b"])
    [1.0, 0.5]
    """
    found = defaultdict(list)
    for line in _lines(printed):
        name, _, score = line.rpartition(",")
        unquoted = ",".join(next(csv.reader([name[:MAX_NAME_LENGTH]]), []))
        found[unquoted if unquoted in tasks else name.strip()].append(_number(score))
    return [only_score(found[task], f"in a line '{task},score'") for task in tasks]


def only_score(found: Iterable[float | None], where: str) -> float:
    """Return the one number among these, which may be repeated. It is NaN for a model that has diverged."""
    numbers = {str(number): number for number in found if number is not None}
    if not numbers:
        raise Failed(f"printed no number {where}")
    if len(numbers) > 1:
        first, second, *_ = numbers
        raise Unusable(
            f"gave both {first} and {second} {where}",
            "Give one score for each task, from all of its rows. With several workers, only one may report.",
        )
    (number,) = numbers.values()
    return number if math.isfinite(number) else math.nan


def _lines(printed: str) -> list[str]:
    """Return the lines, without colours and progress bars."""
    return _PROGRESS_BAR.sub("", _CURSOR_OR_COLOUR.sub("", printed)).splitlines()


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
