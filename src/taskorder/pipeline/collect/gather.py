"""From shards to the frames and the provenance of a result folder."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from taskorder.analysis.judge import judge
from taskorder.learners.base.learner import cannot_learn
from taskorder.pipeline.collect import retention, transfer
from taskorder.pipeline.collect.evidence import evidence
from taskorder.pipeline.collect.frames import GroupResults, ResultFrames, unfit
from taskorder.pipeline.collect.notices import notices
from taskorder.pipeline.collect.read_shards import read_all
from taskorder.pipeline.plan.baseline import settings_hash
from taskorder.pipeline.plan.datasets import Dataset
from taskorder.pipeline.plan.hashes import step_hash
from taskorder.pipeline.plan.plan import Plan
from taskorder.store.folder import write_folder, write_verdicts
from taskorder.store.ownership import publishing
from taskorder.store.parquet import read_metadata
from taskorder.store.results import COLUMNS, Results, load_results
from taskorder.store.samples import Sample, read_samples, write_samples

_PROTOCOLS = {"transfer": transfer.gather, "retention": retention.gather}


def gather(plan: Plan, shards: list[Path]) -> None:
    groups, baseline = read_all(plan.runs, shards), _baseline(plan)
    whole, protocol = ResultFrames(), plan.config["protocol"]
    for benchmark in plan.benchmarks:
        if cases := [case for case in benchmark.cases if not unfit(case, groups)]:
            part, dataset = _PROTOCOLS[protocol](benchmark, cases, groups, baseline), benchmark.dataset
            whole.about[dataset.name] = part.about | {"sha256": dataset.sha256, "data_hash": dataset.key}
            if encoders := read_metadata(dataset.prepared).get("encoders"):
                whole.about[dataset.name]["encoders"] = encoders
            whole.add(part.frames, dataset=dataset.name)
    frames = {
        name: whole.frames.get(name, pd.DataFrame()).reindex(columns=columns)
        for name, columns in COLUMNS[protocol].items()
    }
    provenance = _provenance(plan, groups, baseline) | {
        "datasets": whole.about,
        "skipped": list(_skipped(plan, groups)),
    }
    samples = _samples(plan, groups)
    provenance |= {"samples": list(samples), "rechecked": _rechecked(plan)}
    provenance["notices"] = list(notices(provenance, frames["summary"]))
    judged = [case for case in plan.cases if not (unfit(case, groups) or case.learner.is_line)]
    verdicts = [judge(evidence(case, frames, whole.about[case.benchmark.dataset.name])) for case in judged]
    with publishing(plan.output) as draft:
        write_verdicts(draft, (each.to_json() for each in verdicts))
        write_samples(draft, samples)
        write_folder(draft, frames, provenance)


def _baseline(plan: Plan) -> Results | None:
    if not any(each.borrows_references for each in plan.benchmarks) and not any(case.borrowed for case in plan.cases):
        return None
    with plan.baseline.reading() as folder:
        return load_results(folder)


def _samples(plan: Plan, groups: GroupResults) -> dict[str, Sample]:
    """By the hash of their settings. A run group that is borrowed brings its sample along."""
    lendable = {settings_hash(w, each.dataset): w.group.folder for each in plan.benchmarks for w in each.lendable}
    lent: dict[str, Sample] = {}
    if plan.baseline.sample and not groups.keys() >= set(lendable.values()):
        with plan.baseline.reading() as folder:
            lent = read_samples(folder)
    found = {key: groups[name].sample if name in groups else lent.get(key, []) for key, name in lendable.items()}
    return {key: sample for key, sample in found.items() if sample}


def _rechecked(plan: Plan) -> list[dict[str, Any]]:
    """Each run group that was in doubt. The reference lines have no learner and no orderer."""
    run = {work.group.folder for work in plan.runs}
    return [
        {name: getattr(work.group, name, "") for name in ("dataset", "learner", "orderer")}
        | {"same": work.group.folder not in run}
        for work in plan.baseline.doubted.values()
    ]


def _provenance(plan: Plan, groups: GroupResults, baseline: Results | None) -> dict[str, Any]:
    lent = baseline.provenance.get("simulated_with", []) if baseline else []
    versions = {json.dumps(each): each for each in chain(lent, *(found.versions for found in groups.values()))}
    return {
        "config": plan.config,
        "simulated_with": list(versions.values()),
        "code": {
            "simulation": step_hash("simulate"),
            "learners": {name: member.hash for name, member in plan.plugins.learners.items()},
            "orderers": {name: member.hash for name, member in plan.plugins.orderers.items()},
        },
        "titles": _titles(plan),
        "missing": plan.missing,
        "lines": plan.plugins.lines,
    }


def _titles(plan: Plan) -> dict[str, str]:
    """Data sets that differ only in their files' endings keep those."""
    titles = {entry["name"]: Dataset(entry).title for entry in plan.config["datasets"]}
    return {name: title if list(titles.values()).count(title) == 1 else name for name, title in titles.items()}


def _skipped(plan: Plan, groups: GroupResults) -> Iterator[dict[str, str]]:
    """Each pair that does not fit: a learner and an orderer, or a learner and a data set."""
    for learner in (name for name in plan.config["learners"] if name not in plan.plugins.lines):
        for orderer in plan.config["orderers"]:
            if lacking := plan.plugins.lacking(learner, orderer):
                yield {"dataset": "", "learner": learner, "orderer": orderer, "reason": f"it needs {lacking}"}
    for case in plan.cases:
        if reason := unfit(case, groups):
            names = {"dataset": case.benchmark.dataset.name, "learner": case.name, "orderer": ""}
            yield names | {"reason": cannot_learn(case.name, reason)}
