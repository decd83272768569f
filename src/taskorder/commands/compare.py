"""`taskorder compare`: the workflow on one data set, inside the result folder."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from taskorder.advice.request import Request
from taskorder.commands.common import is_named, progress, say
from taskorder.commands.workflow import snakemake
from taskorder.data import prepared
from taskorder.data.catalog import CATALOG
from taskorder.data.download import RAW
from taskorder.errors import PREFIX, TaskOrderError
from taskorder.experiment.simulate import check_suitable
from taskorder.files import whole, write_text
from taskorder.fingerprint import digest, is_installed
from taskorder.learners.registry import load as load_learner
from taskorder.names import canonical, parse
from taskorder.orderers import BASELINE, YARDSTICKS
from taskorder.orderers.registry import load
from taskorder.pipeline.config import STANDS_ALONE
from taskorder.pipeline.locks import locked
from taskorder.pipeline.plan import EVERY_FOLDER, require_apart
from taskorder.plugins import LEARNERS, ORDERERS, Family, Plugin
from taskorder.report import sentences
from taskorder.report.cases import Case, cases, label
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
    yardsticks = YARDSTICKS if request.problem.retention else ()  # they come with the landscape
    orderers = [BASELINE if name in yardsticks else name for name in settings["orderers"]]
    named = list(map(load, [BASELINE, *orderers]))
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
        said = _run(out, [f"--configfile={WORK}/compare.json", f"--cores={cores or 'all'}"], _environment(plugins))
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
        score = f"{Units.of(line).name} is {Units.of(line).phrase(line.baseline.last_performance)}"
        print(f"\n{line.learner} is fitted once on the whole pool, and its {score}.")
    if request.problem.retention and len(ran) > 1:
        print(f"\n{retention.ranking(ran[0].results, ran[0].dataset)}")
    print(f"Report: {out / 'report.html'}", flush=True)
    if notes := [*request.listener.notes, *request.tested.notes[len(tasks.notes) :], *said]:
        say("\n" + "\n".join(notes))


def _show(case: Case) -> None:
    if not case.baseline.note:
        table = Table("orderer", "% less tasks [95% interval]", "against Random", box=None, pad_edge=False)
        clear = dict.fromkeys(case.verdicts.better, "better") | dict.fromkeys(case.verdicts.worse, "worse")
        for row in case.rows("summary").sort_values("average", ascending=False).itertuples():
            verdict = clear.get(row.orderer, "not clear") if row.role == "ranked" else row.role
            table.add_row(*map(Text, (row.orderer, ranged(row.average, row.average_low, row.average_high), verdict)))
        Console().print(table, "")


def _show_retention(case: Case) -> None:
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
    with whole(out / copy) as temporary:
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


def _run(out: Path, arguments: list[str], environment: dict[str, str]) -> list[str]:
    """Snakemake's own talk becomes a progress bar. Our messages are returned, once each."""
    options: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    messages: dict[str, None] = {}
    tenths = 0
    with (
        subprocess.Popen(snakemake(arguments, own_profile=False), cwd=out, env=environment, **options) as process,
        progress() as bar,
    ):
        jobs, talk = bar.add_task("Jobs", total=None), []
        for line in process.stdout or ():
            talk.append(line)
            if done := re.match(r"(\d+) of (\d+) steps", line):
                count, total = map(int, done.groups())
                bar.update(jobs, completed=count, total=total)
                if bar.disable and 10 * count // total > tenths:
                    tenths = 10 * count // total
                    say(f"{count} of {total} jobs done")
            elif line.startswith(PREFIX) and "The report is" not in line:
                messages[line.removeprefix(PREFIX).strip()] = None
    if process.returncode:
        raise TaskOrderError("\n".join(list(messages)[:3]) or f"The workflow failed:\n{''.join(talk[-12:])}")
    return list(messages)
