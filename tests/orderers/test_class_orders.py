"""Orderers that move classes between tasks."""

import json
from dataclasses import replace
from itertools import permutations
from typing import ClassVar

import numpy as np
import pytest

import taskorder as to
from taskorder.core.seeds import stream
from taskorder.data.deal import deal
from taskorder.data.splits import Parts, split_tasks
from taskorder.experiment import retention
from taskorder.experiment.prepared_split import PreparedSplit
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.simulate import simulate
from taskorder.learners.registry import load
from taskorder.orderers.registry import load as load_orderer
from tests.support import toy

NAMES = list("abcdef")
CENTRES = np.array([[3, 0], [0, 3], [-3, -3], [3, 0.8], [0.8, 3], [-3, -2]])
"""a is like d, b like e, and c like f."""


pytestmark = pytest.mark.usefixtures("short_screen")


def table(seed=0):
    """The last feature tells a row's class, but is too small for a model to use."""
    y = np.tile(np.arange(6), 24)
    X = np.column_stack([CENTRES[y] + 0.5 * np.random.default_rng(seed).normal(size=(len(y), 2)), y / 1000])
    return to.TaskSet([to.Task("all", X, y)], "logistic", classes=NAMES)


def classes_of(X):
    return [NAMES[own] for own in np.rint(1000 * X[:, -1]).astype(int)]


class Nearest:
    """It keeps the latest mean of each label, and notes which class it was given under which label."""

    given: ClassVar = []
    random_state = 0  # order_tasks seeds its search with it

    def __init__(self, classes=(0, 1)):
        self.means = np.full((len(classes), 3), 99.0)

    def partial_fit(self, X, y, task):
        self.given.append((task, set(zip(classes_of(X), y.tolist(), strict=True))))
        for label in np.unique(y):
            self.means[label] = X[y == label].mean(axis=0)

    def predict_proba(self, X, task):
        odds = np.exp(-np.linalg.norm(X[:, None] - self.means, axis=2))
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, X, task):
        return self.predict_proba(X, task).argmax(axis=1)


@pytest.mark.parametrize("heads", ["shared", "task", "class"])
@pytest.mark.parametrize("budget", [None, 9])
def test_a_learner_gets_each_class_under_its_right_label(heads, budget):
    Nearest.given.clear()
    tasks, options = deal(table(), 2), {"protocol": "retention", "heads": heads, "scale": False}
    advice = to.advise(tasks, Nearest, "rehearsal[classes=true]", budget=budget, **options)
    assert sorted("+".join(advice.order).split("+")) == NAMES
    assert len(Nearest.given) == advice.trainings <= (budget or 33)
    for name, pairs in Nearest.given:
        own = name.split("+")
        assert pairs == {(each, (own if heads == "shared" else NAMES).index(each)) for each in own}
    last, rows = advice.order[-1], table(seed=1)[0]
    X = rows.X[np.isin(classes_of(rows.X), last.split("+"))]
    assert np.mean(np.array(tasks.classes)[advice.model.predict(X, task=last)] == classes_of(X)) > 0.6


@pytest.mark.parametrize("learner", ["linear", "ella[k=2,ridge=1,mu=0.01,lam=0.01]"])
def test_the_model_of_a_built_in_learner_gives_the_classes_by_the_numbers_that_it_was_given(learner):
    tasks = deal(table(), 2)
    advice = to.advise(tasks, learner, "class_means[reverse=true]", protocol="retention", scale=False)
    rows, last = table(seed=1)[0], advice.order[-1]
    own = np.isin(classes_of(rows.X), last.split("+"))
    assert advice.model.score(rows.X[own], rows.y[own], task=last) > 0.9


def retained(names, tasks):
    model, rows = Nearest(), tasks[0]
    labelled = [(rows.X[np.isin(classes_of(rows.X), name.split("+"))], name.split("+")) for name in names]
    labelled = [(X, np.array([own.index(each) for each in classes_of(X)])) for X, own in labelled]
    model.partial_fit(*labelled[-1], task="")
    return np.mean([np.mean(model.predict(X, "") == y) for X, y in labelled])


def test_the_easiest_and_the_hardest_class_order_lie_far_beyond_the_orders_of_the_sorted_groups():
    tasks, both = deal(table(), 2), ("rehearsal[classes=true]", "rehearsal[classes=true,reverse=true]")
    easiest, hardest = (
        retained(to.order_tasks(tasks, name, Nearest(), protocol="retention"), table()) for name in both
    )
    usual = [retained(order, table()) for order in permutations(tasks.names)]
    assert easiest > max(usual) + 0.1 and hardest < min(usual) - 0.05


def test_class_means_puts_alike_classes_together_or_apart():
    together, apart = (
        {frozenset(name.split("+")) for name in to.order_tasks(deal(table(), 2), name, Nearest(), protocol="retention")}
        for name in ("class_means", "class_means[reverse=true]")
    )
    assert together == set(map(frozenset, ["ad", "be", "cf"]))
    assert len(apart) == 3 and not apart & together


def test_uneven_groups_keep_their_sizes_and_every_row_stays_in_its_part():
    parts = Parts.of(deal(table(), "a+b+c+d,e+f"), 0, "class")
    orders = list((groups := parts.regrouping()).random_orders(stream(0)))
    assert len(set(orders)) == len(orders) == 2 * 15
    for part in ("train", "validation", "test"):
        found = np.concatenate([groups.task(task, part).X[:, 0] for task in orders[3]])
        assert sorted(found) == sorted(np.concatenate([task.X[:, 0] for task in getattr(parts, part)]))


def test_classes_that_could_make_a_task_with_no_rows_are_refused_before_any_training():
    rows = table()[0]
    tasks = deal(table()._holding([rows[np.flatnonzero(~np.isin(rows.y, [0, 2]) | (np.arange(144) < 12))]]), 2)
    Nearest.given.clear()
    with pytest.raises(to.TaskOrderError, match="classes a, c have no"):
        to.advise(tasks, Nearest, "rehearsal[classes=true]", budget=30)
    assert Nearest.given == []
    assert len(to.advise(tasks, Nearest, "rehearsal[classes=true]", protocol="retention", scale=False).order) == 3


def test_test_rows_change_no_class_order():
    split, other = (split_tasks(deal(table(seed), 2), (0,), False, "shared", "retention") for seed in (0, 1))
    learner, orderer = load("linear"), load_orderer("rehearsal[classes=true,budget=9]")
    first, second = (
        retention.with_classes_moved(prepared, learner, orderer, learner.default, (0,), stream(0))[0]
        for prepared in (
            PreparedSplit(rows, Scenario(protocol="retention")) for rows in (split, replace(split, test=other.test))
        )
    )
    assert [task.name for task in first.train] == [task.name for task in second.train]
    assert not np.allclose(first.rows.test[0].X, second.rows.test[0].X)


def test_a_run_of_the_benchmark_is_that_of_the_groups_that_it_names():
    learner, block = load("linear"), (Scenario(protocol="retention"), [load("linear").default], 0, "final", [0], [0])
    ((*_, run),) = simulate(
        tasks := deal(table(), "a+b,c+d,e+f"), learner, load_orderer("rehearsal[classes=true,budget=9]"), *block
    )
    split, model = split_tasks(tasks, (0, "final", 0), False, "class"), to.make_learner("linear", loss="logistic")

    def rows(part, name):
        X = np.concatenate([task.X for task in part])
        X = X[np.isin(classes_of(X), name.split("+"))]
        return X, [name.split("+").index(each) for each in classes_of(X)]

    for name in run.names:
        model.partial_fit(*rows(split.train, name), task=name)
    assert run.matrix[-1] == pytest.approx([model.score(*rows(split.test, name), task=name) for name in run.names])
    assert (6 < run.trainings <= 9, run.other_rows > 0.5) == (True, True)


@pytest.mark.parametrize(
    ("tasks", "protocol", "message"),
    [(toy(), "retention", "classes_per_task"), (deal(table(), 2), "transfer", "retention protocol")],
)
def test_where_classes_cannot_move(tasks, protocol, message):
    for call in (
        lambda: to.order_tasks(tasks, "rehearsal[classes=true]", to.ELLA(loss=tasks.loss), protocol=protocol),
        lambda: to.advise(tasks, "linear", "class_means", protocol=protocol),
    ):
        with pytest.raises(to.TaskOrderError, match=message):
            call()


def test_order_and_compare_say_which_groups_they_ask_about(command, compare_in_process, tmp_path):
    rows = table()[0]
    lines = [f"{x},{z},{NAMES[int(label)]}" for (x, z, _), label in zip(rows.X, rows.y, strict=True)]
    (tmp_path / "t.csv").write_text("\n".join(["x,z,label", *lines]))
    options = ["t.csv", "--target=label", "--protocol=retention", "--classes-per-task=2"]
    for more in ([], ["--budget=9"]):
        said = command("order", *options, "--learner=linear", *more)[1]
        assert "sorted order (a+b, c+d, ...)" in said and "groups in general" not in said
    assert "sorted order" not in command("order", *options, "--learner=linear", "--orderer=class_means")[1]
    more = ["--learners=linear", "--orderers=class_means", "--splits=2", "--repeats=1", "--out=out"]
    assert "groups in general" in command("compare", *options, *more)[0]
    assert "sorted order" not in json.dumps(to.load_results(tmp_path / "out").provenance)
