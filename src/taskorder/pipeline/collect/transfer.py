"""One data set's part of a result folder, under the transfer protocol."""

from typing import Any

import numpy as np
import pandas as pd

from taskorder.analysis.standings import LINES, standings
from taskorder.analysis.summary import summarise
from taskorder.learners.base.learner import ZERO_CODES
from taskorder.pipeline.collect.frames import SHAPE, GroupResults, ResultFrames, label_summary, runs_of
from taskorder.pipeline.plan.baseline import runs_hash
from taskorder.pipeline.plan.benchmark import Benchmark, CasePlan
from taskorder.pipeline.plan.costs import Work
from taskorder.store.results import Results


def gather(benchmark: Benchmark, cases: list[CasePlan], groups: GroupResults, baseline: Results | None) -> ResultFrames:
    """`cases` are those that ran."""
    part, lines = _references(benchmark, benchmark.references, groups, baseline)
    for case in cases:
        part.add_case(case, _case(case, groups, baseline, lines, part.about))
    part.add({"standings": standings(part.frames["curves"])})
    return part


def _references(
    benchmark: Benchmark, work: Work, groups: GroupResults, baseline: Results | None
) -> tuple[ResultFrames, pd.DataFrame]:
    """What is known of the data set, and each line's score on each split."""
    name, part = benchmark.dataset.name, ResultFrames()
    if baseline and benchmark.borrows_references:
        earlier = baseline.provenance["datasets"][name]
        part.about = {
            key: earlier[key] for key in ("tasks", "features", "pool", "metric", "unscored", "notes", "doubt")
        }
        part.about |= {key: earlier.get(key, False) for key in SHAPE} | {"first": earlier.get("first", [])}
        if len(served := baseline.served):
            part.add({"served": served[(served.dataset == name) & (served.learner == "")]})
        part.about["references"] = earlier["references"] | {"runs": runs_hash(work)}
        part.add(
            {"timing": baseline.timing[(baseline.timing.dataset == name) & (baseline.timing.purpose == "reference")]}
        )
        return part, baseline.curves[baseline.curves.dataset == name].groupby("split")[list(LINES)].first()
    found = groups[work.group.folder]
    tasks = len(found.about["tasks"])
    pool = benchmark.cases[0].scenario.pool_size(tasks, len(found.about["first"]))
    part.about = {"tasks": tasks, "pool": pool, "unscored": found.unscored}
    part.about |= {key: found.about[key] for key in ("features", "metric", "notes", "doubt", "first", *SHAPE)}
    part.about["references"] = {"cells": [each.params for each in found.tried], "runs": runs_hash(work)}
    part.add(found.frames, learner="")
    return part, pd.DataFrame({each.params["line"]: each.curves[:, -1] for each in found.tried})[list(LINES)]


def _case(
    case: CasePlan, groups: GroupResults, baseline: Results | None, lines: pd.DataFrame, dataset: dict[str, Any]
) -> ResultFrames:
    part = runs_of(case, groups, baseline)
    part.frames["curves"] = part.frames["curves"].drop(columns=list(LINES), errors="ignore").join(lines, on="split")
    part.add(summarise(part.frames["curves"]))
    label_summary(part, case, dataset["metric"])
    if case.learner.is_line:
        summary = part.frames["summary"]
        part.frames["summary"] = summary.assign(role="line", note=summary.note.where(summary.note == ZERO_CODES, ""))
        del part.frames["picks"]
    elif not part.frames["summary"].note.iloc[0]:
        part.about["caution"] = case.learner.caution(part.about["cell"], dataset["features"])
    if "spread" in part.frames:
        part.about["spread"] = float(np.sqrt(part.frames["spread"].groupby("split").performance.var().mean()))
    return part
