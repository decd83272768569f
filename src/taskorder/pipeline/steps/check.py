"""Check every data set against all that will run on it, and compile the kernels once, before the fan-out."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from taskorder.data import prepared
from taskorder.data.protocols import as_tested
from taskorder.errors import PREFIX, TaskOrderError
from taskorder.experiment.check import warm_up
from taskorder.experiment.simulate import check_suitable
from taskorder.experiment.stage import Stage
from taskorder.files import write_text
from taskorder.learners.check import check_copies
from taskorder.learners.contract import cannot_learn
from taskorder.pipeline.jobs import on_dataset, require_unchanged
from taskorder.pipeline.plan import Plan


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    plan, wanted, refusals = Plan(**job), {}, {}
    require_unchanged(plan.checked == output)
    for benchmark, file in zip(plan.benchmarks, inputs, strict=True):
        tasks = prepared.load(file)
        tested = as_tested(tasks, plan.config["protocol"])
        with on_dataset(benchmark.dataset.name):
            for case in benchmark.cases:
                cells = case.cells if case.given is None else [case.given]
                for name in case.finals:
                    check_suitable(tasks, case.learner, plan.cast.orderers[name].orderer, case.scenario, cells)
                stage = Stage.of(tested, (0,), case.scenario)  # it refuses tasks that cannot be scored
                stage = stage.for_pool(np.arange(len(tested)))
                if unfit := case.learner.unfit(stage.problem):
                    refusals[case] = f"Data set '{benchmark.dataset.name}': {cannot_learn(case.name, unfit)}"
                elif case.learner.has_kernels:
                    wanted[case.name, tested.loss] = case.learner
                elif case.learner.is_adapted and (
                    warning := check_copies(case.learner, cells[0], stage.train, stage.problem)
                ):
                    print(PREFIX + warning, file=sys.stderr)
    if all(case in refusals or case.learner.is_line for case in plan.cases):
        raise TaskOrderError(refusals[plan.cases[0]])
    for (_, loss), learner in wanted.items():
        warm_up(learner, loss)
    write_text(output, "")
