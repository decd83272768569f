"""The studies of docs/findings/retention.md that no preset holds.

python -m benchmarks.retention [cheaper] [more_tasks]
"""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

import taskorder as to
from taskorder.analysis.intervals import mean_interval
from taskorder.core.seeds import stream
from taskorder.core.tasks import pooled
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.simulate import simulate
from taskorder.learners.registry import load
from taskorder.orderers.registry import load as load_orderer
from taskorder.report.tables import Table, ranged

DATASETS = ("split_digits", "split_fashion")
SPLITS, SEEDS = 20, 2
RANDOM_SEEDS = 20  # so that a gain over Random holds little of Random's own luck


def runs(tasks_of, learner, orderer, seeds=SEEDS):
    """The retained accuracy of each split, in percent, and the most task trainings that an order took."""
    learner, orderer, scenario = load(learner), load_orderer(orderer), Scenario(protocol="retention")
    settings = (learner, orderer, scenario, [learner.default], 0, "final")
    found = [
        [run for *_, run in simulate(tasks_of(split), *settings, [split], range(seeds))] for split in range(SPLITS)
    ]
    return 100 * np.array([[run.curve[-1] for run in own] for own in found]), max(
        r.trainings for own in found for r in own
    )


def gains(tasks_of, learner, orderers):
    """A cell for Random's accuracy, and one for each orderer's gain and cost."""
    random = runs(tasks_of, learner, "random", seeds=RANDOM_SEEDS)[0].mean(axis=1)
    cells = [f"{random.mean():.1f}"]
    for orderer in orderers:
        retained, cost = runs(tasks_of, learner, orderer)
        cells.append(ranged(*mean_interval(retained.mean(axis=1) - random), "+.1f") + (f", {cost:,}" if cost else ""))
    return cells


def show(caption, header, names, columns):
    print(Table(caption, header, [[list(row) for row in zip(names, *columns, strict=True)]]).markdown(), flush=True)


def dealt(dataset):
    tasks = to.load_dataset(dataset)
    return lambda split: tasks


def dealt_often(dataset, times):
    """The rows are cut into parts, and the classes of each part are dealt into five tasks."""
    rows = pooled(to.load_dataset(dataset).tasks)

    def tasks_of(split):
        rng, tasks = stream("parts", split), []
        for number, part in enumerate(np.array_split(rng.permutation(len(rows)), times)):
            for pair in rng.permutation(10).reshape(5, 2):
                own = rows[part[np.isin(rows.y[part], pair)]]
                tasks.append(to.Task(f"{pair[0]}+{pair[1]}, part {number}", own.X, own.y == pair[1]))
        return to.TaskSet(tasks, "logistic")

    return tasks_of


def cheaper():
    small = "stand_in=network[hidden=16]"
    orderers = [
        "max_path",
        "rehearsal",
        *(f"rehearsal[{each}]" for each in ("budget=40", "stand_in=linear", f"rows=0.05,{small}")),
    ]
    columns = [gains(dealt(dataset), "network[hidden=128]", orderers) for dataset in DATASETS]
    show("Gain and cost, for a network of 128 units.", ["Orderer", *DATASETS], ["random", *orderers], columns)


def more_tasks():
    orderers = ["periphery_to_core", "max_path", "max_residual", "rehearsal[budget=200]", "rehearsal"]
    studies = {f"{dataset}, {5 * times} tasks": dealt_often(dataset, times) for times in (2, 4) for dataset in DATASETS}
    columns = [gains(tasks_of, "network", orderers) for tasks_of in studies.values()]
    show("Gain and cost, with fine-tuning and a shared head.", ["Orderer", *studies], ["random", *orderers], columns)


if __name__ == "__main__":
    with threadpool_limits(1):
        for study in (cheaper, more_tasks):
            if study.__name__ in sys.argv[1:] or not sys.argv[1:]:
                study()
