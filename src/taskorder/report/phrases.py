"""The small parts from which answers are built: lists, counts, orders and scores in words."""

from collections.abc import Sequence

from taskorder.analysis.verdicts import Verdicts
from taskorder.core.metrics import metric_named
from taskorder.data.deal import JOIN
from taskorder.report.units import Units

MAX_TASKS_SHOWN = 10
MAX_NAME_LENGTH = 60
SEARCH = "rehearsal"
"""The orderer that searches. Answers avoid its name, which in continual learning means replay."""


def listing(names: Sequence[str]) -> str:
    """Join names as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def first_few(names: Sequence[object], most: int) -> str:
    shown = [str(name) for name in names[:most]]
    if len(names) > most:
        shown.append("...")
    return ", ".join(shown)


def capitalised(text: str) -> str:
    """Return the text with a capital first letter. Unlike str.capitalize, it keeps the other capitals."""
    return text[:1].upper() + text[1:]


def short_name(task: str) -> str:
    """Shorten the name of a task that is named after many classes."""
    first, *others = task.split(JOIN)
    if len(task) > MAX_NAME_LENGTH and len(others) > 1:
        return f"{first} and {len(others)} more"
    return task


def order_text(order: Sequence[str]) -> str:
    shown = " > ".join(map(short_name, order[:MAX_TASKS_SHOWN]))
    if len(order) > MAX_TASKS_SHOWN:
        return f"{shown}, and {len(order) - MAX_TASKS_SHOWN:,} more"
    return shown


def order_name(found: Verdicts) -> str:
    """Return what an answer calls the order of the orderer that the verdicts speak of."""
    if (found.orderer or "").partition("[")[0] != SEARCH:
        return f"{found.orderer}'s order"
    return "the worst order found" if found.orderer in found.reversed else "the best order found"


def opening_order_name(found: Verdicts) -> str:
    """Return `order_name` for the start of a sentence. An orderer's own name keeps its letter case."""
    name = order_name(found)
    return name if name.startswith(f"{found.orderer}'s") else capitalised(name)


def units_of(found: Verdicts) -> Units:
    return Units(metric_named(found.metric), found.score or found.best_score or found.winner_score or 0)


def at_its_best(found: Verdicts) -> str:
    return "under its best strategy" if len(found.strategy_scores) > 1 else "in its best order"


def gain_over_random(found: Verdicts) -> str:
    """Say what the order does to the score, as in "gains 9.0 points over a random order", with any interval."""
    units = units_of(found)
    gain = found.gain or 0
    size = units.size_of(gain)
    text = f"gains {size} over a random order" if gain >= 0 else f"loses {size} against a random order"
    if found.protocol == "transfer":
        text += " early in training"
    if found.gain_low is None or found.gain_high is None:
        return text
    sign = 1 if gain >= 0 else -1
    low, high = sorted((sign * found.gain_low, sign * found.gain_high))
    return f"{text} (95% interval {units.interval(low, high)})"
