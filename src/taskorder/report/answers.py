"""What a reader wants to know first, in the words that a report and the advice share."""

import math
from collections.abc import Mapping

import numpy as np

from taskorder.analysis.intervals import FEWEST_FOR_AN_INTERVAL
from taskorder.analysis.savings import FRACTIONS
from taskorder.analysis.standings import ALONE, CENTRED, LINES, POOLED, SLIGHT, is_above, is_error, lead
from taskorder.arrays import Floats
from taskorder.report.units import Units

FIRM = 0.8  # a task's place is firm if it has it in that share of the runs

Ends = Mapping[str, Floats]
"""The paired scores of each line and learner, after a whole pool in a random order."""


def listing(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def sharing_helps(ends: Ends, metric: str) -> bool:
    """Whether any model that shares does clearly, and more than slightly, better than each task alone."""
    return any(_beats_alone(name, ends, metric) for name in ends if name not in (ALONE, CENTRED))


def sharing_may_help(ends: Ends, metric: str) -> bool:
    """Whether one is well ahead of each task alone on average, however unsure that is."""
    alone = max((ends[line] for line in (ALONE, CENTRED) if line in ends), key=np.mean)
    return any(lead(each, alone, metric) >= 5 * SLIGHT for each in ends.values())


def sharing(learner: str, ends: Ends, units: Units) -> str:
    """Does sharing help, and which model does best?"""
    scores = {name: units.phrase(float(each.mean())) for name, each in ends.items()}
    lines = listing([f"{scores[line]} for {title}" for line, title in LINES.items()])
    words = [_verdict(learner, ends, units.metric)]
    words.append(f"After a random order {learner} has an {units.name} of {scores[learner]}, against {lines}.")
    if len(ends[learner]) >= FEWEST_FOR_AN_INTERVAL:
        words.append(_against_the_lines(learner, ends, units.metric))
    others = [name for name in ends if name not in (*LINES, CENTRED)]
    if better := [name for name in others if is_above(ends[name], ends[learner], units.metric)]:
        best = max(better, key=lambda name: ends[name].mean())
        words.append(f"{best} would do better than {learner}, with {scores[best]}.")
    return " ".join(words)


def early_lead(orderer: str, share: float) -> str:
    """For an orderer that is clearly ahead, by that share of Random's error."""
    verdict = "Order matters" if share >= SLIGHT else "Order matters, if only slightly"
    return f"{verdict}: early on, {orderer}'s error is {share:.1%} below that of a random order."


def enough(orderer: str, needed: float, at_random: float, steps: int, noun: str = "task") -> str:
    """How many tasks are enough? The counts are those of the top level."""
    ours, usual = math.ceil(needed), math.ceil(at_random)
    if min(ours, usual) >= steps:
        return f"No fewer are enough: the score still improves at {steps:,} {noun}s, the most that were tested."
    first = f"About {counted(ours, noun)} in {orderer}'s order {_are(ours)} enough, against {usual:,} at random,"
    if ours >= usual:
        first = f"About {counted(usual, noun)} {_are(usual)} enough, even at random,"
    return f"{first} to get {FRACTIONS[-1]:.0%} of the gain from one {noun} to {steps:,}, the most that were tested."


def _are(count: int) -> str:
    return "is" if count == 1 else "are"


def _beats_alone(name: str, ends: Ends, metric: str) -> bool:
    """Unrelated tasks still share the mean of their target, so that alone does not count."""
    ours = ends[name]
    if not is_above(ours, ends[ALONE], metric, SLIGHT):
        return False
    centred = ends.get(CENTRED, ends[ALONE])
    return is_above(ours, centred, metric, SLIGHT) or lead(ours, centred, metric) >= 2 * SLIGHT


def _verdict(learner: str, ends: Ends, metric: str) -> str:
    if len(ends[learner]) < FEWEST_FOR_AN_INTERVAL:
        return "There are too few splits to tell whether sharing helps."
    if _beats_alone(learner, ends, metric):
        return "Sharing helps."
    if sharing_helps(ends, metric):
        return f"Sharing helps, but not clearly with {learner}."
    if sharing_may_help(ends, metric):
        return "Sharing does not clearly help, though it is ahead on average."
    if is_error(metric) and CENTRED in ends and is_above(ends[CENTRED], ends[ALONE], metric, SLIGHT):
        return "Sharing does not clearly help: as far as these rows show, the tasks share little but their mean."
    if is_above(ends[ALONE], ends[POOLED], metric, 10 * SLIGHT):
        return "Sharing does not clearly help: the tasks share little, or each has enough rows of its own."
    return "Sharing does not clearly help: each task does about as well on its own rows."


def _against_the_lines(learner: str, ends: Ends, metric: str) -> str:
    """Of lines that do about as well as the best, the simplest is named."""
    best = max(LINES, key=lambda line: ends[line].mean())
    if is_above(ends[learner], ends[best], metric):
        return "It beats all three."
    if ends[learner].mean() > ends[best].mean():
        return f"So it does not clearly beat a simple fit here, since its lead over {LINES[best]} may be noise."
    ahead = [line for line in LINES if ends[line].mean() >= ends[learner].mean()]
    simplest = next(line for line in ahead if lead(ends[best], ends[line], metric) < SLIGHT)
    how = "better" if is_above(ends[simplest], ends[learner], metric) else "at least as well"
    return f"So it does not beat a simple fit here: {LINES[simplest]} does {how}."
