"""The commands that rest on few runs: `report`, and `order` or `compare` with a trainer or a budget."""

import math
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from taskorder.advice.budgeted import Budgeted, few_runs_of
from taskorder.advice.request import Request
from taskorder.commands.common import Terminal, is_named, name_of, say
from taskorder.commands.workflow import environment_for, from_inside, placed, run_inside
from taskorder.core.errors import TaskOrderError
from taskorder.core.fingerprint import content_hash
from taskorder.core.plugins import ORDERERS
from taskorder.data.catalog import CATALOG
from taskorder.data.scores import read_scores
from taskorder.data.tables.endings import title_of
from taskorder.orderers import RANDOM
from taskorder.orderers.registry import resolve as orderer_of
from taskorder.pipeline.collect.few_runs import FewRuns
from taskorder.pipeline.plan.config import STANDS_ALONE, resolve
from taskorder.pipeline.plan.plan import FIGURES, TABLES, require_apart, result_files
from taskorder.pipeline.runtime.locks import locked
from taskorder.pipeline.trainer.cost import cost_of
from taskorder.pipeline.trainer.plan import TrainerPlan
from taskorder.pipeline.trainer.rows import overview
from taskorder.report import sentences
from taskorder.report.cases import cases
from taskorder.report.class_order import hand_off
from taskorder.report.few_runs.sentences import checkpoint, ranking
from taskorder.report.few_runs.tables import runs_table
from taskorder.store.ownership import WORK, publishing, remove_ours, require_ours, start_record
from taskorder.store.results import COLUMNS, Results, load_results


def report(source: Path, out: Path, test_rows: int | None, options: dict[str, Any]) -> None:
    """Report on the runs in a table. `options` are those of `read_scores`."""
    scores = read_scores(source, **options)
    require_apart(source, out)
    runs = FewRuns(source.name, scores.metric)
    with _replacing(out) as draft:
        for learner, own in scores.runs.items():
            runs.add(learner, (run | {"orderers": [RANDOM]} for run in own), {"test_rows": test_rows})
        runs.write(draft, title_of(source.name), {}, content_hash(source), scores.notes)
    _show(load_results(out), out, as_order=False)


def within_budget(
    request: Request, source: str, settings: dict[str, Any], out: Path | None, as_order: bool, dry_run: bool
) -> None:
    """`settings` are keys of the config. With no `out`, `order` keeps nothing."""
    request = request.suited_to(asked := settings["learners"] or [None])
    learners = [request.learners(name)[0] for name in dict.fromkeys(asked)]
    request.check_options(learners)
    orderers = list(
        map(orderer_of, [name for name in settings["orderers"] or ["rehearsal"] if name != RANDOM] or [RANDOM])
    )
    works = [Budgeted(request, learner, orderers, settings["budget"], settings.get("repeats")) for learner in learners]
    runs = few_runs_of(request, orderers)
    for work in works:
        say(work.cost)
    if dry_run:
        return
    if out and not is_named(source):
        require_apart(Path(source).expanduser(), out)
    with _replacing(out) if out else tempfile.TemporaryDirectory() as draft:
        for work in works:
            work.train(runs)
        config = settings | {"seed": request.seed, "heads": request.heads}
        title = CATALOG[source].title if is_named(source) else title_of(request.dataset)
        data_hash = source if is_named(source) else content_hash(Path(source).expanduser())
        runs.write(Path(draft), title, config, data_hash, request.listener.notes)
        results = load_results(draft)
    _show(results, out, as_order)


def with_trainer(
    source: str | None,
    reading: dict[str, Any],
    settings: dict[str, Any],
    out: Path,
    as_order: bool,
    dry_run: bool,
    cores: int | None,
    profile: str | None,
) -> None:
    """`settings` are keys of the config. With no `cores` and no `profile`, one job at a time has the whole machine."""
    config = settings | {"trainer": str(Path(settings["trainer"]).expanduser().absolute()), STANDS_ALONE: True}
    if source:
        path = {} if is_named(source) else {"path": str(Path(source).expanduser().absolute())}
        config["datasets"] = [{"name": name_of(source), **path, **reading}]
        if path and not os.path.lexists(path["path"]):
            raise TaskOrderError(f"{source} is not there. Check the path.")
    plan = TrainerPlan(resolve(config | {"output": str(out)}))
    plan.check()
    where, threads = placed(cores, profile), plan.spec.resources.get("threads")
    if not where:
        cores = threads = threads or os.cpu_count() or 1
        where = [f"--cores={cores}", "--set-threads", f"training={threads}"]
    say(str(cost_of(plan, math.inf if profile or not cores else max(1, cores // (threads or 1)))))
    if dry_run:
        if plan.rows:
            say("\n".join(["", overview(plan.rows, [task.name for task in plan.tasks]), "", *plan.notes]).rstrip())
        return
    del plan.rows  # the workflow reads them again, and a large FILE takes gigabytes
    require_ours(out, plan.files()[plan.output])
    with locked(out, wait=False, name=".compare.lock"):  # the workflow takes its own, but its config comes first
        config |= {"output": "."} | from_inside(ORDERERS, settings.get("orderers", []), out)
        environment = environment_for([member.plugin for member in plan.plugins.orderers.values()])
        for message in run_inside(out, config, where, environment):
            say(message)
        _show(load_results(out), out, as_order)


@contextmanager
def _replacing(out: Path) -> Iterator[Path]:
    """A folder for the frames. Their report is drawn, and both then take the place of any earlier results."""
    from taskorder.report.benchmark import write_report  # a second, which a trainer's command can do without

    with locked(out, wait=False):
        require_ours(out, result_files(out, COLUMNS["retention"], FIGURES["retention"], TABLES["retention"]))
        start_record(out, result_files(out))
        with publishing(out) as draft:
            yield draft
            write_report(load_results(draft), list(FIGURES["retention"]), draft)
            shutil.rmtree(out / WORK / "keys", ignore_errors=True)  # or a workflow would take these for its own
            remove_ours(out, result_files(out))


def _show(results: Results, out: Path | None, as_order: bool) -> None:
    """`order` keeps standard output for the order."""
    every, lines = cases(results), []
    notes = list(every[0].about["notes"])
    if as_order:
        Terminal().ordered((winner := every[0].about["winner"])["order"], winner["scores"])
        notes += [handed.sentence] if (handed := hand_off(winner["order"], every[0].about["classes"])) else []
    for case in every:
        decision, details, _ = sentences.opening(case)
        lines += [*[case.learner] * (len(every) > 1), *decision, "", *details.values(), ""]
    if not as_order:
        lines += [runs_table(results).plain(), ""]
    if len(every) > 1:
        lines += [ranking(results), ""]
    if out:
        lines += [*filter(None, [checkpoint(every[0].about, out)]), f"Report: {out / 'report.html'}"]
    (say if as_order else print)("\n".join(lines).rstrip())
    if notes:
        say("\n" + "\n".join(notes))
