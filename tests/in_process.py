"""A plan's steps, run one after another in the test's own process. That spares the start of Snakemake and of each job.

What only the real workflow can show is tested with `tests.workflow.Project`: its rules, locks and input tracking.
"""

import contextlib
import importlib
import json
import os
import pkgutil
import shutil
from pathlib import Path
from unittest import mock

import taskorder as to
from taskorder.core import fingerprint
from taskorder.pipeline.plan.config import merge, resolve
from taskorder.pipeline.plan.datasets import Dataset
from taskorder.pipeline.plan.hashes import step_hash
from taskorder.pipeline.plan.plan import Plan
from taskorder.pipeline.runtime import jobs
from taskorder.pipeline.steps import simulate
from tests.support import ROOT
from tests.workflow import NUMBERS, TINY, Folder, Outcome

for module in pkgutil.walk_packages(to.__path__, "taskorder."):  # so that no kernel is cached under an edit's hash
    if module.name != "taskorder.data.encoders.pretrained":  # which needs the extra
        importlib.import_module(module.name)


class InProcess(Folder):
    """An edit to the package shows only in its hashes. With "-n" nothing runs, and with NUMBERS nothing is drawn."""

    def __init__(self, folder, source=None, config=None):
        self.folder, self.config, self.edited = Path(folder), merge(source.config if source else TINY, config or {}), {}
        if source:
            shutil.copytree(source.folder, self.folder, dirs_exist_ok=True)
        else:
            shutil.copy(ROOT / "examples/shops.csv", self.folder)

    def edit(self, name, old, new):
        if not name.startswith("src/"):
            return super().edit(name, old, new)
        text = self.edited.get(ROOT / name) or (ROOT / name).read_text()
        assert old in text
        self.edited[ROOT / name] = text.replace(old, new)

    def run(self, *arguments, ok=True, env=None, **config):
        self.config = merge(self.config, config)
        with contextlib.chdir(self.folder), mock.patch.dict(os.environ, env or {}), _hashing(self.edited):
            outcome = run(self.config, dry="-n" in arguments, figures=NUMBERS not in arguments)
        assert (outcome.code == 0) == ok, outcome.text
        return outcome


@contextlib.contextmanager
def _hashing(edited):
    parse, caches = fingerprint._parse, (fingerprint._parse, fingerprint._files, fingerprint.code_hash)

    def parse_edited(path):
        return fingerprint._parsed(path, edited[path].encode()) if path in edited else parse(path)

    with contextlib.ExitStack() as undo:
        for cache in caches:
            cache.cache_clear()
            undo.callback(cache.cache_clear)
        undo.enter_context(mock.patch.object(fingerprint, "_parse", parse_edited))
        yield


def run(overrides, dry=False, figures=True):
    """In the working folder. Each job is written down as Snakemake would print it, and then the notices."""
    lines, config = [], resolve(overrides)
    obstacles = {each["name"]: Dataset(each, Path(config["shards"])).obstacle() for each in config["datasets"]}
    plan = Plan(config, [name for name, obstacle in obstacles.items() if obstacle])
    plan.check()
    try:
        with mock.patch.object(simulate, "tracking", lambda *_: contextlib.nullcontext()):
            for rule, step, output, job, inputs in _jobs(plan, dry, figures):
                where = "/".join(output.parts[-4:-1])
                lines += [f"rule {rule}:", f"wildcards: runs={where}, block={output.stem}"][
                    : 1 + (rule in _RUNS.values())
                ]
                if not dry:
                    jobs.main(step, str(output), job if isinstance(job, str) else json.dumps(job), *map(str, inputs))
    except SystemExit as stop:
        return Outcome(1, "\n".join([*lines, str(stop.code)]))
    notices = [] if dry else to.load_results(plan.output).provenance["notices"]
    return Outcome(0, "\n".join([*lines, *notices, *obstacles.values()]))


_RUNS = {"tuning": "sweep", "reference": "references", "final": "simulate"}


def _jobs(plan, dry, figures):
    """Those whose file is missing or stale, each once the one before has run."""
    seen = set()

    def unless_made(rule, step, output, job, inputs=()):
        if not output.exists() and output not in seen:
            seen.add(output)
            yield rule, step, output, job, inputs

    def shards(wanted):
        for work in wanted:
            for file in plan.shard_files([work]):
                if not file.exists():
                    for dataset in plan.datasets:
                        yield from unless_made("prepare", "prepare", dataset.prepared, dataset.job)
                    prepared = [dataset.prepared for dataset in plan.datasets]
                    yield from unless_made("check", "check", plan.checked, plan.arguments, prepared)
                yield from unless_made(_RUNS.get(work.group.purpose, "simulate"), work.group.STEP, file, work.group.job)

    for case in (case for case in plan.cases if case.choice):
        yield from shards(case.deciding)
        yield from unless_made("choose", "choose", case.choice, plan.arguments, plan.shard_files(case.deciding))
    settled = plan
    if plan.baseline.doubted and not dry:
        yield from shards(plan.samples)
        yield from unless_made("recheck", "recheck", plan.rechecked, plan.arguments, plan.shard_files(plan.samples))
        settled = plan.without_doubt()
    yield from shards(settled.runs)
    if seen or not plan.is_current("gather") or not (plan.output / "summary.csv").exists():
        job = {"plan": plan.arguments, "key": plan.key("gather")}
        yield "gather", "gather", plan.key_file("gather"), job, settled.shard_files(settled.runs)
    if figures and not plan.is_current("figures"):
        job = {"folder": str(plan.output), "figures": plan.figures, "code": step_hash("figures")}
        job |= {"gathered": plan.key("gather"), "key": plan.key("figures")}
        yield "figures", "figures", plan.key_file("figures"), job, [plan.key_file("gather")]
