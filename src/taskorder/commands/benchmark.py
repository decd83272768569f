"""`compare` with no budget: the workflow's benchmark on one data set, inside the result folder."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from taskorder.advice.learners import as_amounts_or_labels, candidates, check_ella_options
from taskorder.advice.setup import Setup
from taskorder.advice.tuning import Tuning, note_choice
from taskorder.commands.source import Source
from taskorder.commands.terminal import say
from taskorder.commands.workflow import COMMAND_LOCK, environment_for, from_inside, placed, run_inside
from taskorder.core.errors import AlreadyReported, TaskOrderError
from taskorder.core.names import canonical
from taskorder.core.plugins import LEARNERS, ORDERERS
from taskorder.core.progress import progress
from taskorder.data import prepared
from taskorder.data.deal import classes_of
from taskorder.experiment.simulate import check_suitable
from taskorder.learners.base.learner import Learner
from taskorder.orderers import BEST_AND_WORST, RANDOM
from taskorder.orderers.registry import load
from taskorder.pipeline.plan.blocks import Block, finished
from taskorder.pipeline.plan.config import STANDS_ALONE, resolve
from taskorder.pipeline.plan.groups import Simulation
from taskorder.pipeline.plan.plan import EVERY_FOLDER, Plan
from taskorder.pipeline.runtime.locks import locked
from taskorder.pipeline.runtime.progress import Progress, reporting
from taskorder.pipeline.runtime.write_shards import Timing, write_runs
from taskorder.report.cases import cases
from taskorder.report.outcome import Outcome
from taskorder.report.summary import outcome_of
from taskorder.store.ownership import WORK, require_ours
from taskorder.store.results import load_results

MAX_FAULTS_SHOWN = 3
SECONDS_BETWEEN_LINES = 10
"""Of progress, where no bar can be drawn."""


def run_benchmark(setup: Setup, source: Source, out: Path) -> Outcome:
    """Run the workflow, and return its outcome."""
    setup = as_amounts_or_labels(setup)
    from_the_landscape = BEST_AND_WORST if setup.problem.retention else ()
    orderers = [RANDOM if name in from_the_landscape else str(name) for name in setup.request.orderers]
    choices = _checked_candidates(setup, orderers)
    source.require_apart(out)
    require_ours(out, [out / name for name in EVERY_FOLDER])  # the workflow checks the rest
    tuning = Tuning(setup)
    learners = [tuning.best(among) for among in choices]
    names = [learner.name for learner in learners]

    with locked(out, wait=False, name=COMMAND_LOCK):
        config = _config(setup) | from_inside(LEARNERS, names, out) | from_inside(ORDERERS, orderers, out)
        config["datasets"] = [_shipped_entry(setup, source) if source.shipped else _saved_entry(setup, out)]
        if setup.request.ella.are_all_given:
            grid = setup.ella_grid
            config["datasets"][0]["cell"] = {"k": grid["k"][0], "ridge": grid["ridge"][0]} | grid["penalties"][0]
        environment = environment_for([*map(LEARNERS.find, names), *map(ORDERERS.find, orderers)])
        where = placed(setup.request.cores, setup.request.profile) or ["--cores=all"]
        with chdir(out):
            plan = Plan(resolve(config))
            _hand_over_tuning(tuning, plan)
        messages = _run(out, config, plan, where, environment)
        results = load_results(out)

    by_name = dict(zip(map(canonical, config["learners"]), learners, strict=True))
    ran = cases(results)
    for case in ran:
        if case.about["tuned"] and case.learner in by_name:
            note_choice(setup, by_name[case.learner], case.about["cell"], case.learner if len(ran) > 1 else "")
    notes = [*setup.listener.notes, *setup.notes_on_testing, *messages, *results.provenance["notices"]]
    return replace(outcome_of(results, out), notes=notes)


def _checked_candidates(setup: Setup, orderer_names: list[str]) -> list[list[Learner]]:
    """Return the learners to choose among, once all is refused that the workflow would refuse for every learner."""
    orderers = list(map(load, [RANDOM, *orderer_names]))
    choices = candidates(setup, orderers)
    learners = [learner for among in choices for learner in among]
    check_ella_options(setup, learners)
    for orderer in orderers:
        check_suitable(setup.tasks, learners[0], orderer, setup.scenario(learners[0]), [])
    ordered = [learner for learner in learners if not learner.is_line]
    if ordered and all(learner.unfit(setup.problem) for learner in ordered):
        ordered[0].require(setup.problem)
    return choices


def _config(setup: Setup) -> dict[str, Any]:
    """Return the workflow's config, but for its data set, learners and orderers."""
    request = setup.request
    counts = {"splits": request.splits, "repeats": request.repeats}
    return {key: count for key, count in counts.items() if count} | {
        "preset": setup.preset,
        "heads": request.heads,
        "output": ".",
        "seed": request.seed,
        "grid": setup.ella_grid,
        "scale": "auto" if request.scale is None else request.scale,
        "tuning": {"sample": True},
        STANDS_ALONE: True,
    }


def _saved_entry(setup: Setup, out: Path) -> dict[str, Any]:
    """Save the user's tasks in the result folder, and return their entry in the config."""
    path = f"{WORK}/tasks.parquet"
    prepared.save(setup.tasks, out / path)
    return {"name": setup.dataset, "path": path}


def _shipped_entry(setup: Setup, source: Source) -> dict[str, Any]:
    """Return the entry by which the workflow loads a shipped data set as the command has read it."""
    assert source.shipped
    tasks = setup.tasks
    entry: dict[str, Any] = {"name": setup.dataset}
    if source.shipped.classes_per_task:
        groups = list(classes_of(tasks).values()) or [[name] for name in tasks.names]
        sizes = list(map(len, groups))
        if not tasks.dealt:
            entry["classes_per_task"] = groups
        else:
            entry["classes_per_task"] = sizes if len(set(sizes)) > 1 else sizes[0]
    if tasks.first or isinstance(entry.get("classes_per_task"), list):
        entry["first"] = list(tasks.first)
    if tasks._components:
        entry["components"] = tasks._components
    if source.shipped.holds:
        entry["encoder"] = next(iter(tasks._coding.encoders.values())).source
    return entry


def _hand_over_tuning(tuning: Tuning, plan: Plan) -> None:
    """Store the runs by which `auto` chose its learner as the workflow's sweep, so that none is made twice.

    A shard holds all settings of its group. So any that `auto` has passed over, as it does a large k, are run here.
    """
    for case in plan.cases:
        if not tuning.has_run(case.learner):
            continue
        for work in case.deciding:
            group = work.group
            folder = plan.shards / group.folder
            if isinstance(group, Simulation) and not finished(folder):
                runs = tuning.runs(case.learner, group.cells)
                timing = Timing(start_up=0.0, runs=tuning.seconds(case.learner, group.cells))
                shard = folder / f"{Block(range(work.splits), range(work.repeats))}.parquet"
                write_runs(shard, group, tuning.setup.sample, case.learner, runs, group.cells, timing)


def _run(out: Path, config: dict[str, Any], plan: Plan, where: list[str], environment: dict[str, str]) -> list[str]:
    """Run the workflow, and return its messages, each once."""
    messages: dict[str, None] = {}
    talk = run_inside(out.absolute(), config, where, environment)
    try:
        with chdir(out), _showing_progress(plan):
            for message in talk:
                messages[message] = None
    except AlreadyReported:
        raise TaskOrderError("\n".join(list(messages)[:MAX_FAULTS_SHOWN])) from None
    return list(messages)


@contextmanager
def _showing_progress(plan: Plan) -> Iterator[None]:
    """Show a bar in a terminal, and otherwise a line now and then."""
    with progress(counted=False) as bar:
        task = bar.add_task("Starting", total=1)
        watched = Progress(plan.shards, lambda: plan.runs)

        def show() -> None:
            status = watched.status()
            bar.update(task, completed=status.share, description=str(status))
            if bar.disable:
                say(status)

        with reporting(show, every=SECONDS_BETWEEN_LINES if bar.disable else 1):
            yield
