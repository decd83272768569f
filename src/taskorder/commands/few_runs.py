"""Result folders that are made in this process from few runs: those of `report`, and those of a learner's budget."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from taskorder.advice.budgeted import Budgeted, collector_for
from taskorder.advice.learners import as_amounts_or_labels, candidates, check_ella_options
from taskorder.advice.orderers import DEFAULT_ORDERERS
from taskorder.advice.setup import Setup
from taskorder.commands.source import Source
from taskorder.commands.terminal import Terminal
from taskorder.core.fingerprint import content_hash
from taskorder.data.scores import read_scores
from taskorder.data.tables.files.endings import title_of
from taskorder.orderers import RANDOM
from taskorder.orderers.registry import for_a_study, resolve
from taskorder.pipeline.collect.combined import combine
from taskorder.pipeline.collect.few_runs import FewRuns
from taskorder.pipeline.plan.plan import FIGURES, TABLES, require_apart, result_files
from taskorder.pipeline.runtime.locks import locked
from taskorder.report.summary import outcome_of_few_runs
from taskorder.store.ownership import WORK, publishing, remove_ours, require_ours, start_record
from taskorder.store.results import COLUMNS, Results, load_results


def report(file: Path, out: Path, test_rows: int | None, **reading: Any) -> None:
    """Carry out `taskorder report`. `reading` has the options of `read_scores`."""
    scores = read_scores(file, **reading)
    require_apart(file, out)
    collector = FewRuns(file.name, scores.metric)
    terminal = Terminal()
    with _replacing(out) as draft:
        for learner, runs in terminal.track("Judging", scores.runs.items(), len(scores.runs)):
            collector.add(learner, (run | {"orderers": [RANDOM]} for run in runs), {"test_rows": test_rows})
        collector.write(draft, title_of(file.name), {}, content_hash(file), scores.notes)
    terminal.show(outcome_of_few_runs(load_results(out), out))


def report_on_folders(folders: Sequence[Path], out: Path) -> None:
    """Carry out `taskorder report` on result folders."""
    combined = combine(folders, out)
    with _replacing(out) as draft:
        combined.write(draft)
    Terminal().show(outcome_of_few_runs(load_results(out), out))


def within_budget(setup: Setup, source: Source, out: Path) -> Results:
    """Give each learner the request's budget, and write the result folder."""
    setup = as_amounts_or_labels(setup)
    request = setup.request
    learners = [among[0] for among in candidates(setup)]
    check_ella_options(setup, learners)
    orderers = list(map(resolve, for_a_study(request.orderers or [DEFAULT_ORDERERS["retention"]])))
    plans = [Budgeted(setup, learner, orderers) for learner in learners]
    collector = collector_for(setup, orderers)
    setup.listener.planned(*(plan.cost for plan in plans))
    source.require_apart(out)
    with _replacing(out) as draft:
        for plan in plans:
            plan.train(collector)
        config = {key: getattr(request, key) for key in ("repeats", "budget", "seed", "heads")} | {"trainer": None}
        collector.write(draft, source.title, config, source.data_hash, setup.listener.notes)
    return load_results(out)


@contextmanager
def _replacing(out: Path) -> Iterator[Path]:
    """Yield a folder for the frames. Their report is drawn, and both then take the place of any earlier results."""
    from taskorder.report.benchmark import write_report  # matplotlib takes a second to import

    with locked(out, wait=False):
        require_ours(out, result_files(out, COLUMNS["retention"], FIGURES["retention"], TABLES["retention"]))
        start_record(out, result_files(out))
        with publishing(out) as draft:
            yield draft
            write_report(load_results(draft), list(FIGURES["retention"]), draft)
            shutil.rmtree(out / WORK / "keys", ignore_errors=True)  # or a workflow would take these for its own
            remove_ours(out, result_files(out))
