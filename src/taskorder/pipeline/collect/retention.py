"""One data set's part of a result folder, under the retention protocol."""

from typing import Any

import pandas as pd

from taskorder.analysis import gains
from taskorder.analysis.landscape import by_split, mean_variances, reversed_share
from taskorder.learners.base.prefix_tree import orders_within
from taskorder.orderers import RANDOM
from taskorder.pipeline.collect.frames import SHAPE, GroupResults, ResultFrames, label_summary, runs_of
from taskorder.pipeline.plan.baseline import runs_hash
from taskorder.pipeline.plan.benchmark import Benchmark, CasePlan
from taskorder.store.results import Results


def gather(benchmark: Benchmark, cases: list[CasePlan], groups: GroupResults, baseline: Results | None) -> ResultFrames:
    """`cases` are those that ran."""
    part, landscapes = ResultFrames(_about(cases[0], groups, baseline)), {}
    budget = benchmark.config["landscape"]
    orders, every = orders_within(part.about["tasks"], budget, len(part.about["first"])) if budget else (0, False)
    part.about["landscape"] = {"orders": orders, "every": every}
    part.about["references"] = {"runs": runs_hash(benchmark.references)}
    part.add(_references(benchmark, groups, baseline), learner="")
    lines = part.frames["served"].groupby("line").performance.mean()
    for case in cases:
        own = runs_of(case, groups, baseline)
        splits = gains.by_split(own.frames["matrices"], own.frames.get("landscape", pd.DataFrame()), every)
        own.add({"splits": splits, **gains.summarise(splits)})
        label_summary(own, case, part.about["metric"])
        own.frames["summary"] = own.frames["summary"].assign(**lines.to_dict())
        labels = own.frames["matrices"].groupby("orderer").labels.mean()
        own.frames["summary"]["labels"] = own.frames["summary"].orderer.map(labels)
        extras = {purpose: groups[work.group.folder] for purpose, work in case.extras.items()}
        if "joint" in extras:
            own.frames["summary"]["joint"] = extras["joint"].tried[0].curves.mean()
        if benchmark.repeats > 1 and budget and (retained := extras["landscape"].retained) is not None:
            landscapes[case.name], own.about["variance"] = retained, mean_variances(by_split(retained))
        if budget:
            add_disparity(own, extras["landscape"].disparity)
        part.add_case(case, own)
    if len(landscapes) > 1:
        part.about["landscape"]["reversed"] = reversed_share(landscapes)
    part.add({"standings": gains.standings(part.frames.pop("splits"))})
    return part


def _references(benchmark: Benchmark, groups: GroupResults, baseline: Results | None) -> dict[str, pd.DataFrame]:
    if not (baseline and benchmark.borrows_references):
        return groups[benchmark.references.group.folder].frames
    frames = {"served": baseline.served, "timing": baseline.timing}
    return {key: rows[(rows.dataset == benchmark.dataset.name) & (rows.learner == "")] for key, rows in frames.items()}


def add_disparity(part: ResultFrames, disparity: dict[str, dict[str, float]]) -> None:
    """It is a figure of random orders, so the summary has it in Random's row."""
    part.about["disparity"], summary = disparity, part.frames["summary"]
    for name in ("aopd", "mopd") if "orders" in disparity else ():
        summary.loc[summary.orderer == RANDOM, name] = disparity["orders"][name]


def _about(case: CasePlan, groups: GroupResults, baseline: Results | None) -> dict[str, Any]:
    keys = ("features", "metric", "notes", "doubt")
    if baseline and RANDOM in case.borrowed:
        about = baseline.provenance["datasets"][case.benchmark.dataset.name]
        tasks = about["tasks"]
    else:
        about = groups[case.finals[RANDOM].group.folder].about
        tasks = len(about["tasks"])
    shape = {key: about.get(key, False) for key in SHAPE} | {
        "first": about.get("first", []),
        "classes": about.get("classes", {}),
    }
    return shape | {"tasks": tasks, "pool": tasks, "unscored": 0} | {key: about[key] for key in keys}
