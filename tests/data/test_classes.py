"""Any number of classes: reading them, dealing them, heads, and the fits and models that take them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import taskorder as to
from taskorder.core.plugins import ORDERERS
from taskorder.core.problem import Problem
from taskorder.data import prepared
from taskorder.data.heads import doubt_about_head, pose
from taskorder.data.splits import split_tasks
from taskorder.experiment.references import Lines
from taskorder.learners.builtin.linear.model import Linear
from taskorder.learners.check import check_copies
from taskorder.learners.registry import from_class, load
from taskorder.numerics.fits import weights_of
from taskorder.orderers.registry import load as load_orderer
from tests.support import classified, real, runs

ANIMALS = ["cat", "Dog", "ant", "eel", "bee", "fox"]


def table(labels=ANIMALS, each=6):
    """`x` tells the label's place in the list."""
    places = np.arange(each * len(labels)) % len(labels)
    return pd.DataFrame({"x": places + 0.5, "kind": np.array(labels)[places], "pair": places // 2})


def named(tasks, labels=ANIMALS):
    """For each task, the classes' names as they are numbered, after a check against the rows."""
    for task in tasks:
        assert [tasks.classes[int(y)] for y in task.y] == [str(labels[int(x)]) for x in task.X[:, 0]]
    return [[tasks.classes[int(y)] for y in np.unique(task.y)] for task in tasks]


def test_words_are_classes_and_tasks_may_differ_in_them():
    tasks = to.read_tasks(table(), "pair", "kind")
    assert named(tasks) == [["cat", "Dog"], ["ant", "eel"], ["bee", "fox"]]


def test_classes_sort_whatever_their_case_width_or_digits():
    tasks = to.read_tasks(table(["dog", "\uff43at", "Ant 10", "ant 9"]), target="kind", classes_per_task=2)
    assert tasks.names == ["ant 9+Ant 10", "\uff43at+dog"]
    assert to.read_tasks(table([10.0, 9, 1, 2]), target="kind", classes_per_task=2).names == ["1+2", "9+10"]


def test_numbers_are_classes_where_each_task_has_its_own_or_where_the_user_says_so():
    digits = [7, 10, 2, 3, 40, 5]
    assert named(to.read_tasks(table(digits), "pair", "kind"), digits) == [["7", "10"], ["2", "3"], ["5", "40"]]
    shared = table(digits).assign(pair=np.arange(36) // 18)
    assert to.read_tasks(shared, "pair", "kind").loss == "squared"
    assert to.read_tasks(table(digits), "pair", "kind", loss="squared").loss == "squared"
    for option in ({"loss": "logistic"}, {"categorical": ["kind"]}):
        assert to.read_tasks(shared, "pair", "kind", **option).classes == ("2", "3", "5", "7", "10", "40")


@pytest.mark.parametrize(
    ("given", "names"),
    [
        (2, ["ant+bee", "cat+Dog", "eel+fox"]),
        ("3", ["ant+bee+cat", "Dog+eel+fox"]),
        ("fox+ant, cat + bee+eel", ["fox+ant", "cat+bee+eel"]),
        ([["fox", "ant"], "cat+bee+eel"], ["fox+ant", "cat+bee+eel"]),
    ],
)
def test_classes_are_dealt_in_sorted_order_or_as_listed(tmp_path, given, names):
    table().drop(columns="pair").to_csv(tmp_path / "table.csv", index=False)
    tasks = to.read_tasks(tmp_path / "table.csv", target="kind", classes_per_task=given)
    prepared.save(tasks, tmp_path / "kept.parquet")
    for each in (tasks, prepared.load(tmp_path / "kept.parquet")):
        assert each.names == ["+".join(classes) for classes in named(each)] == names
        assert each.dealt == (given in (2, "3"))


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (table(), {"classes_per_task": 4}, "6 classes do not divide evenly.* to 2 or 3, or list"),
        (table(), {"classes_per_task": 6}, "two or more tasks of 6"),
        (table(), {"classes_per_task": 0}, "tasks of 0"),
        (table(), {"classes_per_task": 2.5}, "must be a whole number"),
        (table(), {"classes_per_task": "cat+ant,cow"}, "Unknown class 'cow'. Valid: ant, bee"),
        (table(), {"classes_per_task": "cat+ant,cat"}, "'cat' is listed 2 times"),
        (table(), {"classes_per_task": "cat+ant"}, "two or more groups"),
        (table()[:21], {"classes_per_task": 2}, "the class 'eel' has 3 of the rows, and each of the 6 classes needs 4"),
        (table(), {"classes_per_task": 2, "task": "pair"}, "Give no task column"),
        (table(), {}, "no task column, group the classes"),
        (table(), {"task": "pair", "loss": "squared"}, "A regression needs numbers"),
    ],
)
def test_bad_classes_get_a_short_message(frame, options, message):
    with pytest.raises(to.TaskOrderError, match=message):
        to.read_tasks(frame, target="kind", **options)


def test_each_split_deals_anew_and_keeps_every_row_with_its_class():
    tasks = to.read_tasks(table().drop(columns="pair"), target="kind", classes_per_task=2)
    splits = [split_tasks(tasks, (seed,), scale=False) for seed in range(6)]
    assert len({frozenset(task.name for task in split.train) for split in splits}) == 6
    for split in splits:
        for task in (*split.train, *split.test):
            assert [task.name.split("+")[int(y)] for y in task.y] == [ANIMALS[int(x)] for x in task.X[:, 0]]
            assert np.bincount(task.y.astype(int)).tolist() == [3, 3]


@pytest.mark.parametrize(
    ("labels", "heads", "expected", "classes", "apart"),
    [
        ([[0, 1], [2, 3, 4]], "shared", [[0, 1], [0, 1, 2]], 3, False),
        ([[0, 1], [2, 3, 4]], "task", [[0, 1], [0, 1, 2]], 3, True),
        ([[0, 1], [2, 3, 4]], "class", [[0, 1], [2, 3, 4]], 5, False),
        ([[3, 5], [5, 7], [7, 9]], "shared", [[0, 1]] * 3, 2, False),
        ([[0, 1, 2], [2, 3], [4, 5]], "shared", [[0, 1, 2], [0, 1], [0, 1]], 3, False),
        ([[0, 1], [1, 2], [0, 2]], "shared", [[0, 1], [1, 2], [0, 2]], 3, False),
        ([[0, 1, 2], [0, 2]], "shared", [[0, 1, 2], [0, 2]], 3, False),
        ([[0, 1, 2], [0, 2]], "task", [[0, 1, 2], [0, 2]], 3, False),
        ([[0, 1], [1]], "shared", [[0, 1], [1]], 2, False),
        ([[1, 2], [2]], "class", [[0, 1], [1]], 2, False),
    ],
)
def test_the_labels_under_each_kind_of_heads(labels, heads, expected, classes, apart):
    tasks = to.TaskSet([to.Task(str(i), np.ones((len(y), 1)), y) for i, y in enumerate(labels)], "logistic")
    posed, problem = pose(tasks, heads, "retention")
    assert ([task.y.tolist() for task in posed], problem.classes, bool(problem.own)) == (expected, classes, apart)


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ([[0, 1], [2, 3]], ""),
        ([[0, 1, 2], [0, 1, 2]], ""),
        ([[0, 1, 2], [0, 2]], "each of the 3 keeps one label"),
        ([[0, 1, 2], [2, 3], [4, 5]], "The class '2' has different places"),
    ],
)
def test_a_shared_head_over_some_common_classes_is_explained(labels, words):
    tasks = to.TaskSet([to.Task(str(i), np.ones((len(y), 1)), y) for i, y in enumerate(labels)], "logistic")
    assert words in doubt_about_head(tasks, "shared") and bool(doubt_about_head(tasks, "shared")) == bool(words)


def test_one_class_to_a_task_needs_one_head_over_all():
    tasks = to.load_dataset("split_digits", classes_per_task=1)
    assert pose(tasks, "class", "retention")[1].classes == len(tasks) == 10
    with pytest.raises(to.TaskOrderError, match="Set heads to class"):
        pose(tasks, "shared", "retention")


def test_a_class_with_a_plus_in_its_name_can_be_listed():
    names = ["C", "C++", "Go", "Rust"]
    tasks = to.read_tasks(table(names), target="kind", classes_per_task="C++ + Go,Rust+C")
    assert named(tasks, names) == [["C++", "Go"], ["Rust", "C"]]


@pytest.mark.parametrize("heads", ["shared", "task", "class"])
@pytest.mark.parametrize("subclassed", [False, True])
def test_a_model_in_a_users_hands_retains_what_the_benchmark_says(heads, subclassed):
    class Own(Linear):
        def predict(self, X, task):
            return super().predict(X, task)

    tasks, learner = classified(own=True), from_class("own", Own, {"pull": 0.1}) if subclassed else load("linear")
    (run,) = runs(tasks, "random", repeats=1, learner=learner, protocol="retention", heads=heads)
    split, model = (
        split_tasks(tasks, (0, "final", 0), False, "class"),
        to.make_learner("linear", loss="logistic", heads=heads),
    )
    for task in (split.train[t] for t in run.order):
        model.partial_fit(task.X, task.y, task=task.name)
    assert [model.score(split.test[t].X, split.test[t].y, task=f"t{t}") for t in run.order] == list(run.matrix[-1])
    posed, problem = pose(tasks, heads, "retention")
    assert not subclassed or check_copies(learner, learner.default, posed, problem) == ""


@pytest.mark.parametrize("y", [[0, 1, np.nan], [0.1, 0.2, 0.3], ["a", "b", "a"]])
def test_what_is_no_label_is_refused(y):
    model = to.make_learner("network", loss="logistic").partial_fit(np.eye(3), [0, 1, 1])
    with pytest.raises(to.TaskOrderError, match="all whole numbers or all words"):
        model.partial_fit(np.eye(3), y)


def test_a_network_that_diverged_is_as_it_was():
    (task,), model = classified(tasks=1), to.make_learner("network", loss="logistic", random_state=0)
    before = model.partial_fit(task.X, task.y, task="a").predict_proba(task.X, task="a")
    with pytest.raises(to.TaskOrderError, match="diverged"):
        model.partial_fit(task.X * 1e6, task.y + 3, task="b")
    np.testing.assert_array_equal(model.predict_proba(task.X, task="a"), before)
    assert model.partial_fit(task.X, task.y, task="b").score(task.X, task.y, task="b") > 0.8


def test_the_fit_of_many_classes_is_scikit_learns():
    task = classified(classes=4)[0]
    theirs = LogisticRegression(C=1 / 0.7, tol=1e-10, max_iter=1000).fit(task.X, task.y)
    ours = weights_of(task, Problem("logistic", 4, 4), ridge=0.7)
    np.testing.assert_allclose(ours[:, :-1], theirs.coef_, atol=1e-4)
    np.testing.assert_allclose(ours[:, -1] - ours[:, -1].mean(), theirs.intercept_, atol=1e-3)


def test_under_transfer_many_classes_are_scored_by_accuracy():
    tasks, cell = classified(tasks=6), {"line": "single_task", "ridge": 1.0}
    (run,) = runs(tasks, "random", cell, repeats=1, learner=Lines())
    split = split_tasks(tasks, (0, "final", 0), scale=False)
    held_out = [(split.train[t], split.test[t]) for t in range(6) if t not in run.order]
    expected = [LogisticRegression(tol=1e-8).fit(a.X, a.y).score(b.X, b.y) for a, b in held_out]
    assert run.curve[-1] == pytest.approx(np.mean(expected))


@pytest.mark.parametrize(
    "name", [*sorted(set(ORDERERS.built_in) - {"given", "class_means"}), "curriculum[scorer=teacher]"]
)
@pytest.mark.parametrize("protocol", ["transfer", "retention"])
def test_every_orderer_that_needs_no_basis_takes_many_classes(name, protocol):
    learner = load("linear")
    if not load_orderer(name).unfit(learner.offers):
        (run,) = runs(classified(), name, repeats=1, learner=learner, protocol=protocol)
        assert len(set(run.order)) == len(run.curve) == (4 if protocol == "retention" else 2)
        assert run.curve[-1] > 0.6


@pytest.mark.parametrize("name", ["ella", "random_effects"])
def test_a_learner_of_two_classes_says_so_and_names_one_that_takes_more(name):
    model, tasks = to.make_learner(name, loss="logistic"), classified(classes=2, own=True)
    with pytest.raises(to.TaskOrderError, match=r"takes two classes, and they have 8. 'network' and 'linear' take any"):
        to.order_tasks(tasks, "random", model, heads="class")
    assert sorted(to.order_tasks(tasks, "random", model)) == tasks.names
    with pytest.raises(to.TaskOrderError, match=r"needs two classes.*use 'network'"):
        model.fit(classified()[0].X, classified()[0].y)


@pytest.mark.parametrize("name", ["network[method=replay]", "network[method=ewc]", "linear"])
def test_a_model_meets_its_labels_one_task_after_another(name):
    model, words = to.make_learner(name, loss="logistic", random_state=0, heads="task"), np.array(list("zmakbc"))
    tasks = classified(tasks=3, classes=2, own=True, seed=3)
    for task in tasks:
        model.partial_fit(task.X, words[task.y.astype(int)], task=task.name)
    assert list(model.classes_) == sorted(words)
    for task in tasks:
        assert model.score(task.X, words[task.y.astype(int)], task=task.name) > 0.85
        likeliest = model.classes_[model.predict_proba(task.X, task=task.name).argmax(axis=1)]
        assert list(likeliest) == list(model.predict(task.X, task=task.name))
    with pytest.raises(to.TaskOrderError, match="Unknown task 'new'"):
        model.predict(tasks[0].X, task="new")


def test_split_fashion_has_a_thousand_images_of_each_garment():
    tasks = real("split_fashion")
    assert (tasks.names[0], len(tasks.features), list(map(len, tasks))) == ("T-shirt+trouser", 196, [2000] * 5)
    trousers, sneakers = (tasks[t].X[tasks[t].y == y].mean(axis=0).reshape(14, 14) for t, y in ((0, 1), (3, 7)))
    assert trousers[1, 5:9].mean() > 0.3 > 0.05 > sneakers[1].max()  # one is tall
    assert sneakers[8, 1:3].mean() > 0.2 > 0.05 > trousers[8, 1:3].mean()  # and the other wide
