"""How each learner ends, beside the reference lines and the other learners."""

import pandas as pd

from taskorder.analysis.intervals import mean_interval, verdict
from taskorder.orderers import BASELINE

LINES = {"single_task": "each task alone", "pooled": "the pooled fit", "partly_pooled": "the partly pooled fit"}


def standings(curves: pd.DataFrame) -> pd.DataFrame:
    """Paired differences at the last step of a random order, from one data set's curves."""
    random = curves[curves.orderer == BASELINE]
    last = random[random.step == random.groupby("learner").step.transform("max")]
    scores = {str(name): rows.sort_values("split") for name, rows in last.groupby("learner", sort=False)}
    rows = []
    for learner, own in scores.items():
        rivals = {line: own[line] for line in LINES} | {n: s.performance for n, s in scores.items() if n != learner}
        for rival, theirs in rivals.items():
            difference, low, high = map(float, mean_interval(own.performance.to_numpy() - theirs.to_numpy()))
            rows.append((learner, rival, difference, low, high, verdict(low, high, len(own))))
    return pd.DataFrame(rows, columns=["learner", "rival", "difference", "low", "high", "verdict"])
