"""Tasks of uneven sizes, and tasks that are pinned to the start of every order."""

import json
from itertools import chain, permutations

import numpy as np
import pandas as pd
import pytest

import taskorder as to
from taskorder.core.plugins import ORDERERS
from taskorder.core.seeds import stream
from taskorder.core.tasks import with_first
from taskorder.data.deal import classes_of, deal_anew
from taskorder.data.named.builtin import small
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.simulate import simulate
from taskorder.learners.registry import load
from taskorder.orderers.registry import load as load_orderer
from taskorder.pipeline.plan.datasets import Dataset
from taskorder.pipeline.trainer.rows import Rows
from tests.support import ROOT

TEN = ROOT / "tests/cases/ten_classes.csv"


def ten(classes_per_task, **options):
    return to.read_tasks(TEN, target="label", classes_per_task=classes_per_task, **options)


def digits(sizes=(4, 2, 2, 2)):
    tasks = to.load_dataset("split_digits", classes_per_task=sizes)
    return tasks._holding(task[:120] for task in tasks)


@pytest.mark.parametrize("sizes", [[4, 3, 2, 1], "4, 3,2,1", np.array([4, 3, 2, 1]), ["4", "3", "2", "1"]])
def test_sizes_make_tasks_and_pin_a_larger_first(sizes):
    tasks, labels = ten(sizes), pd.read_csv(TEN).label
    assert (tasks.names, tasks.first) == (["0+1+2+3", "4+5+6", "7+8", "9"], ("0+1+2+3",))
    assert list(map(len, tasks)) == [labels.between(*ends).sum() for ends in ((0, 3), (4, 6), (7, 8), (9, 9))]


@pytest.mark.parametrize(
    ("given", "first", "names", "pinned"),
    [
        ([4, 4, 2], None, ["0+1+2+3", "4+5+6+7", "8+9"], ()),
        ([6, 2, 2], "none", ["0+1+2+3+4+5", "6+7", "8+9"], ()),
        (2, "8+9,0+1", ["0+1", "2+3", "4+5", "6+7", "8+9"], ("8+9", "0+1")),
        ("0+1+2,3+4,5", None, ["0+1+2", "3+4", "5"], ()),
        ("0,2,1", None, ["0", "2", "1"], ()),
        ("3+,5+", None, ["3", "5"], ()),
        ([[4], [3], [2], [1]], None, ["4", "3", "2", "1"], ()),
    ],
)
def test_groups_and_pins(given, first, names, pinned):
    assert ((tasks := ten(given, first=first)).names, tasks.first) == (names, pinned)


def test_refusals():
    with pytest.raises(to.TaskOrderError, match="add up to 9, and there are 10"):
        ten([4, 3, 2])
    with pytest.raises(to.TaskOrderError, match="add up to 12"):
        ten("5,4,3")
    with pytest.raises(to.TaskOrderError, match="Unknown task to come first"):
        ten(2, first="0")
    with pytest.raises(to.TaskOrderError, match="Fewer than 2 tasks"):
        to.advise(ten([6, 4]), protocol="retention", heads="class")
    with pytest.raises(to.TaskOrderError, match="cannot come first"):
        to.advise(ten([4, 2, 2, 2]), target="0+1+2+3")


@pytest.mark.parametrize("groups", ["7+2,3+4", [[1], [2], [3], [4]]])
def test_a_later_table_leaves_the_same_classes_out(groups):
    tasks = ten(groups)
    later = to.read_tasks(TEN, like=tasks)
    assert (later.names, later.classes) == (tasks.names, tasks.classes)
    assert all(np.array_equal(a.X, b.X) and np.array_equal(a.y, b.y) for a, b in zip(tasks, later, strict=True))
    with pytest.raises(to.TaskOrderError, match="not among the earlier"):
        to.read_tasks(pd.DataFrame({"x": [0.5], "label": [11]}), like=tasks)


def test_a_later_table_keeps_the_pin():
    assert to.read_tasks(TEN, like=ten([4, 2, 2, 2])).first == ("0+1+2+3",)


def test_a_trainer_gets_the_rows_of_a_file_with_a_pin():
    entry = {"name": "ten", "path": str(TEN), "target": "label", "classes_per_task": 2, "first": ["8+9"]}
    rows = Rows(Dataset(entry), {"seed": 0, "heads": "class", "scale": "auto"})
    assert rows.parts.problem.first == ("8+9",)
    assert set(rows.table(rows.places("8+9", "train"))["label"].to_pylist()) == {8, 9}


def test_dealing_anew_keeps_the_sizes_and_the_base_task():
    deals = [classes_of(deal_anew(ten([4, 3, 2, 1]), stream(seed))) for seed in range(5)]
    assert {next(iter(groups)) for groups in deals} == {"0+1+2+3"}
    assert {tuple(map(len, groups.values())) for groups in deals} == {(4, 3, 2, 1)}
    assert all(sorted(chain(*groups.values())) == list("0123456789") for groups in deals)
    assert len(set(map(tuple, deals))) > 1


def runs_of(tasks, learner, orderer, scenario, purpose="final", budget=0):
    learner, block = load(learner), (0, purpose, [0], range(2), False, budget)
    return [run for *_, run in simulate(tasks, learner, load_orderer(orderer), scenario, [learner.default], *block)]


@pytest.mark.parametrize("name", [name for name in ORDERERS.descriptions() if name not in ("given", "class_means")])
def test_every_orderer_starts_with_the_pinned_tasks_under_transfer(name):
    tasks = with_first(every := small("squared"), [every.names[3], every.names[1]])
    for run in runs_of(tasks, "ella[k=2,lam=0.01,mu=0.01,ridge=0.5]", name, Scenario(targeted=True)):
        assert run.order[:2].tolist() == [3, 1]
        assert len(set(run.order.tolist())) == 2 + -(-(len(tasks) - 2) // 2)
        assert len(run.curve) == len(run.order) - 2
        assert run.served is None or np.isnan(run.served[[3, 1]]).all()


SEARCHES = [
    "random",
    "max_path",
    "rehearsal",
    "rehearsal[budget=9]",
    "rehearsal[budget=12,classes=true]",
    "class_means",
]


@pytest.mark.parametrize("name", [*SEARCHES, "rehearsal[budget=9,reverse=true,stand_in=linear]"])
def test_and_under_retention(name):
    tasks = digits()
    for run in runs_of(tasks, "linear", name, Scenario(protocol="retention", heads="class")):
        assert (run.names[0], sorted("+".join(run.names).split("+"))) == ("0+1+2+3", list("0123456789"))
    model = to.make_learner("linear", loss="logistic", random_state=0)
    assert to.order_tasks(tasks, name, model, protocol="retention", first="6+7")[0] == "6+7"


@pytest.mark.parametrize(("budget", "count"), [(16, 6), (15, 3)])
def test_the_landscape_has_the_orders_of_the_rest(budget, count):
    runs = runs_of(digits(), "linear", "random", Scenario(protocol="retention"), "landscape", budget)
    orders = {tuple(run.order.tolist()) for run in runs}
    assert len(orders) == count
    assert orders <= {(0, *rest) for rest in permutations([1, 2, 3])}


class Counting:
    """It logs each training with the tasks that came before."""

    log = []  # noqa: RUF012

    def __init__(self):
        self.seen = ()

    def partial_fit(self, X, y, task):
        self.seen += (task,)
        self.log.append(self.seen)

    def predict(self, X, task):
        return np.full(len(X), float(sum(map(ord, "".join(self.seen[-2:]))) % 2))


@pytest.mark.parametrize("budget", [6, 14, 40, 400])
@pytest.mark.parametrize("orderer", ["rehearsal", "rehearsal[classes=true]"])
def test_a_budget_never_trains_another_start(budget, orderer):
    tasks = digits([2] * 5)
    Counting.log.clear()
    advice = to.advise(tasks, Counting, orderer, budget=budget, first=["8+9", "2+3"])
    assert advice.order[:2] == ["8+9", "2+3"]
    assert {seen[:2] for seen in Counting.log} == {("8+9",), ("8+9", "2+3")}
    assert advice.trainings == len(Counting.log) <= budget


@pytest.mark.parametrize(
    ("protocol", "options", "base"),
    [
        ("retention", ["--classes-per-task=4,2,1,1,2", "--heads=class"], "0+1+2+3"),
        ("transfer", ["--first=0+1"], "0+1"),
    ],
)
def test_order_and_compare_keep_the_base_task_first(command, tmp_path, compare_in_process, protocol, options, base):
    data = ["split_digits", *options, f"--protocol={protocol}"]
    command("order", *data, "--learner=linear[pull=10]", "--orderer=max_path", "--out=o")
    order = pd.read_csv(tmp_path / "o/order.csv", dtype=str).task
    assert order[0] == base
    command(
        "compare", *data, "--learners=linear[pull=10]", "--orderers=max_path", "--splits=2", "--repeats=2", "--out=c"
    )
    results = to.load_results(tmp_path / "c")
    if protocol == "transfer":
        assert results.picks.query("task == 'task 1'")["first"].tolist() == [4, 4]
        return
    assert {order[0] for order in chain(results.matrices.order, results.landscape.order)} == {"0+1+2+3"}
    about = json.loads((tmp_path / "c/provenance.json").read_text())["datasets"]["split_digits"]
    assert about["landscape"] == {"orders": 24, "every": True}
    assert "class_order = [0, 1, 2, 3, " in (tmp_path / "c/report.html").read_text()
