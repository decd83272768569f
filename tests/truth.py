"""Generated tables of which the right advice is known."""

import numpy as np

import taskorder as to
from tests import generate

TASKS, FEATURES, ROWS, NOISE, INFORMATIVE = 24, 5, 30, 0.5, 5


def table(kind, seed, tasks=TASKS):
    """Weights are drawn apart ("unrelated"), are the same ("identical"), or mix two common vectors ("informative").

    In the last kind, the tasks named "rich" have many rows, and all others a few.
    """
    rng, made = np.random.default_rng(seed), []
    common = rng.normal(size=(2, FEATURES))
    for number in range(tasks):
        weights = {"unrelated": rng.normal(size=FEATURES), "identical": common[0]}.get(
            kind, rng.normal(size=2) @ common
        )
        rich = kind == "informative" and number < INFORMATIVE
        X = rng.normal(size=(ROWS if kind != "informative" else 200 if rich else 8, FEATURES))
        made.append(to.Task(f"{'rich' if rich else 'task'} {number}", X, X @ weights + NOISE * rng.normal(size=len(X))))
    return to.TaskSet(made, "squared")


def is_right(kind, found):
    """`found` are the verdicts on one of these tables, or of those in generate.py."""
    if kind == "informative":
        fewer = found.order == "yes" and found.enough <= min(INFORMATIVE + 1, found.enough_at_random - 1)
        return found.sharing == "yes" and fewer
    return {
        "unrelated": found.sharing != "yes",
        "identical": (found.sharing, found.order, found.reason) == ("yes", "no", "alike"),
        "wide": -found.score < 0.8,
        "subjects": abs(found.score - 0.5) < 0.15 and (found.reason, found.above_chance) == ("chance", []),
        "walks": -found.score > 2.8 and found.order != "yes",
        "staggered": found.sharing != "yes",
    }[kind]


def generated(kind, seed, **sizes):
    return getattr(generate, kind)(np.random.default_rng(seed), **sizes)


def options(kind):
    return {"task": "task", "target": "y"} | ({"time": "day"} if kind == "staggered" else {})
