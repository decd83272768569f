"""From shards to the frames and the provenance of a result folder."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from taskorder.analysis.choice import measured
from taskorder.analysis.margins import margins
from taskorder.analysis.savings import savings
from taskorder.analysis.standings import LINES, standings
from taskorder.analysis.summary import summarise
from taskorder.cells import Cell, cell_text
from taskorder.errors import TaskOrderError
from taskorder.files import Damaged
from taskorder.learners.contract import cannot_learn
from taskorder.orderers import BASELINE
from taskorder.pipeline.benchmark import Benchmark, Case, lent_as, runs_hash
from taskorder.pipeline.datasets import Dataset
from taskorder.pipeline.jobs import step_hash
from taskorder.pipeline.notices import notices
from taskorder.pipeline.plan import Plan
from taskorder.pipeline.reading import Digest, preferred_cell, read_all
from taskorder.pipeline.series import read_choice
from taskorder.store.folder import write_folder
from taskorder.store.results import COLUMNS, Results, load_results

Digests = dict[str, Digest]


@dataclass
class Part:
    """Some rows of the frames, and their entry in the provenance."""

    about: dict[str, Any] = field(default_factory=dict)
    frames: dict[str, pd.DataFrame] = field(default_factory=dict)

    def add(self, frames: dict[str, pd.DataFrame], **labels: str) -> None:
        for name, frame in frames.items():
            earlier = [self.frames[name]] if name in self.frames else []
            self.frames[name] = pd.concat([*earlier, frame.assign(**labels)], ignore_index=True)


def gather(plan: Plan, shards: list[Path]) -> None:
    digests, baseline, whole = read_all(plan.runs, shards), _baseline(plan), Part()
    for benchmark in plan.benchmarks:
        part = _dataset(benchmark, digests, baseline)
        if part.about["learners"]:
            whole.about[benchmark.dataset.name] = part.about
            whole.add(part.frames, dataset=benchmark.dataset.name)
    skipped = list(_skipped(plan, digests))
    if not whole.about:
        raise TaskOrderError(next(entry["reason"] for entry in skipped if entry["dataset"]))
    frames = {name: whole.frames.get(name, pd.DataFrame()).reindex(columns=COLUMNS[name]) for name in COLUMNS}
    provenance = _provenance(plan, digests) | {"datasets": whole.about, "skipped": skipped}
    first = plan.config["learners"][0]
    sound = [name for name, about in whole.about.items() if not about["learners"].get(first, {}).get("caution")]
    rows = frames["summary"][frames["summary"].dataset.isin(sound) & (frames["summary"].learner == first)]
    provenance["margins"] = {measure: margins(rows, measure) for measure in ("average", "final")}
    provenance["notices"] = list(notices(provenance, frames["summary"]))
    write_folder(plan.output, frames, provenance)


def _baseline(plan: Plan) -> Results | None:
    if not any(each.borrows_references for each in plan.benchmarks) and not any(case.borrowed for case in plan.cases):
        return None
    try:
        return load_results(Path(plan.config["baseline"]))
    except Damaged as error:  # not ours to remove
        raise TaskOrderError(f"{error} Restore the baseline, or run without it.") from None


def _provenance(plan: Plan, digests: Digests) -> dict[str, Any]:
    versions = {json.dumps(each): each for digest in digests.values() for each in digest.versions}
    return {
        "config": plan.config,
        "simulated_with": list(versions.values()),
        "code": {
            "simulation": step_hash("simulate"),
            "learners": {name: member.hash for name, member in plan.cast.learners.items()},
            "orderers": {name: member.hash for name, member in plan.cast.orderers.items()},
        },
        "titles": {entry["name"]: Dataset(entry).title for entry in plan.config["datasets"]},
        "missing": plan.missing,
    }


def _skipped(plan: Plan, digests: Digests) -> Iterator[dict[str, str]]:
    """Each pair that does not fit: a learner and an orderer, or a learner and a data set."""
    for learner in plan.config["learners"]:
        for orderer in plan.config["orderers"]:
            if lacking := plan.cast.lacking(learner, orderer):
                yield {"dataset": "", "learner": learner, "orderer": orderer, "reason": f"it needs {lacking}"}
    for case in plan.cases:
        if reason := _unfit(case, digests):
            names = {"dataset": case.benchmark.dataset.name, "learner": case.name, "orderer": ""}
            yield names | {"reason": cannot_learn(case.name, reason)}


def _unfit(case: Case, digests: Digests) -> str:
    return "" if BASELINE in case.borrowed else digests[case.finals[BASELINE].series.folder].about["unfit"]


def _dataset(benchmark: Benchmark, digests: Digests, baseline: Results | None) -> Part:
    part, lines = _references(benchmark, digests, baseline)
    part.about |= {"sha256": benchmark.dataset.sha256, "data_hash": benchmark.dataset.key, "learners": {}}
    for case in benchmark.cases:
        if not _unfit(case, digests):
            own = _case(case, digests, baseline, lines, part.about)
            part.about["learners"][case.name] = own.about
            part.add(own.frames, learner=case.name)
    if part.about["learners"]:
        part.add({"standings": standings(part.frames["curves"])})
        part.about |= next(iter(part.about["learners"].values()))  # where the only learner's entry has always stood
    return part


def _references(benchmark: Benchmark, digests: Digests, baseline: Results | None) -> tuple[Part, pd.DataFrame]:
    """What is known of the data set, and each line's score on each split."""
    name, work, part = benchmark.dataset.name, benchmark.references, Part()
    if baseline and benchmark.borrows_references:
        earlier = baseline.provenance["datasets"][name]
        part.about = {key: earlier[key] for key in ("tasks", "features", "pool", "metric", "unscored", "notes")}
        part.about["references"] = earlier["references"]
        part.add(
            {"timing": baseline.timing[(baseline.timing.dataset == name) & (baseline.timing.purpose == "reference")]}
        )
        return part, baseline.curves[baseline.curves.dataset == name].groupby("split")[list(LINES)].first()
    digest = digests[work.series.folder]
    tasks = len(digest.about["tasks"])
    part.about = {"tasks": tasks, "pool": benchmark.cases[0].scenario.pool_size(tasks), "unscored": digest.unscored}
    part.about |= {key: digest.about[key] for key in ("features", "metric", "notes")}
    part.about["references"] = {"cells": [each.cell for each in digest.tried], "runs": runs_hash(work)}
    part.add(digest.frames, learner="")
    return part, pd.DataFrame({each.cell["line"]: each.curves[:, -1] for each in digest.tried})


def _case(case: Case, digests: Digests, baseline: Results | None, lines: pd.DataFrame, dataset: dict[str, Any]) -> Part:
    part, cast = Part(), case.benchmark.cast
    for work in case.sweep:
        part.add(digests[work.series.folder].frames)
    for orderer, work in case.finals.items():
        if baseline and orderer in case.borrowed:
            part.add(_borrowed(baseline, case, orderer))
        else:
            part.add(digests[work.series.folder].frames)
    part.frames["curves"] = part.frames["curves"].drop(columns=list(LINES), errors="ignore").join(lines, on="split")
    part.add(summarise(part.frames["curves"]))

    cell = read_choice(case.choice) if case.choice else dict(case.given or {})
    summary = part.frames["summary"]
    part.frames["summary"] = summary.assign(
        repeats=case.benchmark.repeats,
        metric=dataset["metric"],
        role=[cast.orderers[name].orderer.traits.role for name in summary.orderer],
        **_cell_columns(case, cell),
    )
    part.about = {
        "scaled": case.scenario.scale,
        "cell": cell,
        "tuned": bool(case.choice),
        "runs": {orderer: lent_as(work) for orderer, work in case.finals.items()},
        "from_baseline": case.borrowed,
        "caution": "" if summary.note.iloc[0] else case.learner.caution(cell, dataset["features"]),
    }
    if case.choice:
        part.add({"grid": _grid(case, digests)})
        if (preferred := preferred_cell(case, digests)) != cell:
            part.about["sweep_prefers"] = cell_text(preferred)
    if case.spread:
        part.add(digests[case.spread.series.folder].frames)
        part.about["spread"] = float(np.sqrt(part.frames["spread"].groupby("split").performance.var().mean()))
    return part


def _borrowed(baseline: Results, case: Case, orderer: str) -> dict[str, pd.DataFrame]:
    frames = {"curves": baseline.curves, "picks": baseline.picks}
    frames["timing"] = baseline.timing[baseline.timing.purpose == "final"]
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
