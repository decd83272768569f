"""Generated tables of which the right advice is known."""

import numpy as np

import taskorder as to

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


def are_right(kind, advice):
    """For each of the first three answers."""
    sharing, order, enough = advice.notes[:3]
    if kind == "unrelated":
        return sharing.startswith("Sharing does not"), "Any order will do" in order, advice.enough is None
    if kind == "identical":
        pooled = sharing.startswith("Sharing helps") and ": the pooled fit does" in sharing
        return pooled, "Any order will do" in order, advice.enough is not None and "in lookahead's order" not in enough
    few = advice.enough is not None and advice.enough <= INFORMATIVE + 1 and "at random, to get" in enough
    return sharing.startswith("Sharing helps"), order.startswith("Order matters"), few
