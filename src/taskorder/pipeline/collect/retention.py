"""One data set's part of a result folder, under the retention protocol."""

from typing import Any

import pandas as pd

from taskorder.analysis import gains
from taskorder.analysis.landscape import by_split, mean_variances, reversed_share
from taskorder.core.strategies import Strategy
from taskorder.learners.base.prefix_tree import orders_within
from taskorder.orderers import RANDOM
from taskorder.pipeline.collect.cases import ResultFrames, label_summary, runs_of
from taskorder.pipeline.load.result import GroupResults
from taskorder.pipeline.plan.baseline import runs_hash
from taskorder.pipeline.plan.benchmark import Benchmark, CasePlan


def gather(benchmark: Benchmark, cases: list[CasePlan], groups: GroupResults) -> ResultFrames:
    """Return the data set's frames. `cases` are those that ran."""
    about = dict(groups[cases[0].finals[RANDOM].group.folder].dataset)
    budget = benchmark.config["landscape"]
    orders, are_all = orders_within(about["tasks"], budget, len(about["first"])) if budget else (0, False)
    about["pool"] = about["tasks"]
    about["landscape"] = {"orders": orders, "every": are_all}
    about["references"] = {"runs": runs_hash(benchmark.references)}
    part = ResultFrames(about)
    part.add(groups[benchmark.references.group.folder].frames, learner="")
    lines = part.frames["served"].groupby("line").performance.mean().to_dict()

    landscapes = {}
    for case in cases:
        rows = _case(case, groups, lines, about)
        if budget:
            landscape = groups[case.extras["landscape"].group.folder]
            if benchmark.repeats > 1 and landscape.retained is not None:
                landscapes[case.name] = landscape.retained
                rows.about["variance"] = mean_variances(by_split(landscape.retained))
            add_disparity(rows, landscape.disparity)
        part.add_case(case, rows)
    if len(landscapes) > 1:
        about["landscape"]["reversed"] = reversed_share(landscapes)
    part.add({"standings": gains.standings(part.frames.pop("splits"))})
    return part


def _case(case: CasePlan, groups: GroupResults, lines: dict[Any, float], dataset: dict[str, Any]) -> ResultFrames:
    part = runs_of(case, groups)
    matrices = part.frames["matrices"]
    splits = gains.by_split(matrices, part.frames.get("landscape", pd.DataFrame()), dataset["landscape"]["every"])
    part.add({"splits": splits, **gains.summarise(splits)})
    label_summary(part, case, dataset["metric"])
    summary = part.frames["summary"].assign(**lines, strategy=Strategy.SEQUENCE.value)
    summary["labels"] = summary.orderer.map(matrices.groupby("orderer").labels.mean())
    if "joint" in case.extras:
        summary["joint"] = groups[case.extras["joint"].group.folder].tried[0].curves.mean()
    part.frames["summary"] = summary
    return part


def add_disparity(part: ResultFrames, disparity: dict[str, dict[str, float]]) -> None:
    """Add AOPD and MOPD. They are figures of random orders, so the summary has them in Random's row."""
    part.about["disparity"] = disparity
    if "orders" in disparity:
        summary = part.frames["summary"]
        for name in ("aopd", "mopd"):
            summary.loc[summary.orderer == RANDOM, name] = disparity["orders"][name]
