"""The steps that rules run. Each imports what it needs, so that a simulation loads no plotting library."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from taskorder.errors import TaskOrderError
from taskorder.files import Damaged, write_text

if TYPE_CHECKING:
    from taskorder.pipeline.plan import Plan


def download(output: Path, entry: dict[str, Any]) -> None:
    from taskorder.data.download import fetch
    from taskorder.pipeline.datasets import Dataset

    fetch(Dataset(entry).urls, Dataset(entry).sha256, output)


def prepare(output: Path, entry: dict[str, Any]) -> None:
    import taskorder
    from taskorder.data import prepared
    from taskorder.data.catalog import CATALOG
    from taskorder.pipeline.datasets import Dataset

    dataset = Dataset(entry)
    _unchanged(dataset.prepared.name == output.name)
    if dataset.name in CATALOG:
        tasks = taskorder.load_dataset(dataset.name)
    else:
        tasks = taskorder.read_tasks(dataset.raw or "", **dataset.options)
        print(*(f"{dataset.name}: {note}" for note in tasks.notes), sep="\n", file=sys.stderr)
    prepared.save(tasks, output)


def compile_kernels(output: Path, job: dict[str, str]) -> None:
    """A learner's, once before the fan-out, so that no two jobs compile the same kernel."""
    from taskorder.experiment.check import warm_up
    from taskorder.learners.registry import load
    from taskorder.plugins import Plugin

    warm_up(load(Plugin("learner", **job)))
    write_text(output, "")


def run(output: Path, job: dict[str, Any]) -> None:
    """One block of any kind of series."""
    {"reference": references, "lesson": train}.get(job["purpose"], simulate)(output, job)


def simulate(output: Path, job: dict[str, Any]) -> None:
    from taskorder.learners import registry as learners
    from taskorder.orderers import registry as orderers
    from taskorder.pipeline.runs import run_simulation
    from taskorder.pipeline.series import Simulation, simulation_hash
    from taskorder.plugins import Plugin

    series = Simulation.from_job(job)
    plugins = {noun: Plugin(noun, job[noun], source) for noun, source in series.sources.items()}
    learner, orderer = learners.load(plugins["learner"]), orderers.load(plugins["orderer"])
    hashes = {"learner": learners.learner_hash(plugins["learner"], learner), "orderer": plugins["orderer"].hash}
    _unchanged(series.code == hashes | {"simulation": simulation_hash()})
    with _on(series.dataset):
        run_simulation(output, series, learner, orderer)


def references(output: Path, job: dict[str, Any]) -> None:
    from taskorder.pipeline.runs import run_references
    from taskorder.pipeline.series import References, references_hash

    series = References.from_job(job)
    _unchanged(series.code == {"references": references_hash()})
    with _on(series.dataset):
        run_references(output, series)


def choose(output: Path, job: dict[str, Any]) -> None:
    from taskorder.pipeline.reading import preferred_cell, read_all
    from taskorder.pipeline.series import write_choice

    plan = _plan(job)
    cases = [case for case in plan.cases if case.choice and case.choice.name == output.name]
    _unchanged(bool(cases))
    write_choice(output, preferred_cell(cases[0], read_all(plan, cases[0].deciding)))


def gather(stamp: Path, job: dict[str, Any]) -> None:
    from taskorder.pipeline.gather import gather

    plan = _plan(job)
    _unchanged(stamp.read_text() == plan.key("gather"))
    gather(plan)


def figures(stamp: Path, job: dict[str, Any]) -> None:
    from taskorder.report.benchmark import write_report

    plan = _plan(job)
    _unchanged(stamp.read_text() == plan.key("figures"))
    write_report(plan.output, plan.figures)


def train(output: Path, job: dict[str, Any]) -> None:
    import pyarrow as pa

    from taskorder.pipeline.blocks import Block
    from taskorder.pipeline.series import Lesson, lesson_hash
    from taskorder.store.shards import write_shard
    from taskorder.studies.curricula.train import Course

    lesson = Lesson.from_job(job)
    rows: list[dict[str, Any]] = []
    _unchanged(lesson.code == {"curriculum": lesson_hash()})
    with _on(lesson.dataset):
        course = Course(lesson.prepared, lesson.training, lesson.seed)
    for seed in Block.parse(output.stem).splits:
        if lesson.curriculum:
            rows += course.curriculum(seed, **lesson.curriculum)
        if lesson.intrinsic:
            rows += course.intrinsic(seed, **lesson.intrinsic)
    write_shard(output, pa.Table.from_pylist(rows), lesson.identity, metric=course.metric)


def curriculum(stamp: Path, job: dict[str, Any]) -> None:
    from taskorder.store.shards import read_shards
    from taskorder.studies.curricula.gather import gather

    plan = _plan(job)
    _unchanged(stamp.read_text() == plan.key("curriculum"))
    lessons = (read_shards(plan.shard_files([work]), work.series.identity) for work in plan.lessons)
    gather(plan.output / "curriculum", plan.config, lessons)


def findings(output: Path, folders: list[str]) -> None:
    from taskorder.studies.paper.findings import write_findings

    write_findings(list(map(Path, folders)), output)


STEPS: dict[str, Callable[[Path, Any], None]] = {
    "download": download,
    "prepare": prepare,
    "compile": compile_kernels,
    "run": run,
    "choose": choose,
    "gather": gather,
    "figures": figures,
    "curriculum": curriculum,
    "findings": findings,
}


def main(step: str, output: str, job: str) -> None:
    try:
        STEPS[step](Path(output), json.loads(job))
    except Damaged as error:  # only the workflow's own files get here, and it can make them again
        for path in error.paths:
            path.unlink(missing_ok=True)
        sys.exit(f"taskorder: {error} It has been removed. Run again to make it anew.")
    except (TaskOrderError, OSError) as error:
        sys.exit(f"taskorder: {error}")
    except MemoryError:
        sys.exit(f"taskorder: Out of memory while making {output}. Give jobs more, or lower k.")


@contextmanager
def _on(dataset: str) -> Iterator[None]:
    try:
        yield
    except Damaged:
        raise
    except TaskOrderError as error:
        raise TaskOrderError(f"Data set '{dataset}': {error}") from error


def _plan(job: dict[str, Any]) -> "Plan":
    from taskorder.pipeline.plan import Plan

    return Plan(**job)


def _unchanged(holds: bool) -> None:
    if not holds:
        from taskorder.pipeline.plan import CHANGED

        raise TaskOrderError(CHANGED)
