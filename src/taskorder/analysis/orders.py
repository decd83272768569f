"""Whether order matters at all, and which tasks an orderer picks early."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from taskorder.arrays import Floats, Ints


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
    columns = {"split": split, "order": order, "performance": means}
    columns |= {"deviation": means - means.mean(axis=1, keepdims=True)}
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})
