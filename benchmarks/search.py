"""The studies of docs/findings/forgetting.md. Each deal's result is kept in results/search/, so a run resumes.
Delete that folder after a change to the code.

python -m benchmarks.search [STUDY ...] [--datasets split_digits] [--deals 20] [--cores 2]
"""

import argparse
import functools
import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import taskorder as to
from taskorder.analysis.intervals import mean_interval
from taskorder.core.fingerprint import digest
from taskorder.core.seeds import stream
from taskorder.core.tasks import pooled
from taskorder.data.splits import split_tasks
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.simulate import simulate
from taskorder.learners.registry import load
from taskorder.orderers.base import Orderer, declare
from taskorder.orderers.registry import load as load_orderer
from taskorder.orderers.search.space import Space
from taskorder.report.files import save_figure
from taskorder.report.style import legend, panels
from taskorder.report.tables import Table, ranged

KEPT = Path("results/search")
TITLES = {"split_digits": "Digits", "split_fashion": "Fashion"}
SEEDS, RANDOM_SEEDS = 2, 40  # so that a gain over the mean order holds little of Random's own luck
BUDGETS = (5, 10, 15, 25, 50, 325)
EWC, REPLAY, TORCH = "network[method=ewc,strength=10]", "network[method=replay]", "examples/torch_learner.py"


def rival(search_of):
    """An orderer that rehearses as `rehearsal` does, with another search."""

    def places(view):
        key, tasks = (int(view.rng.integers(2**62)), "rehearsal"), [view.tasks[task] for task in view.batch]
        space = Space(tasks, tuple(range(len(tasks))), view._problem, key)
        space.run(search := search_of(space), space.trainer(view.learner._engine.restart(key)))
        return np.argsort(search.best)

    return declare(needs="fits", whole_order=True)(lambda view: -view.once(places))


def orderer_of(name, tasks):
    kind, _, budget = name.partition(" at ")
    if kind == "random search":
        return Orderer(name, rival(lambda space: replace(space, adapts=False).search(int(budget), lambda: None)))
    if kind == "another deal":

        def search(space):
            other = split_tasks(tasks, (*space.key, "another deal"), False, space.problem.heads, "retention").train
            return space.search(int(budget), Space(other, space.numbers, space.problem, space.key).screen)

        return Orderer(name, rival(search))
    return load_orderer(name)


@functools.cache
def table_of(dataset):
    return to.load_dataset(dataset)


def tasks_of(dataset, count, deal):
    """For more than five tasks, the rows are cut into parts, and the classes of each part are dealt into five."""
    if count == 5:
        return table_of(dataset)
    rows, rng, tasks = pooled(table_of(dataset).tasks), stream("parts", deal), []
    for number, part in enumerate(np.array_split(rng.permutation(len(rows)), count // 5)):
        for pair in rng.permutation(10).reshape(5, 2):
            own = rows[part[np.isin(rows.y[part], pair)]]
            tasks.append(to.Task(f"{pair[0]}+{pair[1]}, part {number}", own.X, own.y == pair[1]))
    return to.TaskSet(tasks, "logistic")


def retained(case, orderer, deal):
    """One deal's test accuracy in percent, under other seeds than the search had."""
    if not (path := KEPT / f"{digest(case, orderer, deal)}.json").exists():
        dataset, count, name, heads = case
        tasks, learner = tasks_of(dataset, count, deal), load(name)
        block = Scenario(protocol="retention", heads=heads), [learner.default], 0, "final", [deal]
        seeds = range(RANDOM_SEEDS if orderer == "random" else SEEDS)
        with threadpool_limits(1):
            runs = simulate(tasks, learner, orderer_of(orderer, tasks), *block, seeds, last_only=True)
            path.write_text(json.dumps(100 * np.mean([run.curve[-1] for *_, run in runs])))
    return json.loads(path.read_text())


def scores(case, orderer):
    return np.array(list(POOL.map(functools.partial(retained, case, orderer), range(ARGS.deals))))


def gains(case, orderer, against="random"):
    return scores(case, orderer) - scores(case, against)


def text(case, orderer, against="random"):
    return ranged(*mean_interval(gains(case, orderer, against)), "+.1f")


def show(header, rows):
    print(Table("", header, [rows]).markdown(), flush=True)


def budgets():
    lines = {
        "rehearsal": ("rehearsal[budget={}]", "#EE3377", "o"),
        "rehearsal with no stand-ins": ("rehearsal[budget={},stand_in=none]", "#0072B2", "s"),
        "random search": ("random search at {}", "#000000", "^"),
        "max_path": ("max_path", "#999933", ""),
    }
    figure, axes = panels([f"Split {TITLES[dataset]}" for dataset in ARGS.datasets], 2, height=2.6)
    for dataset, ax in zip(ARGS.datasets, axes, strict=True):
        case = dataset, 5, "network", "shared"
        for title, (name, colour, marker) in lines.items():
            mean, low, high = np.array([mean_interval(gains(case, name.format(each))) for each in BUDGETS]).T
            ax.plot(BUDGETS, mean, color=colour, marker=marker, gid=title)
            ax.fill_between(BUDGETS, low, high, color=colour, alpha=0.12, linewidth=0)
        ax.axhline(0, color="#999999", linewidth=0.6)
        ax.set(
            xscale="log", xlabel="trainings (one order takes 5, and all take 325)", ylabel="points over the mean order"
        )
        ax.set_xticks(BUDGETS, list(map(str, BUDGETS)))
        ax.minorticks_off()
        every = gains(case, f"rehearsal[budget={BUDGETS[-1]}]").mean()
        rows = [
            [
                f"{budget}",
                text(case, ours := f"rehearsal[budget={budget}]"),
                f"{gains(case, ours).mean() / every:.0%}",
                *(text(case, name.format(budget), f"random search at {budget}") for name in AGAINST_RANDOM),
            ]
            for budget in BUDGETS[:-1]
        ]
        header = ["Gain", "Share of all", "Over random search", "The same with no stand-ins", "With another deal's"]
        show(
            [f"{TITLES[dataset]}: trainings", *header], [*rows, ["325", text(case, "rehearsal[budget=325]"), *[""] * 4]]
        )
    legend(figure)
    save_figure(figure, KEPT / "few_trainings")


AGAINST_RANDOM = ("rehearsal[budget={}]", "rehearsal[budget={},stand_in=none]", "another deal at {}")


def at_three_orders(cases):
    rows = []
    for title, (count, learner, heads) in cases.items():
        for dataset in ARGS.datasets:
            case, ours = (dataset, count, learner, heads), f"rehearsal[budget={3 * count}]"
            others = [text(case, "max_path"), text(case, f"rehearsal[budget={325 if count == 5 else 1000}]")]
            lead = text(case, ours, f"random search at {3 * count}")
            rows.append(
                [title, TITLES[dataset], f"{scores(case, 'random').mean():.1f}", text(case, ours), lead, *others]
            )
    show(["Case", "Data", "Mean order", "Gain at 3T", "Over random search", "max_path", "Gain at 1,000, or all"], rows)


def learners():
    shared = {"EWC": EWC, "replay": REPLAY, "linear": "linear", "PyTorch example": TORCH}
    others = {"a head for each task": (5, "network", "task"), "one head over all classes, replay": (5, REPLAY, "class")}
    at_three_orders({title: (5, name, "shared") for title, name in shared.items()} | others)


def more_tasks():
    at_three_orders({f"{count} tasks": (count, "network", "shared") for count in (10, 20)})


def classes():
    searches = [f"rehearsal[budget=15,classes=true{reverse}]" for reverse in ("", ",reverse=true")]
    orderers, rows = [*searches, "class_means", "class_means[reverse=true]"], []
    for heads, learner in (("shared", "network"), ("task", "network"), ("class", "network"), ("class", REPLAY)):
        for dataset in ARGS.datasets:
            case = dataset, 5, learner, heads
            title = [heads + ", replay" * (learner == REPLAY), TITLES[dataset], f"{scores(case, 'random').mean():.1f}"]
            rows.append([*title, *(text(case, orderer) for orderer in orderers)])
    show(["Heads", "Data", "Mean class order", "Easiest", "Hardest", "Alike means together", "Apart"], rows)


def cheaper():
    small = "rows=0.05,stand_in=network[hidden=16]"
    orderers = [
        "rehearsal",
        *(f"rehearsal[{each}]" for each in ("stand_in=linear", "budget=15,stand_in=linear", small)),
    ]
    rows = [
        [orderer, *(text((dataset, 5, "network[hidden=128]", "shared"), orderer) for dataset in ARGS.datasets)]
        for orderer in orderers
    ]
    show(["Orderer", *map(TITLES.get, ARGS.datasets)], rows)


if __name__ == "__main__":
    STUDIES = {study.__name__: study for study in (budgets, learners, more_tasks, classes, cheaper)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(STUDIES), help=", ".join(STUDIES))
    parser.add_argument("--datasets", nargs="+", default=list(TITLES))
    parser.add_argument("--deals", type=int, default=20)
    parser.add_argument("--cores", type=int)
    ARGS = parser.parse_args()
    KEPT.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(ARGS.cores) as POOL:
        for name in ARGS.studies:
            STUDIES[name]()
