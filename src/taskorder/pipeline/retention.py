"""One data set's part of a result folder, under the retention protocol."""

from typing import Any

import pandas as pd

from taskorder.analysis import gains
from taskorder.analysis.landscape import reversed_share, variances
from taskorder.counts import orders_within
from taskorder.orderers import BASELINE
from taskorder.pipeline.benchmark import Benchmark, Case
from taskorder.pipeline.parts import SHAPE, Digests, Part, label_summary, runs_of
from taskorder.store.results import Results


def gather(benchmark: Benchmark, cases: list[Case], digests: Digests, baseline: Results | None) -> Part:
    """`cases` are those that ran."""
    part, landscapes = Part(_about(cases[0], digests, baseline)), {}
    orders, every = (
        orders_within(part.about["tasks"], budget) if (budget := benchmark.config["landscape"]) else (0, False)
    )
    part.about["landscape"] = {"orders": orders, "every": every}
    for case in cases:
        own = runs_of(case, digests, baseline)
        splits = gains.by_split(own.frames["matrices"], own.frames.get("landscape", pd.DataFrame()), every)
        own.add({"splits": splits, **gains.summarise(splits)})
        label_summary(own, case, part.about["metric"])
        labels = own.frames["matrices"].groupby("orderer").labels.mean()
        own.frames["summary"]["labels"] = own.frames["summary"].orderer.map(labels)
        extras = {purpose: digests[work.series.folder] for purpose, work in case.extras.items()}
        if "joint" in extras:
            own.frames["summary"]["joint"] = extras["joint"].tried[0].curves.mean()
        if benchmark.repeats > 1 and budget and (retained := extras["landscape"].retained) is not None:
            landscapes[case.name], own.about["variance"] = retained, variances(retained)
        part.add_case(case, own)
    if len(landscapes) > 1:
        part.about["landscape"]["reversed"] = reversed_share(landscapes)
    part.add({"standings": gains.standings(part.frames.pop("splits"))})
    return part


def _about(case: Case, digests: Digests, baseline: Results | None) -> dict[str, Any]:
    keys = ("features", "metric", "notes", "doubt")
    if baseline and BASELINE in case.borrowed:
        about = baseline.provenance["datasets"][case.benchmark.dataset.name]
        tasks = about["tasks"]
    else:
        about = digests[case.finals[BASELINE].series.folder].about
        tasks = len(about["tasks"])
    shape = {key: about.get(key, False) for key in SHAPE}
    return shape | {"tasks": tasks, "pool": tasks, "unscored": 0} | {key: about[key] for key in keys}
