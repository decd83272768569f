"""`taskorder compare`: the workflow on one data set, inside the result folder."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from taskorder.advice.request import Request
from taskorder.commands.common import is_named, say
from taskorder.commands.workflow import environment_for, from_inside, run_inside
from taskorder.core.errors import TaskOrderError
from taskorder.core.names import canonical
from taskorder.core.plugins import LEARNERS, ORDERERS
from taskorder.core.progress import progress
from taskorder.data import prepared
from taskorder.data.catalog import CATALOG
from taskorder.data.deal import classes_of
from taskorder.experiment.simulate import check_suitable
from taskorder.learners.registry import load as load_learner
from taskorder.orderers import BEST_AND_WORST, RANDOM
from taskorder.orderers.registry import load
from taskorder.pipeline.plan.config import STANDS_ALONE, resolve
from taskorder.pipeline.plan.plan import EVERY_FOLDER, Plan, require_apart
from taskorder.pipeline.runtime.locks import locked
from taskorder.pipeline.runtime.progress import Progress, reporting
from taskorder.report import sentences
from taskorder.report.cases import CaseResults, cases, label
from taskorder.report.retention import sentences as retention
from taskorder.report.tables import Table, number, ranged
from taskorder.report.units import Units
from taskorder.store.ownership import WORK, require_ours
from taskorder.store.results import load_results


def compare(request: Request, source: str, settings: dict[str, Any], out: Path, where: list[str]) -> None:
    """`settings` are keys of the config. Where `orderers` or `learners` is empty, the defaults run.

    `where` has Snakemake's arguments that say where jobs run.
    """
    asked = settings["learners"] or [None]
    request = request.suited_to(asked)
    tasks = request.tasks
    peeking = BEST_AND_WORST if request.problem.retention else ()  # they come with the landscape
    orderers = [RANDOM if name in peeking else name for name in settings["orderers"]]
    named = list(map(load, [RANDOM, *orderers]))
    choices = [request.learners(name, named) for name in asked]
    request.check_options(learners := [learner for among in choices for learner in among])
    for orderer in named:
        check_suitable(tasks, learners[0], orderer, request.scenario(learners[0]), [])
    if (ordered := [each for each in learners if not each.is_line]) and all(e.unfit(request.problem) for e in ordered):
        ordered[0].require(request.problem)
    if not is_named(source):
        require_apart(Path(source).expanduser(), out)
    require_ours(out, [out / name for name in EVERY_FOLDER])  # the workflow checks the rest
    names = [request.best(among).name for among in choices]
    config: dict[str, Any] = {key: settings[key] for key in ("splits", "repeats") if settings[key]}
    config |= {"preset": request.preset, "heads": request.heads, "output": ".", "seed": request.seed}
    config |= {"grid": request.grid, "scale": "auto" if request.scale is None else request.scale}
    config |= {"tuning": {"sample": True}, STANDS_ALONE: True}
    with locked(out, wait=False, name=".compare.lock"):  # the workflow takes its own, but these files come first
        config |= from_inside(LEARNERS, names, out) | from_inside(ORDERERS, orderers, out)
        config["datasets"] = [_dataset(request, source, out)]
        plugins = [*map(LEARNERS.find, names), *map(ORDERERS.find, orderers)]
        said = _run(out, config, where, environment_for(plugins))
        ran = cases(results := load_results(out))

    own = dict(zip(map(canonical, config["learners"]), map(load_learner, names), strict=True))
    for case in (case for case in ran if case.about["tuned"] and case.learner in own):
        request.say_choice(own[case.learner], case.about["cell"], f" for {case.learner}" if len(ran) > 1 else "")
    for place, case in enumerate(sorted(ran, key=lambda case: -(case.verdicts.score or 0))):
        if len(ran) > 1:
            print("\n" * bool(place) + case.learner)
        decision, details, _ = sentences.opening(case)
        print(*decision, "", *details.values(), "", sep="\n", flush=True)
        (_show_retention if request.problem.retention else _show)(case)
    for line in ran[0].fitted_lines:
        score = f"{Units.of(line).name} is {Units.of(line).phrase(line.random.last_performance)}"
        print(f"\n{line.learner} is fitted once on the whole pool, and its {score}.")
    if request.problem.retention and len(ran) > 1:
        print(f"\n{retention.ranking(ran[0].results, ran[0].dataset)}")
    print(f"Report: {out / 'report.html'}", flush=True)
    if notes := [
        *request.listener.notes,
        *request.tested.notes[len(tasks.notes) :],
        *said,
        *results.provenance["notices"],
    ]:
        say("\n" + "\n".join(notes))


def _show(case: CaseResults) -> None:
    if not case.random.note:
        clear, rows = dict.fromkeys(case.verdicts.better, "better") | dict.fromkeys(case.verdicts.worse, "worse"), []
        for row in case.rows("summary").sort_values("average", ascending=False).itertuples():
            verdict = clear.get(row.orderer, "not clear") if row.role == "ranked" else row.role.replace("baseline", "")
            rows.append([row.orderer, ranged(row.average, row.average_low, row.average_high), verdict])
        print(
            Table("", ["orderer", "% less tasks [95% interval]", "against Random"], [rows], left=3).plain(), end="\n\n"
        )


def _show_retention(case: CaseResults) -> None:
    units, rows = Units.of(case), []
    for row in case.rows("summary").sort_values("gain", ascending=False).itertuples():
        gain, forgetting = units.ranged(row.gain, row.gain_low, row.gain_high), units.change(row.forgetting, "")
        rows.append(
            [label(row.orderer, row.role), units.text(row.retained), gain, forgetting, number(row.trainings, ",.0f")]
        )
    print(
        Table("", ["orderer", "retained", "gain [95% interval]", "forgetting", "trainings"], [rows]).plain(), end="\n\n"
    )


def _dataset(request: Request, source: str, out: Path) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": request.dataset}
    if not is_named(source):
        entry["path"] = f"{WORK}/tasks.parquet"
        prepared.save(request.tasks, out / entry["path"])
    elif CATALOG[source].classes_per_task:
        groups = list(classes_of(request.tasks).values()) or [[name] for name in request.tasks.names]
        sizes = list(map(len, groups))
        entry["classes_per_task"] = groups if not request.tasks.dealt else sizes if len(set(sizes)) > 1 else sizes[0]
    if is_named(source) and (request.tasks.first or isinstance(entry.get("classes_per_task"), list)):
        entry["first"] = list(request.tasks.first)
    if is_named(source) and request.tasks._components:
        entry["components"] = request.tasks._components
    if is_named(source) and CATALOG[source].holds:
        entry["encoder"] = next(iter(request.tasks._coding.encoders.values())).source
    if None not in request.ella.values():
        entry["cell"] = {axis: request.grid[axis][0] for axis in ("k", "ridge")} | request.grid["penalties"][0]
    return entry


def _run(out: Path, config: dict[str, Any], where: list[str], environment: dict[str, str]) -> list[str]:
    """The workflow's messages, once each."""
    messages: dict[str, None] = {}
    talk = run_inside(out.absolute(), config, where, environment)
    try:
        with chdir(out), _showing(Plan(resolve(config))):
            messages.update((message, None) for message in talk)
    except TaskOrderError as error:
        raise TaskOrderError(str(error) or "\n".join(list(messages)[:3])) from None
    return list(messages)


@contextmanager
def _showing(plan: Plan) -> Iterator[None]:
    """Progress, as a bar in a terminal, and otherwise as a line now and then."""
    with progress(counted=False) as bar:
        task = bar.add_task("Starting", total=1)
        watched = Progress(plan.shards, lambda: plan.runs)

        def show() -> None:
            status = watched.status()
            bar.update(task, completed=status.share, description=str(status))
            if bar.disable:
                say(str(status))

        with reporting(show, every=10 if bar.disable else 1):
            yield
