"""Each curriculum against its three controls, paired by seed."""

import pandas as pd

from taskorder.analysis.intervals import mean_interval, verdict

CONTROLS = ("none", "hardest", "random")


def against_controls(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each data set, noise, scorer and pacing."""
    keys = ["dataset", "noise", "scorer", "pacing", "first"]
    scores = {key: rows.sort_values("seed").score.to_numpy() for key, rows in runs.groupby(keys, sort=False)}
    rows = []
    for (dataset, noise, scorer, pacing, first), ours in scores.items():
        if scorer in CONTROLS or first == "hardest":
            continue
        row = {
            "dataset": dataset,
            "noise": noise,
            "scorer": scorer,
            "pacing": pacing,
            "seeds": len(ours),
            "score": ours.mean(),
        }
        rivals = (("none", "none", "easiest"), (scorer, pacing, "hardest"), ("random", pacing, "easiest"))
        for control, rival in zip(CONTROLS, rivals, strict=True):
            gain, low, high = map(float, mean_interval(ours - scores[dataset, noise, *rival]))
            columns = {"": gain, "_low": low, "_high": high, "_verdict": verdict(low, high, len(ours))}
            row |= {f"over_{control}{suffix}": value for suffix, value in columns.items()}
        rows.append(row)
    return pd.DataFrame(rows)


def over_seeds(values: pd.DataFrame) -> pd.DataFrame:
    """The mean of each intrinsic measure, with its interval. A seed on which it is undefined is left out."""
    keys = ["dataset", "measure", "name", "epoch"]
    groups = values.dropna(subset="value").groupby(keys, sort=False).value
    rows = [(*key, *mean_interval(each.to_numpy()), len(each)) for key, each in groups]
    return pd.DataFrame(rows, columns=[*keys, "value", "low", "high", "seeds"])
