"""From the small benchmark to a few plain lines."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from taskorder.advice.study import Curves, Retention, TransferStudy
from taskorder.analysis.intervals import interval, mean_interval
from taskorder.analysis.savings import early_mean, savings
from taskorder.analysis.standings import POOLED, SLIGHT, is_above, lead
from taskorder.analysis.summary import estimate, measures
from taskorder.report import answers
from taskorder.report.answers import FIRM
from taskorder.report.units import Units

FIRST_LOOK, SECOND_LOOK = (0.5, 3), (10.0, 10)  # the estimated seconds, and the most repeats
SURE = 0.995  # the confidence that spares a second look, or that a lead among tasks which look alike must have
LASTING = 0.5  # the share of such a lead that must be left on other rows
TOP = 5  # at most so many tasks are the top of the list

ANY_ORDER = "Any order will do."
NO_TOP = "The top of the list means little: other tasks would do equally well there."
TOO_WIDE = (
    "Whether sharing helps and order matters was not tested, since that is slow on so many features. To have it "
    "tested, set components, or give --no-reduce (in Python, reduce=False)."
)


class Answers(NamedTuple):
    lines: list[str]
    order_helps: bool = False
    enough: int | None = None


def of_transfer(found: TransferStudy, learner: str, orderer: str, is_default: bool) -> Answers:
    """`is_default` says that the orderer is the best one known, so that no other is likely to help if it does not."""
    found.extend(*FIRST_LOOK)
    ends, metric = found.ends, found.metric
    sharing = answers.sharing(learner, ends, Units(metric, ends[learner].mean()))
    if not (answers.sharing_helps(ends, metric) or answers.sharing_may_help(ends, metric)):
        order = f"Order does not matter, since sharing does not help. {ANY_ORDER}"
        return Answers([sharing, order, "No tasks need be learned first: a new one does about as well without them."])
    if not _is_clear(found):
        found.extend(*SECOND_LOOK)
    random, ordered = found.curves
    doubt, rises = _doubt(found, orderer, is_default), is_above(random[:, -1], random[:, 0], metric)
    order = doubt or _gain(found, orderer, rises)
    if not rises:
        no_count = f"No count of tasks can be given, since {learner} does not clearly improve with more of them."
        return Answers([sharing, order, no_count], not doubt)
    mean = random.mean(axis=0)
    usual = float(savings(mean, mean).needed[-1])
    needed = usual if doubt else min(usual, float(savings(mean, ordered.mean(axis=0)).needed[-1]))
    count = math.ceil(needed) if math.ceil(needed) < len(mean) else len(found.request.tasks) - (found.goal is not None)
    return Answers([sharing, order, answers.enough(orderer, needed, usual, len(mean))], not doubt, count)


def _is_clear(found: TransferStudy) -> bool:
    """Whether the orderer is so surely better or worse than Random that more runs would not change that."""
    early = _early(found.curves)
    _, low, high = mean_interval(early.ordered - early.random, SURE)
    return bool(low >= 0 or high <= 0)


def _early(curves: Curves) -> Curves:
    return Curves(*map(early_mean, curves))


def _doubt(found: TransferStudy, orderer: str, is_default: bool) -> str:
    """Why this order is of no use. Empty if it is."""
    early = _early(found.curves)
    if np.allclose(found.curves, found.curves.random[:, :1], rtol=1e-12, atol=0):
        return f"Order does not matter: the score is the same whichever tasks are learned. {ANY_ORDER}"
    if not is_above(early.ordered, early.random, found.metric):
        return _no_lead(early, found.metric, orderer, is_default)
    if _may_be_identical(found) and not _lasts(early, _early(found.on_other_rows())):
        return (
            f"Order does not matter beyond noise: these tasks look alike, and {orderer}'s lead over a random order "
            f"does not clearly last on other rows of them. {_instead(is_default)}"
        )
    return ""


def _may_be_identical(found: TransferStudy) -> bool:
    """Even among identical tasks an orderer gains, by picking those whose rows happen to be lucky."""
    ends, sizes = found.ends, list(map(len, found.tasks))
    differ = any(is_above(each, ends[POOLED], found.metric, 2 * SLIGHT) for each in ends.values())
    return not (differ or max(sizes) > 2 * np.median(sizes))


def _lasts(early: Curves, again: Curves) -> bool:
    left, low, _ = mean_interval(again.ordered - again.random, SURE)
    return bool(low > 0 and left >= LASTING * (early.ordered - early.random).mean())


def _gain(found: TransferStudy, orderer: str, rises: bool) -> str:
    early = _early(found.curves)
    words = answers.early_lead(orderer, lead(early.ordered, early.random, found.metric))
    saved = estimate(*found.curves)
    low, high = interval(measures(saved.samples)["average"], len(early.random))
    if not (rises and low > 0):
        return words
    average = measures(saved.whole)["average"]
    return f"{words} On average it needs {average:.0f}% fewer tasks (95% interval: {low:.0f} to {high:.0f})."


def _no_lead(scores: Curves, metric: str, orderer: str, is_default: bool) -> str:
    if is_above(scores.random, scores.ordered, metric):
        return f"{orderer} does worse than a random order here. Shuffle the tasks, or try another orderer."
    if is_default:
        return f"Order does not matter beyond noise: {orderer} does not clearly beat a random order. {ANY_ORDER}"
    return f"{orderer} does not clearly beat a random order. {_instead(is_default)}"


def _instead(is_default: bool) -> str:
    return ANY_ORDER if is_default else "A random order will do as well."


def of_retention(found: Retention, learner: str, orderer: str, is_default: bool) -> Answers:
    random, ordered = found.retained
    units = Units(found.metric, random.mean())
    usual = f"After all tasks in a random order, {learner} retains an {units.name} of {units.phrase(random.mean())}."
    if not is_above(ordered, random, found.metric):
        return Answers([usual, _no_lead(found.retained, found.metric, orderer, is_default)])
    gain, low, high = map(float, mean_interval(ordered - random))
    order = (
        f"Order matters: {orderer} makes that {units.phrase(ordered.mean())}, a gain of {units.amount(gain)} "
        f"(95% interval: {units.change(low)} to {units.change(high)})."
    )
    return Answers([usual, order], order_helps=True)


def top_size(tasks: int, enough: int | None) -> int:
    return max(1, min(TOP, enough or TOP, tasks // 2))


def firmness(top: Sequence[str], resampled: Sequence[Sequence[str]]) -> str:
    """`resampled` are the orders that other samples of the rows give."""
    counts = Counter(name for order in resampled for name in order[: len(top)])
    firm = [f"'{name}'" for name in top if counts[name] >= FIRM * len(resampled)]
    place = "first" if len(top) == 1 else f"among the first {len(top)}"
    often = f"{place} in at least {math.ceil(FIRM * len(resampled))} of {len(resampled)} resamples of the rows"
    stay = f"{answers.listing(firm or ['no task of it'])} {'stay' if firm[1:] else 'stays'} {often}"
    if len(firm) == len(top):
        return f"The top of the list is firm: {stay}."
    many = ", so many would do equally well" if len(counts) > 2 * len(top) + 1 else ""
    verdict = "partly firm: only" if firm else "not firm:"
    return f"The top of the list is {verdict} {stay}. In all, {len(counts)} tasks get there{many}."
