"""Check every data set against all that will run on it, and compile the kernels once, before the fan-out."""

import sys
from pathlib import Path
from typing import Any

from taskorder.data import prepared
from taskorder.data.splits import split_tasks
from taskorder.errors import PREFIX
from taskorder.experiment.check import warm_up
from taskorder.experiment.simulate import check_suitable
from taskorder.experiment.stage import Stage
from taskorder.files import write_text
from taskorder.learners.check import check_copies
from taskorder.pipeline.jobs import on_dataset, require_unchanged
from taskorder.pipeline.plan import Plan
from taskorder.tasks import TaskSet


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    plan, wanted = Plan(**job), {}
    require_unchanged(plan.checked == output)
    for benchmark, file in zip(plan.benchmarks, inputs, strict=True):
        tasks = prepared.load(file)
        with on_dataset(benchmark.dataset.name):
            for case in benchmark.cases:
                cells = [cell for group in case.grid for cell in group] if case.given is None else [case.given]
                for name in case.finals:
                    check_suitable(tasks, case.learner, plan.cast.orderers[name].orderer, case.scenario, cells)
                if case.learner.has_kernels:
                    wanted[type(case.learner), tasks.loss] = case.learner
                elif not case.learner.unfit(tasks.loss):
                    rows = split_tasks(tasks, (0,), case.scenario.scale).train
                    if warning := check_copies(case.learner, cells[0], TaskSet(rows, tasks.loss)):
                        print(PREFIX + warning, file=sys.stderr)
            Stage(split_tasks(tasks, (0,), scale=False), benchmark.cases[0].scenario)  # some task must be scorable
    for (_, loss), learner in wanted.items():
        warm_up(learner, loss)
    write_text(output, "")
