"""What a reader wants to know first, in the words that a report and the advice share."""

import math
from collections.abc import Mapping

from taskorder.analysis.intervals import FEWEST_FOR_AN_INTERVAL
from taskorder.analysis.savings import FRACTIONS
from taskorder.analysis.standings import ALONE, CENTRED, LINES, SLIGHT, is_above, lead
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


def sharing(learner: str, ends: Ends, units: Units) -> str:
    """Does sharing help, and which model does best?"""
    scores = {name: units.phrase(float(each.mean())) for name, each in ends.items()}
    lines = listing([f"{scores[line]} for {title}" for line, title in LINES.items()])
    words = [_verdict(learner, ends, units.metric)]
    words.append(f"After a random order, {learner}'s {units.name} is {scores[learner]}, against {lines}.")
    if len(ends[learner]) >= FEWEST_FOR_AN_INTERVAL:
        words.append(_against_the_lines(learner, ends, units.metric))
    others = [name for name in ends if name not in (*LINES, CENTRED)]
    if better := [name for name in others if is_above(ends[name], ends[learner], units.metric)]:
        best = max(better, key=lambda name: ends[name].mean())
        words.append(f"{best} would do better than {learner}, with {scores[best]}.")
    return " ".join(words)


def enough(orderer: str, needed: float, at_random: float, steps: int, noun: str = "task") -> str:
    """How many tasks are enough? The counts are those of the top level."""
    ours, usual = math.ceil(needed), math.ceil(at_random)
    gain = f"{FRACTIONS[-1]:.0%} of the way from the score after one {noun} to that after {steps:,}"
    if ours >= usual:
        return f"About {counted(usual, noun)} at random {_are(usual)} enough to get {gain}."
    first = f"About {counted(ours, noun)} in {orderer}'s order {_are(ours)} enough"
    return f"{first}, against {usual:,} at random, to get {gain}."


def _are(count: int) -> str:
    return "is" if count == 1 else "are"


def _beats_alone(name: str, ends: Ends, metric: str) -> bool:
    return all(is_above(ends[name], ends[line], metric, SLIGHT) for line in (ALONE, CENTRED) if line in ends)


def _verdict(learner: str, ends: Ends, metric: str) -> str:
    if len(ends[learner]) < FEWEST_FOR_AN_INTERVAL:
        return "There are too few splits to tell whether sharing helps."
    if _beats_alone(learner, ends, metric):
        return "Sharing helps."
    if sharing_helps(ends, metric):
        return f"Sharing helps, but not clearly with {learner}."
    if CENTRED in ends and is_above(ends[CENTRED], ends[ALONE], metric, SLIGHT):
        return "Sharing does not clearly help: these tasks share little but the mean of their target."
    return "Sharing does not clearly help: these tasks share little."


def _against_the_lines(learner: str, ends: Ends, metric: str) -> str:
    """Of lines that do about as well as the best, the simplest is named."""
    best = max(LINES, key=lambda line: ends[line].mean())
    if is_above(ends[learner], ends[best], metric):
        return "It beats all three."
    simplest = next(line for line in LINES if lead(ends[best], ends[line], metric) < SLIGHT)
    how = "better" if is_above(ends[simplest], ends[learner], metric) else "about as well"
    return f"So it does not beat a simple fit here: {LINES[simplest]} does {how}."
