"""Parts of a result folder, and what is gathered alike under both protocols."""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from taskorder.analysis.choice import measured
from taskorder.analysis.savings import savings
from taskorder.cells import Cell, cell_text
from taskorder.orderers import BASELINE
from taskorder.pipeline.baseline import lent_as
from taskorder.pipeline.benchmark import Case
from taskorder.pipeline.reading import Digest, preferred_cell
from taskorder.pipeline.series import read_choice
from taskorder.store.results import Results

Digests = dict[str, Digest]
SHAPE = ("dealt", "uneven", "timed")
"""What the verdicts need to know of a data set. A baseline of format 2 may not say."""


@dataclass
class Part:
    """Some rows of the frames, and their entry in the provenance."""

    about: dict[str, Any] = field(default_factory=dict)
    frames: dict[str, pd.DataFrame] = field(default_factory=dict)

    def add(self, frames: dict[str, pd.DataFrame], **labels: str) -> None:
        for name, frame in frames.items():
            earlier = [self.frames[name]] if name in self.frames else []
            self.frames[name] = pd.concat([*earlier, frame.assign(**labels)], ignore_index=True)

    def add_case(self, case: Case, own: "Part") -> None:
        self.about.setdefault("learners", {})[case.name] = own.about
        self.add(own.frames, learner=case.name)


def unfit(case: Case, digests: Digests) -> str:
    if case.unfit or BASELINE in case.borrowed:
        return case.unfit
    return digests[case.finals[BASELINE].series.folder].about["unfit"]


def runs_of(case: Case, digests: Digests, baseline: Results | None) -> Part:
    """The frames of all of a case's series, and how its cell was found."""
    part = Part()
    for work in case.sweep:
        part.add(digests[work.series.folder].frames)
    for orderer, work in case.finals.items():
        if baseline and orderer in case.borrowed:
            part.add(_borrowed(baseline, case, orderer))
        else:
            part.add(digests[work.series.folder].frames)
    for work in case.extras.values():
        part.add(digests[work.series.folder].frames)
    cell = read_choice(case.choice) if case.choice else dict(case.given or {})
    part.about = {"scaled": case.scenario.scale, "cell": cell, "tuned": bool(case.choice), "caution": ""}
    part.about |= {"runs": {orderer: lent_as(work) for orderer, work in case.finals.items()}}
    part.about["from_baseline"] = case.borrowed
    if case.learner.control:
        part.about["control"] = case.learner.control
    if case.choice:
        part.add({"grid": _grid(case, digests)})
        if (preferred := preferred_cell(case, digests)) != cell:
            part.about["sweep_prefers"] = cell_text(preferred)
    return part


def label_summary(part: Part, case: Case, metric: str) -> None:
    """Give each row of the summary its settings. A row that is no orderer's is a yardstick's."""
    summary, orderers = part.frames["summary"], case.benchmark.cast.orderers
    roles = [orderers[name].orderer.traits.role if name in orderers else "peeks" for name in summary.orderer]
    cell = _cell_columns(case, part.about["cell"])
    part.frames["summary"] = summary.assign(repeats=case.benchmark.repeats, metric=metric, role=roles, **cell)


def _borrowed(baseline: Results, case: Case, orderer: str) -> dict[str, pd.DataFrame]:
    frames = {name: getattr(baseline, name) for name in ("curves", "picks", "matrices") if len(getattr(baseline, name))}
    frames["timing"] = baseline.timing[baseline.timing.purpose == "final"]
    if orderer == BASELINE and len(baseline.served):
        frames["served"] = baseline.served.assign(orderer=orderer)
    return {
        name: rows[
            (rows.dataset == case.benchmark.dataset.name) & (rows.learner == case.name) & (rows.orderer == orderer)
        ]
        for name, rows in frames.items()
    }


def _cell_columns(case: Case, cell: Cell) -> dict[str, Any]:
    return case.learner.columns(cell) | {"cell": json.dumps(cell)}


def _grid(case: Case, digests: Digests) -> pd.DataFrame:
    """A row for each orderer and cell. A curve of one step has no saving."""
    swept = [digests[work.series.folder] for work in case.sweep]
    curves = {
        (digest.about["series"]["orderer"], json.dumps(each.cell)): each.curves.mean(axis=0)
        for digest in swept
        for each in digest.tried
    }
    rows = []
    for (orderer, cell), curve in curves.items():
        saving = savings(curves.get((BASELINE, cell), curve * np.nan), curve).saving.mean()
        scores = {"performance": measured(curve, case.benchmark.config["tuning"]["measure"]), "average": saving}
        rows.append({"orderer": orderer} | _cell_columns(case, json.loads(cell)) | scores)
    return pd.DataFrame(rows)
