"""The steps that rules run. Each imports what it needs, so that a simulation loads no plotting library."""

import json
import sys
import time
from collections.abc import Callable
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


def compile_kernels(output: Path, _: None) -> None:
    """Once, before the fan-out, so that no two jobs compile the same kernel."""
    from taskorder.experiment.check import check_orderer

    for orderer in ("diversity", "minimal_loss_pool", "lookahead"):
        check_orderer(orderer)
    write_text(output, "")


def simulate(output: Path, job: dict[str, Any]) -> None:
    from taskorder.data import prepared
    from taskorder.experiment import simulate
    from taskorder.experiment.suitable import check_suitable
    from taskorder.orderers.registry import load
    from taskorder.pipeline.blocks import Block
    from taskorder.pipeline.fingerprint import orderer_hash, simulation_hash
    from taskorder.pipeline.provenance import versions
    from taskorder.pipeline.series import Series
    from taskorder.pipeline.shards import write_shard

    s = Series.from_job(job)
    _unchanged((s.simulation_hash, s.orderer_hash) == (simulation_hash(), orderer_hash(s.orderer, s.source)))
    tasks, orderer, cells = prepared.load(Path(s.prepared)), load(s.orderer, s.source), s.settled_cells()
    start = time.process_time()
    try:
        check_suitable(tasks, orderer, max(cell.k for cell in cells), s.scenario)
        runs = list(simulate.simulate(tasks, orderer, s.scenario, cells, s.seed, s.purpose, *Block.parse(output.stem)))
    except TaskOrderError as error:
        raise TaskOrderError(f"Data set '{s.dataset}': {error}") from error
    about = {"tasks": tasks.names, "loss": tasks.loss, "notes": tasks.notes, "versions": versions()}
    write_shard(output, s, runs, seconds=time.process_time() - start, start_up=start, **about)


def choose(output: Path, job: dict[str, Any]) -> None:
    from taskorder.pipeline.gather import preferred_cell
    from taskorder.pipeline.series import write_choice

    plan = _plan(job)
    names = [name for name, path in plan.choices.items() if path.name == output.name]
    _unchanged(bool(names))
    write_choice(output, preferred_cell(plan, names[0]))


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


def train(output: Path, lesson: dict[str, Any]) -> None:
    from taskorder.pipeline.fingerprint import code_hash
    from taskorder.pipeline.lessons import train

    _unchanged(lesson["code"] == code_hash("pipeline.lessons"))
    train(output, lesson)


def curriculum(stamp: Path, job: dict[str, Any]) -> None:
    from taskorder.pipeline.curriculum_gather import gather
    from taskorder.pipeline.curriculum_plan import CurriculumPlan

    plan = CurriculumPlan(_plan(job))
    _unchanged(stamp.read_text() == plan.key)
    gather(plan)


def findings(output: Path, folders: list[str]) -> None:
    from taskorder.report.findings import write_findings

    write_findings(list(map(Path, folders)), output)


STEPS: dict[str, Callable[[Path, Any], None]] = {
    "download": download,
    "prepare": prepare,
    "compile": compile_kernels,
    "simulate": simulate,
    "choose": choose,
    "gather": gather,
    "figures": figures,
    "train": train,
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


def _plan(job: dict[str, Any]) -> "Plan":
    from taskorder.pipeline.plan import Plan

    return Plan(**job)


def _unchanged(holds: bool) -> None:
    if not holds:
        from taskorder.pipeline.plan import CHANGED

        raise TaskOrderError(CHANGED)
