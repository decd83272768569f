"""Parts of a result folder, and what is gathered alike under both protocols."""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from taskorder.analysis.savings import savings
from taskorder.core.params import Params, params_text
from taskorder.experiment.choice import measured
from taskorder.orderers import RANDOM
from taskorder.pipeline.collect.read_shards import GroupResult, preferred_params
from taskorder.pipeline.plan.baseline import lent_as
from taskorder.pipeline.plan.benchmark import CasePlan
from taskorder.pipeline.plan.groups import read_choice
from taskorder.store.results import Results

GroupResults = dict[str, GroupResult]
SHAPE = ("dealt", "uneven", "timed")
"""What the verdicts need to know of a data set. A baseline of format 2 may not say."""


@dataclass
class ResultFrames:
    """Some rows of the frames, and their entry in the provenance."""

    about: dict[str, Any] = field(default_factory=dict)
    frames: dict[str, pd.DataFrame] = field(default_factory=dict)

    def add(self, frames: dict[str, pd.DataFrame], **labels: str) -> None:
        for name, frame in frames.items():
            earlier = [self.frames[name]] if name in self.frames else []
            self.frames[name] = pd.concat([*earlier, frame.assign(**labels)], ignore_index=True)

    def add_case(self, case: CasePlan, own: "ResultFrames") -> None:
        self.about.setdefault("learners", {})[case.name] = own.about
        self.add(own.frames, learner=case.name)


def unfit(case: CasePlan, groups: GroupResults) -> str:
    if case.unfit or RANDOM in case.borrowed:
        return case.unfit
    return groups[case.finals[RANDOM].group.folder].about["unfit"]


def runs_of(case: CasePlan, groups: GroupResults, baseline: Results | None) -> ResultFrames:
    """The frames of all of a case's run groups, and how its params were found."""
    part = ResultFrames()
    for work in case.sweep:
        part.add(groups[work.group.folder].frames)
    for orderer, work in case.finals.items():
        if baseline and orderer in case.borrowed:
            part.add(_borrowed(baseline, case, orderer))
        else:
            part.add(groups[work.group.folder].frames)
    for work in case.extras.values():
        part.add(groups[work.group.folder].frames)
    params = read_choice(case.choice) if case.choice else dict(case.given or {})
    part.about = {"scaled": case.scenario.scale, "cell": params, "tuned": bool(case.choice), "caution": ""}
    part.about |= {"runs": {orderer: lent_as(work) for orderer, work in case.finals.items()}}
    part.about["from_baseline"] = case.borrowed
    if case.learner.control:
        part.about["control"] = case.learner.control
    if case.choice:
        part.add({"grid": _grid(case, groups)})
        if (preferred := preferred_params(case, groups)) != params:
            part.about["sweep_prefers"] = params_text(preferred)
    return part


def label_summary(part: ResultFrames, case: CasePlan, metric: str) -> None:
    """Give each row of the summary its settings. A row that is no orderer's is best_order's or worst_order's."""
    summary, orderers = part.frames["summary"], case.benchmark.plugins.orderers
    roles = [orderers[name].orderer.traits.role if name in orderers else "peeks" for name in summary.orderer]
    params = _params_columns(case, part.about["cell"])
    part.frames["summary"] = summary.assign(repeats=case.benchmark.repeats, metric=metric, role=roles, **params)


def _borrowed(baseline: Results, case: CasePlan, orderer: str) -> dict[str, pd.DataFrame]:
    frames = {name: getattr(baseline, name) for name in ("curves", "picks", "matrices") if len(getattr(baseline, name))}
    frames["timing"] = baseline.timing[baseline.timing.purpose == "final"]
    if orderer == RANDOM and len(baseline.served):
        frames["served"] = baseline.served.assign(orderer=orderer)
    return {
        name: rows[
            (rows.dataset == case.benchmark.dataset.name) & (rows.learner == case.name) & (rows.orderer == orderer)
        ]
        for name, rows in frames.items()
    }


def _params_columns(case: CasePlan, params: Params) -> dict[str, Any]:
    return case.learner.columns(params) | {"cell": json.dumps(params)}


def _grid(case: CasePlan, groups: GroupResults) -> pd.DataFrame:
    """A row for each orderer and setting. A curve of one step has no saving."""
    swept = [groups[work.group.folder] for work in case.sweep]
    curves = {
        (found.about["series"]["orderer"], json.dumps(each.params)): each.curves.mean(axis=0)
        for found in swept
        for each in found.tried
    }
    rows = []
    for (orderer, params), curve in curves.items():
        saving = savings(curves.get((RANDOM, params), curve * np.nan), curve).saving.mean()
        scores = {"performance": measured(curve, case.benchmark.config["tuning"]["measure"]), "average": saving}
        rows.append({"orderer": orderer} | _params_columns(case, json.loads(params)) | scores)
    return pd.DataFrame(rows)
