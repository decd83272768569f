"""Under retention: from each run's measures to estimates with intervals, paired by split."""

import math
from collections.abc import Iterator
from itertools import permutations
from typing import Any

import pandas as pd

from taskorder.analysis.intervals import mean_interval, verdict
from taskorder.analysis.matrices import MEASURES
from taskorder.orderers import RANDOM

PAIRED = ["rival", "difference", "low", "high", "verdict"]


def by_split(matrices: pd.DataFrame, landscape: pd.DataFrame, every_order: bool) -> pd.DataFrame:
    """One learner's mean measures on one data set, for each orderer and split.

    The landscape's orders are random ones too. If they are all that there are, their mean is Random's exactly.
    """
    columns = ["orderer", "split", *MEASURES, "trainings"]
    runs = [matrices[matrices.orderer != RANDOM] if every_order else matrices]
    if len(landscape):
        runs.insert(0, landscape.assign(orderer=RANDOM, trainings=0))
    return pd.concat([each[columns] for each in runs]).groupby(["orderer", "split"], sort=False).mean().reset_index()


def summarise(splits: pd.DataFrame, margin: float = 0.0) -> dict[str, pd.DataFrame]:
    """Return the frames summary and comparisons, from `by_split`.

    `margin` is the half-width of an interval for any error that all splits share. It widens each interval.
    """
    retained = splits.pivot(index="split", columns="orderer", values="retained")[splits.orderer.unique()]
    summary = splits.drop(columns="split").groupby("orderer", sort=False).mean().reset_index()
    gains = [_paired(retained[name], retained[RANDOM], 0.0 if name == RANDOM else margin) for name in summary.orderer]
    summary = summary.join(pd.DataFrame(gains, columns=["gain", "gain_low", "gain_high", "verdict"]))
    summary.loc[summary.orderer == RANDOM, "verdict"] = "baseline"
    comparisons = pd.DataFrame(list(_pairs(retained, margin)), columns=["orderer", *PAIRED])
    return {"summary": summary.assign(splits=len(retained)), "comparisons": comparisons}


def standings(splits: pd.DataFrame) -> pd.DataFrame:
    """Under each orderer, each learner against each other, from all learners' `by_split`."""
    rows = [
        (orderer, *pair)
        for orderer, own in splits.groupby("orderer", sort=False)
        for pair in _pairs(own.pivot(index="split", columns="learner", values="retained")[own.learner.unique()])
    ]
    return pd.DataFrame(rows, columns=["orderer", "learner", *PAIRED])


def _pairs(retained: pd.DataFrame, margin: float = 0.0) -> Iterator[tuple[Any, ...]]:
    for name, rival in permutations(retained.columns, 2):
        yield name, rival, *_paired(retained[name], retained[rival], margin)


def _paired(ours: pd.Series, theirs: pd.Series, margin: float) -> tuple[float, float, float, str]:
    """A difference that is only rounding counts as none."""
    differences = ((ours - theirs) * ((ours - theirs).abs() > 1e-12 * theirs.abs())).dropna().to_numpy()
    difference, low, high = map(float, mean_interval(differences))
    if margin:
        low = difference - math.hypot(difference - low, margin)
        high = difference + math.hypot(high - difference, margin)
    return difference, low, high, verdict(low, high, len(differences))
