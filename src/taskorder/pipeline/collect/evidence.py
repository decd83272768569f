"""From a result folder's frames to the evidence on each learner and data set."""

from typing import Any

import numpy as np
import pandas as pd

from taskorder.analysis import gains
from taskorder.analysis.evidence import CHANCE, Evidence
from taskorder.analysis.standings import ORDER_FREE, ends
from taskorder.analysis.summary import by_orderer
from taskorder.core.arrays import Floats
from taskorder.orderers import RANDOM
from taskorder.pipeline.collect.frames import SHAPE
from taskorder.pipeline.plan.benchmark import CasePlan

Frames = dict[str, pd.DataFrame]


def evidence(case: CasePlan, frames: Frames, about: dict[str, Any]) -> Evidence:
    """`about` is the data set's entry in the provenance."""
    frames = {name: rows[rows.dataset == case.benchmark.dataset.name] for name, rows in frames.items()}
    own = {name: rows[rows.learner == case.name] for name, rows in frames.items()}
    orderers = {name: case.benchmark.plugins.orderers[name].orderer for name in case.finals}
    ranked = [name for name, orderer in orderers.items() if orderer.traits.role == "ranked"]
    found = _retention(own, frames["served"], about) if case.scenario.retention else _transfer(case.name, frames, own)
    checks = own["matrices" if case.scenario.retention else "curves"].groupby(["orderer", "split"]).other_rows.mean()
    curves = found.pop("curves")
    return Evidence(
        dataset=case.benchmark.dataset.name,
        learner=case.name,
        protocol=case.scenario.protocol,
        metric=about["metric"],
        curves={name: curves[name] for name in (RANDOM, *ranked)},
        other_rows={name: checks[name].to_numpy(dtype=float) for name in (RANDOM, *ranked)},
        reversed=[name for name in ranked if orderers[name].is_reversed],
        **{key: about.get(key, False) for key in SHAPE},
        **found,
    )


def _transfer(learner: str, frames: Frames, own: Frames) -> dict[str, Any]:
    last, rows = ends(frames["curves"]), frames["served"]
    served = {
        str(name): _wide(each, "task", "performance")
        for name, each in rows.groupby(rows.learner.astype(str) + rows.line.astype(str))
    }
    if served.keys() >= last.keys():
        served[CHANCE] = _wide(own["served"], "task", "chance")
    else:  # some runs are borrowed from a release that kept only each split's mean
        served = {name: scores[:, None] for name, scores in last.items()}
    return {
        "curves": by_orderer(own["curves"]),
        "served": served,
        "scores": {name: float(scores.mean()) for name, scores in last.items()},
        "random_orders": _wide(own["spread"], "order", "early") if len(own["spread"]) else None,
    }


def _retention(own: Frames, served: pd.DataFrame, about: dict[str, Any]) -> dict[str, Any]:
    splits, landscape = gains.by_split(own["matrices"], own["landscape"], about["landscape"]["every"]), own["landscape"]
    random = own["matrices"][own["matrices"].orderer == RANDOM].sort_values(["split", "repeat"])
    matrices = np.array([np.stack(matrix) for matrix in random.matrix])
    columns = {own["summary"].learner.iloc[0]: "performance", CHANCE: "chance"} if len(own["served"]) else {}
    numbered = landscape.assign(number=landscape.groupby(["split", "repeat"]).cumcount())
    curves = {str(name): rows.retained.to_numpy(dtype=float)[:, None] for name, rows in splits.groupby("orderer")}
    lines = served.groupby(["line", "split"]).performance.mean()
    return {
        "curves": curves,
        "order_free": {name: lines[name].to_numpy() for name in ORDER_FREE if name in lines},
        "rivals": [own[:, 0] for own in curves.values()],
        "served": {name: _wide(own["served"], "task", column) for name, column in columns.items()},
        "matrices": matrices.reshape(random.split.nunique(), -1, *matrices.shape[1:]),
        "random_orders": _wide(numbered, "number", "retained") if len(landscape) else None,
    }


def _wide(rows: pd.DataFrame, columns: str, values: str) -> Floats:
    """With a row for each split."""
    return rows.groupby(["split", columns])[values].mean().unstack().to_numpy(dtype=float)
