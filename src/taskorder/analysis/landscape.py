"""What many orders of the same tasks say: how far they differ, beside seeds.

A landscape's array holds the retained score for each split, seed and order. Runs made elsewhere need not fill one.
"""

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from taskorder.core.arrays import Floats, Ints


def chosen_by_other_seeds(retained: Floats) -> Ints:
    """For each split and seed, the order that does best under the other seeds: under its own, that is partly luck."""
    seeds = range(retained.shape[1])
    return np.stack([np.delete(retained, seed, axis=1).mean(axis=1).argmax(axis=1) for seed in seeds], axis=1)


class Runs(NamedTuple):
    """What each run retained, and the numbers of its order and its seed, from 0."""

    retained: Floats
    orders: Ints
    seeds: Ints


class Variances(NamedTuple):
    order: float
    """An unbiased estimate, so it may be below 0."""
    seed: float
    """All that varies under one order."""
    doubt: float
    """The p-value that orders differ."""


def variances(runs: Runs) -> Variances | None:
    """By a two-way analysis of variance. None unless there are two orders, and one was run under two seeds.

    A seed has an effect of its own only if the runs can tell it from the orders' and still leave some noise.
    """
    y, orders, seeds = runs
    if not 1 < (count := int(orders.max()) + 1) < len(y):
        return None
    within = _centred(y, orders)
    shared = pd.Series(orders).groupby(seeds).transform("nunique").to_numpy() > 1
    for blocks in (pd.factorize(np.where(shared, seeds, -1))[0], np.zeros_like(seeds)):
        effects = _centred(np.eye(blocks.max() + 1)[blocks], orders)
        fit, _, rank, _ = np.linalg.lstsq(effects, within, rcond=1e-9)
        left, between = len(y) - count - rank, count + rank - blocks.max() - 1
        if left > 0 and between > 0:
            break
    noise = ((within - effects @ fit) ** 2).sum()
    signal, noise = (_centred(y, blocks) ** 2).sum() - noise, noise / left
    cells = pd.crosstab(blocks, orders).to_numpy()
    weight = len(y) - ((cells**2).sum(axis=1) / cells.sum(axis=1)).sum()
    rounding = 1e-20 * float(np.mean(y**2)) + 1e-300
    doubt = fdtrc(between, left, max(0.0, signal) / between / max(noise, rounding))
    return Variances(
        float((signal - between * noise) / weight), float(within @ within / (len(y) - count)), float(doubt)
    )


def _centred(values: Floats, groups: Ints) -> Floats:
    """Less the mean of their group."""
    return values - pd.DataFrame(values).groupby(groups).transform("mean").to_numpy().reshape(values.shape)


def mean_variances(splits: Iterable[Runs]) -> dict[str, float]:
    """As the provenance holds them. Empty if order and seed cannot be told apart."""
    if not (found := [each for each in map(variances, splits) if each]):
        return {}
    order, seed, _ = np.mean(found, axis=0).tolist()
    return {"order": max(0.0, order), "seed": seed}


def by_split(retained: Floats) -> list[Runs]:
    seeds, orders = np.indices(retained.shape[1:]).reshape(2, -1)
    return [Runs(split.ravel(), orders, seeds) for split in retained]


def disparities(finals: Floats, orders: Ints, sets: Ints) -> dict[str, dict[str, float]]:
    """AOPD and MOPD (Yoon et al., 2020) over orders, and over the seeds of one order, where there are several.

    `finals` has each run's final scores, with its tasks sorted by name. Runs are compared only within a set, in which
    they have the same tasks, and the figures are means over the sets. An order's score is its mean over its seeds.
    """
    runs = pd.DataFrame(finals, index=[sets, orders])
    by_set = runs.groupby(level=[0, 1]).mean().groupby(level=0)
    as_many = runs.groupby(level=[0, 1]).head(max(2, by_set.size().max())).groupby(level=[0, 1])
    return {name: _ranges(own) for name, own in (("orders", by_set), ("seeds", as_many)) if own.size().max() > 1}


def _ranges(groups: Any) -> dict[str, float]:
    gaps = (groups.max() - groups.min())[several := groups.size() > 1]
    return {"count": groups.size()[several].mean(), "aopd": gaps.mean(axis=1).mean(), "mopd": gaps.max(axis=1).mean()}


def final_scores(matrices: Floats, names: Any) -> Floats:
    """(runs, tasks), with the tasks sorted by name."""
    return np.take_along_axis(matrices[..., -1, :], np.argsort(names), axis=-1).reshape(-1, matrices.shape[-1])


def reversed_share(learners: Mapping[str, Floats]) -> float:
    """The share of orders under which, with every seed, some learner is above one that it is below on average."""
    reversals = [
        ((one - other) * np.sign((one - other).mean()) < 0).all(axis=1)
        for one, other in combinations(learners.values(), 2)
    ]
    return float(np.any(reversals, axis=0).mean())
