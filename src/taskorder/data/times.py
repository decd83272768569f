"""Where rows that have a time are cut into earlier and later ones. `times` holds each task's."""

from collections.abc import Sequence

import numpy as np

from taskorder.core.arrays import Bools, Floats

EARLIER = 0.4, 0.6  # each split trains on a share of the rows between these, so that splits differ


def cuts(times: Sequence[Floats], share: float, retention: bool) -> Floats:
    """Each task's last time of training: the same for all, unless the tasks follow one another."""
    if (limits := common_period(times, retention)) is None:
        return np.array([_last_time(own, share) for own in times])
    return np.full(len(times), np.clip(_last_time(np.concatenate(times), share), *limits))


def common_period(times: Sequence[Floats], retention: bool) -> tuple[float, float] | None:
    """In it a cut leaves every task rows to learn. It leaves some tasks rows to test on, and under retention all."""
    start, ends = max(own.min() for own in times), np.array([own.max() for own in times])
    if len(later := ends[ends > start]) < (len(times) if retention else 2):
        return None
    every = np.concatenate(times)
    return start, every[every < (later.min() if retention else np.median(later))].max()


def in_time(times: Sequence[Floats], retention: bool) -> Bools:
    """The tasks that have begun by the earliest cut, and under retention go on after it. All, if too few would be."""
    cut = _last_time(np.concatenate(times), EARLIER[0])
    begun, going_on = np.array([(own.min() <= cut, own.max() > cut) for own in times]).T
    kept = begun & going_on if retention else begun
    enough = kept.sum() >= (max(2, len(times) / 2) if retention else 3) and (begun & going_on).sum() >= 2
    return kept if enough else np.ones(len(times), dtype=bool)


def _last_time(times: Floats, share: float) -> float:
    """Rows of one time stay together, and the latest are left for testing."""
    values, counts = np.unique(times, return_counts=True)
    if len(values) == 1:
        return values[0]
    return values[np.abs(counts.cumsum()[:-1] - share * len(times)).argmin()]
