"""The plan's estimates of CPU time, over what its jobs took. Run: python -m benchmarks.costs results/quick ..."""

import sys

import pandas as pd

import taskorder as to
from taskorder.pipeline.plan.plan import Plan


def ratios(folder):
    """For each data set, learner, orderer and purpose. The folder needs its shards."""
    results, keys = to.load_results(folder), ["dataset", "learner", "orderer", "purpose"]
    plan = Plan(results.provenance["config"], results.provenance["missing"])
    timing, estimated = results.timing.groupby(keys)[["seconds", "checks"]].sum().sum(axis=1), {}
    for work in plan.runs:
        key = tuple(getattr(work.group, name, {"orderer": "random"}.get(name, "")) for name in keys)
        estimated[key] = estimated.get(key, 0) + work.seconds * work.splits * work.repeats
    return pd.DataFrame({"estimated": pd.Series(estimated), "measured": timing}).dropna()


if __name__ == "__main__":
    print("| Folder | Estimated | Measured | Ratio of run groups: least, median, greatest |\n|---|--:|--:|--:|")
    for folder in sys.argv[1:]:
        both = ratios(folder)
        spread = ", ".join(f"{ratio:.1f}" for ratio in (both.estimated / both.measured).quantile([0, 0.5, 1]))
        print(f"| {folder} | {both.estimated.sum():.0f} s | {both.measured.sum():.0f} s | {spread} |")
