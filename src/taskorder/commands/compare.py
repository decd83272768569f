"""`taskorder compare`: the workflow on one data set, inside the result folder."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from taskorder.advice.request import Request
from taskorder.commands.common import is_named, progress, say
from taskorder.commands.workflow import snakemake
from taskorder.core.errors import PREFIX, TaskOrderError
from taskorder.core.files import atomic_write, write_text
from taskorder.core.fingerprint import digest, is_installed
from taskorder.core.names import canonical, parse
from taskorder.core.plugins import LEARNERS, ORDERERS, Family, Plugin
from taskorder.data import prepared
from taskorder.data.catalog import CATALOG
from taskorder.data.named.download import RAW
from taskorder.experiment.simulate import check_suitable
from taskorder.learners.registry import load as load_learner
from taskorder.orderers import BEST_AND_WORST, RANDOM
from taskorder.orderers.registry import load
from taskorder.pipeline.plan.config import STANDS_ALONE, resolve
from taskorder.pipeline.plan.plan import EVERY_FOLDER, Plan, require_apart
from taskorder.pipeline.runtime.locks import locked
from taskorder.pipeline.runtime.progress import Progress, Status, reporting
from taskorder.report import sentences
from taskorder.report.cases import CaseResults, cases, label
from taskorder.report.retention import sentences as retention
from taskorder.report.tables import number, ranged
from taskorder.report.units import Units
from taskorder.store.ownership import WORK, require_ours
from taskorder.store.results import load_results


def compare(request: Request, source: str, settings: dict[str, Any], out: Path, cores: int | None) -> None:
    """`settings` are keys of the config. Where `orderers` or `learners` is empty, the defaults run."""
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
        config |= _from_inside(LEARNERS, names, out) | _from_inside(ORDERERS, orderers, out)
        config["datasets"] = [_dataset(request, source, out)]
        write_text(out / WORK / "compare.json", json.dumps(config, indent=1))
        plugins = [*map(LEARNERS.find, names), *map(ORDERERS.find, orderers)]
        said = _run(out, config, cores, _environment(plugins))
        ran = cases(load_results(out))

    own = dict(zip(map(canonical, config["learners"]), map(load_learner, names), strict=True))
    for case in (case for case in ran if case.about["tuned"] and case.learner in own):
        request.say_choice(own[case.learner], case.about["cell"], f" for {case.learner}" if len(ran) > 1 else "")
    for place, case in enumerate(sorted(ran, key=lambda case: -(case.verdicts.score or 0))):
        if len(ran) > 1:
            print("\n" * bool(place) + case.learner)
        decision, details = sentences.opening(case)
        print(*decision, "", *details.values(), "", sep="\n", flush=True)
        (_show_retention if request.problem.retention else _show)(case)
    for line in ran[0].fitted_lines:
        score = f"{Units.of(line).name} is {Units.of(line).phrase(line.random.last_performance)}"
        print(f"\n{line.learner} is fitted once on the whole pool, and its {score}.")
    if request.problem.retention and len(ran) > 1:
        print(f"\n{retention.ranking(ran[0].results, ran[0].dataset)}")
    print(f"Report: {out / 'report.html'}", flush=True)
    if notes := [*request.listener.notes, *request.tested.notes[len(tasks.notes) :], *said]:
        say("\n" + "\n".join(notes))


def _show(case: CaseResults) -> None:
    if not case.random.note:
        table = Table("orderer", "% less tasks [95% interval]", "against Random", box=None, pad_edge=False)
        clear = dict.fromkeys(case.verdicts.better, "better") | dict.fromkeys(case.verdicts.worse, "worse")
        for row in case.rows("summary").sort_values("average", ascending=False).itertuples():
            verdict = clear.get(row.orderer, "not clear") if row.role == "ranked" else row.role.replace("baseline", "")
            table.add_row(*map(Text, (row.orderer, ranged(row.average, row.average_low, row.average_high), verdict)))
        Console().print(table, "")


def _show_retention(case: CaseResults) -> None:
    units = Units.of(case)
    table = Table("orderer", "retained", "gain [95% interval]", "forgetting", "trainings", box=None, pad_edge=False)
    for row in case.rows("summary").sort_values("gain", ascending=False).itertuples():
        gain, forgetting = units.ranged(row.gain, row.gain_low, row.gain_high), units.change(row.forgetting, "")
        scores = units.text(row.retained), gain, forgetting, number(row.trainings, ",.0f")
        table.add_row(*map(Text, (label(row.orderer, row.role), *scores)))
    Console().print(table, "")


def _dataset(request: Request, source: str, out: Path) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": request.dataset}
    if not is_named(source):
        entry["path"] = f"{WORK}/tasks.parquet"
        prepared.save(request.tasks, out / entry["path"])
    elif CATALOG[source].classes_per_task:
        tasks = request.tasks
        entry["classes_per_task"] = len(tasks.classes) // len(tasks) if tasks.dealt else tasks.names
    if is_named(source) and request.tasks._components:
        entry["components"] = request.tasks._components
    if None not in request.ella.values():
        entry["cell"] = {axis: request.grid[axis][0] for axis in ("k", "ridge")} | request.grid["penalties"][0]
    return entry


def _from_inside(family: Family, names: list[str], out: Path) -> dict[str, Any]:
    """The workflow runs in the result folder, so files that plug-ins name need paths that hold from there."""
    inside, custom = [], {}
    for name in names:
        (base, parameters), plugin = parse(name), family.find(name)
        if plugin.in_file:
            custom[base] = f"{plugin.file}:{plugin.attribute}"
        inside.append(f"{base}[{','.join(f'{key}={_reachable(value, out)}' for key, value in parameters.items())}]")
    return {f"{family.noun}s": inside, f"custom_{family.noun}s": custom} if names else {}


def _reachable(value: str, out: Path) -> str:
    """A file's full path, or that of a copy where a name could not hold it."""
    if code := re.fullmatch(r"(.+\.py)([:\[].*)", value):  # a learner, as in stand_in=mine.py:Small
        return _reachable(code[1], out) + code[2]
    if not os.path.isfile(value):  # noqa: PTH113 - it never raises, whatever the text
        return value
    if not re.search(r"[][,]", full := str(Path(value).resolve())):
        return full
    copy = Path(WORK, digest(full), Path(value).name)
    with atomic_write(out / copy) as temporary:
        shutil.copyfile(full, temporary)
    return str(copy)


def _environment(plugins: list[Plugin]) -> dict[str, str]:
    """What is found from here must be found from the result folder too."""
    folders = [folder for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]
    modules = [plugin for plugin in plugins if not (plugin.in_file or plugin.is_built_in or is_installed(plugin.file))]
    if any(plugin.file.is_relative_to(Path.cwd()) for plugin in modules):
        folders.append(".")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(str(Path(folder).resolve()) for folder in folders)}
    environment.pop("SNAKEMAKE_PROFILE", None)  # it runs here, whatever cluster the user has
    return environment | {"TASKORDER_DATA": str(Path(os.environ.get("TASKORDER_DATA") or RAW).resolve())}


def _run(out: Path, config: dict[str, Any], cores: int | None, environment: dict[str, str]) -> list[str]:
    """Snakemake's own talk is shown only if it fails for a reason of its own. Our messages are returned, once each."""
    command = snakemake([f"--configfile={WORK}/compare.json", f"--cores={cores or 'all'}"], own_profile=False)
    with chdir(out), _showing(Plan(resolve(config))):
        ended = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    talk = ended.stdout.decode(errors="replace").splitlines()
    ours = (line.removeprefix(PREFIX).strip() for line in talk if line.startswith(PREFIX))
    messages = [line for line in dict.fromkeys(ours) if not line.startswith("The report is")]
    if ended.returncode:
        raise TaskOrderError("\n".join(messages[:3] or ["The workflow failed:", *talk[-12:]]))
    return messages


@contextmanager
def _showing(plan: Plan) -> Iterator[None]:
    """Progress, as a bar in a terminal, and otherwise as a line now and then."""
    with progress(counted=False) as bar:
        task = bar.add_task("Starting", total=1)

        def show(status: Status) -> None:
            bar.update(task, completed=status.share, description=str(status))
            if bar.disable:
                say(str(status))

        with reporting(Progress(plan.shards, lambda: plan.runs), show, every=10 if bar.disable else 1):
            yield
