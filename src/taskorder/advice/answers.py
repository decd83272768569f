"""From the small benchmark to a few plain lines."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from taskorder.advice.study import Curves, Retention, Transfer
from taskorder.analysis.intervals import interval, mean_interval
from taskorder.analysis.savings import savings
from taskorder.analysis.standings import SLIGHT, is_above, lead
from taskorder.analysis.summary import estimate, measures
from taskorder.report import answers
from taskorder.report.answers import FIRM
from taskorder.report.tables import number
from taskorder.report.units import Units

LASTING = 0.4  # the least share of an orderer's lead that must be left on rows which it did not see
TOP = 5  # at most so many tasks are the top of the list

ANY_ORDER = "Any order will do."
NO_TOP = "The top of the list means little: many other tasks would do equally well there."


class Answers(NamedTuple):
    lines: list[str]
    order_helps: bool = False
    enough: int | None = None


def of_transfer(found: Transfer, learner: str, orderer: str, is_default: bool) -> Answers:
    """`is_default` says that the orderer is the best one known, so that no other is likely to help if it does not."""
    metric, (random, ordered) = found.metric, found.curves
    sharing = answers.sharing(learner, found.ends, Units(metric, found.ends[learner].mean()))
    if not answers.sharing_helps(found.ends, metric):
        no_count = "No number of tasks is clearly better than none."
        return Answers([sharing, f"Order does not matter, since sharing does not help. {ANY_ORDER}", no_count])
    rises = is_above(random[:, -1], random[:, 0], metric)
    if doubt := _doubt(found.curves, found.on_other_rows, metric, orderer, is_default):
        order = doubt
    elif rises:
        saved = estimate(random, ordered)
        average = measures(saved.whole)["average"]
        low, high = interval(measures(saved.samples)["average"], len(random))
        order = (
            f"Order matters: on average {orderer} reaches a score with {average:.0f}% fewer tasks than a random order "
            f"(95% interval: {number(float(low), '.0f')} to {number(float(high), '.0f')})."
        )
    else:
        share = lead(ordered, random, metric)
        order = f"Order matters: along the way, {orderer}'s error is {share:.0%} below that of a random order."
    if not rises:
        no_count = f"No count of tasks can be given, since {learner} does not clearly improve with more of them."
        return Answers([sharing, order, no_count], not doubt)
    mean = random.mean(axis=0)
    usual = float(savings(mean, mean).needed[-1])
    needed = usual if doubt else min(usual, float(savings(mean, ordered.mean(axis=0)).needed[-1]))
    return Answers([sharing, order, answers.enough(orderer, needed, usual, len(mean))], not doubt, math.ceil(needed))


def _doubt(curves: Curves, on_other_rows: Curves, metric: str, orderer: str, is_default: bool) -> str:
    """Why this order is of no use. Empty if it is."""
    random, ordered = (each.mean(axis=1) for each in curves)
    if np.allclose(curves.random, curves.ordered, rtol=1e-12, atol=0) and not np.ptp(curves.random, axis=1).any():
        return f"Order does not matter: the score is the same whichever tasks are learned. {ANY_ORDER}"
    if not is_above(ordered, random, metric, SLIGHT):
        return _no_lead(Curves(random, ordered), metric, orderer, is_default)
    random_again, ordered_again = (each.mean(axis=1) for each in on_other_rows)
    lasts = (ordered_again - random_again).mean() >= LASTING * (ordered - random).mean()
    if not (lasts and is_above(ordered_again, random_again, metric, SLIGHT)):
        return (
            f"Order does not matter beyond noise: {orderer}'s lead over a random order is the luck of single rows, "
            f"and does not clearly last on other rows of the same tasks. {_instead(is_default)}"
        )
    return ""


def _no_lead(scores: Curves, metric: str, orderer: str, is_default: bool) -> str:
    if is_above(scores.random, scores.ordered, metric, SLIGHT):
        return f"{orderer} does worse than a random order here. Shuffle the tasks, or try another orderer."
    if is_default:
        return f"Order does not matter beyond noise: {orderer} gains next to nothing over a random order. {ANY_ORDER}"
    return f"{orderer} does not clearly beat a random order. {_instead(is_default)}"


def _instead(is_default: bool) -> str:
    return ANY_ORDER if is_default else "A random order will do as well."


def of_retention(found: Retention, learner: str, orderer: str, is_default: bool) -> Answers:
    random, ordered = found.retained
    units = Units(found.metric, random.mean())
    usual = f"After all tasks in a random order, {learner} retains an {units.name} of {units.phrase(random.mean())}."
    if not is_above(ordered, random, found.metric, SLIGHT):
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
    verb = "comes" if len(firm) == 1 else "come"
    if len(firm) == len(top):
        return f"The top of the list is firm: {answers.listing(firm)} {verb} {often}."
    many = f"{len(counts)} tasks get there at times, so many would do equally well"
    if len(counts) <= 2 * len(top):
        many = f"{len(counts)} tasks get there at times"
    if firm:
        return f"The top of the list is partly firm: only {answers.listing(firm)} {verb} {often}. {many}."
    return f"The top of the list is not firm: none of these comes {often}. {many}."
