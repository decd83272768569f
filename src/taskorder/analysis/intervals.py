"""Intervals from a paired bootstrap over splits (or seeds)."""

import functools

import numpy as np
from scipy.special import ndtr, stdtrit

from taskorder.core.arrays import Floats
from taskorder.core.seeds import stream

RESAMPLES = 4_000
FEWEST_FOR_AN_INTERVAL = 5  # one meant for 95% covers 50% on two splits, and 74% on three
FEWEST_FOR_A_VERDICT = 10


def resample(values: Floats, resamples: int = RESAMPLES) -> Floats:
    """Bootstrap means over the first axis. Arrays of one length are drawn alike, which pairs them."""
    return _weights(len(values), resamples) @ values


@functools.lru_cache(maxsize=2)
def _weights(n: int, resamples: int) -> Floats:
    return stream("bootstrap", n).multinomial(n, np.full(n, 1 / n), size=resamples) / n


def interval(samples: Floats, n: int, confidence: float = 0.95) -> tuple[Floats, Floats]:
    """Percentiles of bootstrap samples from `n` splits, leaving out those that are NaN.

    Plain percentiles are too narrow on 10 or 20 splits, so they are moved out as far as Student's t
    lies from the normal (the expanded percentile interval).
    """
    kept = samples[~np.isnan(samples).reshape(len(samples), -1).any(axis=1)]
    if n < FEWEST_FOR_AN_INTERVAL or not len(kept):
        return np.full(samples.shape[1:], np.nan)[()], np.full(samples.shape[1:], np.nan)[()]
    tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, (1 - confidence) / 2))
    low, high = np.quantile(kept, [tail, 1 - tail], axis=0)
    return low, high


def mean_interval(values: Floats, confidence: float = 0.95) -> tuple[Floats, Floats, Floats]:
    """The mean over the first axis, and its interval."""
    return values.mean(axis=0), *interval(resample(values), len(values), confidence)


def verdict(low: float, high: float, n: int) -> str:
    """What an interval says of a paired difference."""
    if n < FEWEST_FOR_A_VERDICT or np.isnan(low):
        return "no verdict"
    return "better" if low > 0 else "worse" if high < 0 else "undecided"
