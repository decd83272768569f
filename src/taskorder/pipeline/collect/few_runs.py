"""A result folder from few runs on one split: those that a budget bought, or those that a user brings."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from taskorder.analysis.evidence import FewRunsEvidence
from taskorder.analysis.few_runs import RunTable
from taskorder.analysis.judge import judge_few_runs
from taskorder.analysis.landscape import disparities, mean_variances
from taskorder.analysis.verdicts import Verdicts
from taskorder.core.arrays import Floats
from taskorder.core.metrics import Metric
from taskorder.core.objective import Objective
from taskorder.core.strategies import Strategy
from taskorder.orderers import RANDOM
from taskorder.orderers.base import Orderer
from taskorder.pipeline.collect.cases import ResultFrames
from taskorder.pipeline.collect.retention import add_disparity
from taskorder.store.folder import write_folder, write_verdicts
from taskorder.store.results import COLUMNS


@dataclass
class FewRuns:
    """Collects the learners' runs on one data set. Higher scores are better."""

    dataset: str
    metric: Metric
    orderers: Mapping[str, Orderer] = field(default_factory=dict)
    encoders: Mapping[str, Any] = field(default_factory=dict)
    layout: Mapping[str, Any] = field(default_factory=dict)
    objective: Objective = field(default_factory=Objective)
    """What the measures go by. The matrices keep the scores as they are."""
    whole: ResultFrames = field(default_factory=ResultFrames)
    verdicts: list[Verdicts] = field(default_factory=list)

    def add(
        self,
        learner: str,
        runs: Iterable[dict[str, Any]],
        about: dict[str, Any],
        chance: Mapping[str, float] | None = None,
        lines: Mapping[str, Floats] | None = None,
    ) -> None:
        """Add one learner's runs, and judge them. `RunTable` says what a run holds.

        `chance` has tasks' scores under a model that knows nothing of the features, if those are known.
        `lines` has those of the models with no order, sorted by name.
        """
        table = RunTable(runs, about, self.metric, self.objective)
        part = self._frames(table, about, lines or {})
        self.whole.about[learner] = part.about
        self.whole.add(part.frames, learner=learner, dataset=self.dataset)
        evidence = FewRunsEvidence(
            dataset=self.dataset,
            learner=learner,
            table=table,
            chance=chance or {},
            order_free=lines or {},
            reversed=[name for name, orderer in self.orderers.items() if orderer.is_reversed],
        )
        self.verdicts.append(judge_few_runs(evidence))

    def account_of(self, learner: str) -> dict[str, Any]:
        """Return a learner's entry in the provenance. That of a study has its `winner` and its `trainings`."""
        return self.whole.about[learner]

    def _frames(self, table: RunTable, about: dict[str, Any], lines: Mapping[str, Floats]) -> ResultFrames:
        runs = table.runs
        about = about | {"tasks": int(runs.order.map(len).max()), "landscape": {"orders": runs.order.nunique()}}
        if variances := mean_variances([table.numbered]):
            about["variance"] = variances
        summary = table.summaries["summary"]
        roles = ["baseline" if name == RANDOM else self.orderers[name].traits.role for name in summary.orderer]
        summary = summary.assign(role=roles, strategy=about.get("winner", {}).get("strategy", Strategy.SEQUENCE.value))
        if len(table.strategies) > 1:
            summary = pd.concat([summary, _rows_of_strategies(table)], ignore_index=True)
        summary = summary.assign(metric=self.metric.name, cell=json.dumps(about.get("cell", {})), splits=1)
        summary = summary.assign(**{name: scores.mean() for name, scores in lines.items()})
        frames = table.summaries | {"summary": summary, "landscape": runs, "matrices": table.by_orderer}
        part = ResultFrames(about, frames)
        task_sets = pd.factorize(runs.order.map(frozenset))[0]
        add_disparity(part, disparities(table.finals, table.numbered.orders, task_sets))
        return part

    def write(
        self,
        folder: Path,
        title: str,
        config: dict[str, Any],
        data_hash: str,
        notes: Iterable[str],
        notices: Iterable[str] = (),
    ) -> None:
        """`notes` say how the data were read, and `notices` are what the workflow prints at its end."""
        frames = {
            name: self.whole.frames.get(name, pd.DataFrame()).reindex(columns=columns)
            for name, columns in COLUMNS["retention"].items()
        }
        frames["landscape"]["matrix"] = self.whole.frames["landscape"].matrix
        for name in ("matrices", "landscape"):
            frames[name]["order"] = frames[name].order.map(list)
            frames[name]["matrix"] = frames[name].matrix.map(list)
        about = {
            "metric": self.metric.name,
            "data_hash": data_hash,
            "notes": list(notes),
            "learners": self.whole.about,
            **self.layout,
        }
        if self.encoders:
            about["encoders"] = self.encoders
        about |= self.objective.to_provenance()
        settings = {
            "protocol": "retention",
            "learners": list(self.whole.about),
            "orderers": list(dict.fromkeys([RANDOM, *self.orderers])),
        }
        provenance = {
            "config": {"seed": 0} | config | settings,
            "few_runs": True,
            "datasets": {self.dataset: about},
            "titles": {self.dataset: title},
            "code": {},
            "lines": [],
            "missing": [],
            "skipped": [],
            "notices": list(notices),
        }
        write_verdicts(folder, (each.to_json() for each in self.verdicts))
        write_folder(folder, frames, provenance)


def _rows_of_strategies(table: RunTable) -> pd.DataFrame:
    """Return the summary's rows for the other strategies than that of the orders. Their names stand as orderers."""
    rows = []
    for each in table.strategies:
        if not each.is_best_order:
            retained, repeats = each.measured(table.objective)
            row = {"orderer": each.name, "strategy": each.strategy, "role": "strategy"}
            rows.append(row | {"retained": retained, "repeats": repeats})
    return pd.DataFrame(rows)
