"""Whether order matters at all, and which tasks an orderer picks early."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from taskorder.analysis.intervals import FEWEST_FOR_AN_INTERVAL
from taskorder.core.arrays import Floats, Ints, early_mean

FIRM = 0.8  # a task's place is firm if it has it in that share of the runs


class Top(NamedTuple):
    """The first `size` places of an order: the tasks that are `firm` there, and how many ever `reached` them."""

    size: int
    firm: list[str]
    reached: int


def top_of_orders(top: Sequence[str], others: Sequence[Sequence[str]]) -> Top:
    """`others` are the orders that other samples of the rows give."""
    counts = Counter(name for order in others for name in order[: len(top)])
    return Top(len(top), [name for name in top if counts[name] >= FIRM * len(others)], len(counts))


def top_of_picks(picks: pd.DataFrame) -> Top:
    """Each run has another pool, so a task can only be first in those runs that hold it."""
    firm = picks[(picks.runs >= FEWEST_FOR_AN_INTERVAL) & (picks["first"] >= FIRM * picks.runs)]
    return Top(1, list(firm.nlargest(3, "first").task), int((picks["first"] > 0).sum()))


def by_mean_place(orders: Iterable[Sequence[str]]) -> list[str]:
    places = pd.DataFrame([{name: place for place, name in enumerate(order)} for order in orders])
    return list(places.mean().sort_values(kind="stable").index)


def picks(orders: Ints, names: Sequence[str]) -> pd.DataFrame:
    """Each task's mean place in the first round of the runs that held it, from 0 (first) to 1 (last).

    `orders` is (runs, pool size).
    """
    place = np.broadcast_to(np.linspace(0, 1, orders.shape[1]), orders.shape).ravel()
    runs, total = (np.bincount(orders.ravel(), weights, len(names)) for weights in (None, place))
    first = np.bincount(orders[:, 0], minlength=len(names))
    return pd.DataFrame({"task": names, "place": total / np.maximum(runs, 1), "first": first, "runs": runs})[runs > 0]


def spread(curves: Floats) -> pd.DataFrame:
    """Each random order's mean over its curve, and its distance from the mean of its pool's orders.

    `curves` is (splits, orders, steps), with one pool and one initial basis to a split.
    """
    means = curves.mean(axis=2)
    split, order = np.indices(means.shape)
    columns = {"split": split, "order": order, "performance": means, "early": early_mean(curves)}
    columns |= {"deviation": means - means.mean(axis=1, keepdims=True)}
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})
