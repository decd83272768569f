"""A result folder from few runs on one split: those that a budget bought, or those that a user brings."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from taskorder.analysis import gains
from taskorder.analysis.evidence import CHANCE, Evidence
from taskorder.analysis.judge import judge
from taskorder.analysis.landscape import Runs, disparities, final_scores, mean_variances
from taskorder.analysis.matrices import MEASURES
from taskorder.analysis.verdicts import Verdicts
from taskorder.core.arrays import Floats
from taskorder.orderers import RANDOM
from taskorder.orderers.base import Orderer
from taskorder.pipeline.collect.frames import ResultFrames
from taskorder.pipeline.collect.retention import add_disparity
from taskorder.store.folder import write_folder, write_verdicts
from taskorder.store.results import COLUMNS


@dataclass
class FewRuns:
    """Of one data set. Scores are in the units of `metric`, where higher is better."""

    dataset: str
    metric: str
    orderers: Mapping[str, Orderer] = field(default_factory=dict)
    encoders: Mapping[str, Any] = field(default_factory=dict)
    layout: Mapping[str, Any] = field(default_factory=dict)
    whole: ResultFrames = field(default_factory=ResultFrames)
    verdicts: list[Verdicts] = field(default_factory=list)

    def add(
        self,
        learner: str,
        found: Iterable[dict[str, Any]],
        about: dict[str, Any],
        chance: Mapping[str, float] | None = None,
        lines: Mapping[str, Floats] | None = None,
    ) -> None:
        """A run has its `order` by name, its `matrix`, its seed as `repeat`, and the `orderers` that it stands for.

        `chance` has tasks' scores under a model that knows nothing of the features, if those are known.
        `lines` has those of the models with no order, sorted by name.
        """
        runs = pd.DataFrame(found).assign(split=0)
        runs = runs.assign(**{name: runs.matrix.map(measure) for name, measure in MEASURES.items()})
        matrices = runs.explode("orderers").dropna(subset="orderers").rename(columns={"orderers": "orderer"})
        own = ResultFrames(about | {"tasks": int(runs.order.map(len).max())}, {"landscape": runs, "matrices": matrices})
        means = _by_seed(matrices) if (paired := RANDOM in set(matrices.orderer) and bool(self.orderers)) else matrices
        own.add(gains.summarise(means) if paired else {"summary": _means(matrices)})
        summary = own.frames["summary"]
        roles = [self.orderers[name].traits.role if name != RANDOM else "baseline" for name in summary.orderer]
        settings = {"metric": self.metric, "cell": json.dumps(about.get("cell", {})), "role": roles, "splits": 1}
        settings |= {name: scores.mean() for name, scores in (lines or {}).items()}
        own.frames["summary"] = summary.assign(**settings, repeats=summary.orderer.map(means.orderer.value_counts()))

        once = runs.drop_duplicates(["order", "repeat", "retained"])  # a run that is listed twice is no second seed
        orders, sets = pd.factorize(once.order)[0], pd.factorize(once.order.map(frozenset))[0]
        evidence = Runs(once.retained.to_numpy(), orders, pd.factorize(once.repeat)[0])
        finals = pd.DataFrame([final_scores(run.matrix, run.order)[0] for run in once.itertuples()]).to_numpy()
        add_disparity(own, disparities(finals, orders, sets))
        own.about["landscape"] = {"orders": int(orders.max()) + 1}
        own.about |= {"variance": parts} if (parts := mean_variances([evidence])) else {}
        self.whole.about[learner] = own.about
        self.whole.add(own.frames, learner=learner, dataset=self.dataset)
        drawn = matrices[matrices.orderer == RANDOM].groupby("order").retained.mean().to_numpy()
        known: dict[str, Any] = {"random_orders": drawn[None]}
        if lines:
            known |= {"order_free": lines, "rivals": pd.DataFrame(finals).groupby(orders).mean().to_numpy()}
        if chance:
            known |= {"served": _served(learner, runs, chance), "matrices": np.stack(list(runs.matrix))[None]}
        self.verdicts.append(judge(replace(self._evidence(learner, means, evidence, about), **known)))

    def _evidence(self, learner: str, means: pd.DataFrame, runs: Runs, about: dict[str, Any]) -> Evidence:
        names = [name for name in (RANDOM, about.get("winner", {}).get("orderer")) if name in set(means.orderer)]
        return Evidence(
            dataset=self.dataset,
            learner=learner,
            protocol="retention",
            metric=self.metric,
            curves={name: means[means.orderer == name].retained.to_numpy()[:, None] for name in names},
            other_rows={},
            served={},
            reversed=[name for name, orderer in self.orderers.items() if orderer.is_reversed],
            few_runs=runs,
        )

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
        for name in ("matrices", "landscape"):
            frames[name]["order"] = frames[name].order.map(list)
        frames["matrices"]["matrix"] = frames["matrices"].matrix.map(list)
        about = {"metric": self.metric, "data_hash": data_hash, "notes": list(notes), "learners": self.whole.about}
        about |= {**self.layout} | ({"encoders": self.encoders} if self.encoders else {})
        config = {"seed": 0} | config | {"protocol": "retention", "learners": list(self.whole.about)}
        provenance = {"config": config | {"orderers": list(dict.fromkeys([RANDOM, *self.orderers]))}, "few_runs": True}
        provenance |= {"datasets": {self.dataset: about}, "titles": {self.dataset: title}, "code": {}}
        provenance |= {key: [] for key in ("lines", "missing", "skipped")} | {"notices": list(notices)}
        write_verdicts(folder, (each.to_json() for each in self.verdicts))
        write_folder(folder, frames, provenance)


def _served(learner: str, runs: pd.DataFrame, chance: Mapping[str, float]) -> dict[str, Floats]:
    """Each task's mean score just after it was learned, beside chance. A task of moved classes has the mean chance."""
    scores = pd.concat(pd.Series(run.matrix[1:].diagonal(), run.order) for run in runs.itertuples())
    means = scores.groupby(level=0).mean()
    levels = pd.Series(chance).reindex(means.index).fillna(np.mean(list(chance.values())))
    return {learner: means.to_numpy()[None], CHANCE: levels.to_numpy()[None]}


def _by_seed(matrices: pd.DataFrame) -> pd.DataFrame:
    """Each orderer's mean measures under each seed that ran a random order too. Seeds stand in for splits."""
    runs = matrices.assign(split=matrices.repeat, trainings=np.nan)
    random = runs[runs.orderer == RANDOM]
    others = runs[(runs.orderer != RANDOM) & runs.split.isin(random.split)]
    return gains.by_split(others, random, every_order=False)


def _means(matrices: pd.DataFrame) -> pd.DataFrame:
    return matrices.groupby("orderer", sort=False)[list(MEASURES)].mean().reset_index()
