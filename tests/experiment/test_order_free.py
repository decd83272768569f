"""The lines that have no order, against scikit-learn, and what is said of them."""

import copy
import pickle
from itertools import permutations

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import NearestCentroid

import taskorder as to
from taskorder.advice.handover import handover
from taskorder.advice.request import Request
from taskorder.advice.setup import Setup
from taskorder.analysis.standings import ORDER_FREE
from taskorder.core.problem import HEADS
from taskorder.core.tasks import pooled
from taskorder.data import prepared
from taskorder.data.splits import Parts, split_tasks
from taskorder.experiment import order_free
from taskorder.learners.base.order_free import RandomRidgeEngine
from taskorder.numerics.evaluators import evaluator_of
from taskorder.numerics.ridge import RIDGES
from tests.in_process import InProcess
from tests.support import classified, toy
from tests.workflow import NUMBERS

KEY = (0, "final", 0)
CASES = {
    "own classes": classified(own=True, rows=120),
    "common classes": classified(rows=30),
    "two classes": toy("logistic", tasks=3),
    "regression": toy(tasks=3),
}


def ridge(X, Y):
    """Generalised cross-validation, written out with the hat matrix."""

    def error(alpha):
        hat = Ridge(alpha).fit(X, np.eye(len(X))).predict(X)
        return ((Y - hat @ Y) ** 2).sum() / (len(X) - np.trace(hat)) ** 2

    return Ridge(min(RIDGES * len(X) * X.var(axis=0).mean(), key=error)).fit(X, Y)


def by_scikit_learn(train, test, problem):
    layer, classes = RandomRidgeEngine(problem, KEY).features, problem.loss == "logistic"
    Y = np.eye(problem.classes)[train.y.astype(int)] if classes else train.y
    outputs = {
        "joint_ridge": ridge(train.X, Y).predict(test.X),
        "random_ridge": ridge(layer(train.X), Y).predict(layer(test.X)),
    }
    if not classes:
        return outputs, {name: -np.sqrt(np.mean((own - test.y) ** 2)) for name, own in outputs.items()}
    means = NearestCentroid().fit(train.X, train.y)
    picks = {name: own.argmax(axis=1) for name, own in outputs.items()}
    picks["nearest_mean"] = means.classes_[cosine_similarity(test.X, means.centroids_).argmax(axis=1)]
    return outputs, {name: np.mean(own == test.y) for name, own in picks.items()}


def scores(split, order):
    train, test = ([own[task] for task in order] for own in (split.train, split.test))
    found = order_free.scores(train, evaluator_of(split.problem)(test), split.problem, KEY)
    return {name: own[np.argsort(order)].tolist() for name, own in found.items()}


@pytest.mark.parametrize("heads", HEADS)
@pytest.mark.parametrize("case", CASES)
def test_they_are_scikit_learns_models(monkeypatch, case, heads):
    monkeypatch.setattr("taskorder.learners.base.order_free.BLOCK", 25)
    split = split_tasks(CASES[case], KEY, False, heads, "retention")
    found, seen = scores(split, range(len(split.train))), split.train[1:2] if heads == "task" else split.train
    outputs, expected = by_scikit_learn(pooled(seen), split.test[1], split.problem)
    assert {name: own[1] for name, own in found.items()} == pytest.approx(expected)
    models = order_free.fitted(seen, split.problem, KEY)
    for name, own in outputs.items():
        line = models[name]
        np.testing.assert_allclose(line.outputs(line.model, split.test[1]).T.squeeze() / line.width, own, atol=1e-6)


@pytest.mark.parametrize("heads", HEADS)
def test_every_order_gives_the_very_same_numbers(heads):
    split = split_tasks(CASES["regression"], KEY, True, heads, "retention")
    first, *others = (scores(split, order) for order in permutations(range(3)))
    assert others == [first] * 5


def test_features_that_never_vary_give_the_mean():
    tasks = to.TaskSet([to.Task(name, np.ones((8, 2)), np.full(8, y)) for name, y in (("a", 1), ("b", 3))], "squared")
    found = scores(split_tasks(tasks, KEY, True, "shared", "retention"), [0, 1])
    assert found == {name: pytest.approx([-1, -1]) for name in ("joint_ridge", "random_ridge")}


def test_order_and_the_workflow_agree_and_a_baseline_lends_them(tmp_path):
    prepared.save(tasks := classified(own=True, tasks=3), tmp_path / "tasks.parquet")
    advice = to.advise(tasks, "linear[pull=0]", "max_path", protocol="retention", heads="class")
    config = {"protocol": "retention", "heads": "class", "learners": ["linear[pull=0]"], "orderers": ["max_path"]}
    config |= {"datasets": [{"name": "mine", "path": "tasks.parquet"}], "splits": 10, "repeats": 1, "landscape": 0}
    (project := InProcess(tmp_path, config=config)).run(NUMBERS)
    results = project.results
    for found in (results.verdicts[0], vars(advice.verdicts)):
        assert found["scores"] == pytest.approx(results.summary.iloc[0][list(ORDER_FREE)].to_dict())
        assert found["beats_line"] == "no"
        assert found["best_score"] < 0.5 < found["scores"][found["line"]]
    assert advice.verdicts.line in advice.notes[0]
    project.config |= {"baseline": "results/quick", "output": "again"}
    assert project.run(NUMBERS).rules == {"gather"}
    assert to.load_results(tmp_path / "again").verdicts == results.verdicts


def test_a_learner_that_beats_them_hears_of_them_only_later():
    advice = to.advise(toy(tasks=4, rows=80), "random_effects", "max_path", protocol="retention")
    assert advice.verdicts.beats_line == "yes"
    assert [advice.verdicts.line in note for note in advice.notes].index(True) > 0


def test_within_a_budget_they_are_set_against_the_best_order_that_ran():
    found = to.advise(classified(own=True, tasks=3), "linear[pull=0]", heads="class", budget=15).verdicts
    assert (found.beats_line, list(found.scores)) == ("no", list(ORDER_FREE))
    assert found.score <= found.best_score < 0.5


@pytest.mark.parametrize("name", ORDER_FREE)
def test_learning_tasks_and_classes_one_by_one_matches_the_fit_on_all_rows(name):
    tasks = CASES["own classes"]
    everything = pooled(tasks.tasks)
    stepwise, at_once = (to.make_learner(name, loss="logistic", heads="class", random_state=0) for _ in range(2))
    for task in reversed(tasks.tasks):
        for rows in (task[:50], task[50:]):
            stepwise.partial_fit(rows.X, rows.y.astype(int), task=task.name)
    at_once.fit(everything.X, everything.y.astype(int))
    np.testing.assert_allclose(stepwise.predict_proba(everything.X), at_once.predict_proba(everything.X), atol=1e-7)
    if name == "joint_ridge":
        plain = ridge(everything.X, np.eye(len(tasks.classes))[everything.y.astype(int)])
        assert (stepwise.predict(everything.X) == plain.predict(everything.X).argmax(axis=1)).all()


@pytest.mark.parametrize("name", ORDER_FREE)
def test_a_pickle_holds_no_rows_and_goes_on_learning(name):
    *first, last = (tasks := classified(own=True, tasks=4, rows=120)).tasks
    advice = to.advise(tasks._holding(first), name, protocol="retention", heads="class")
    assert advice.verdicts.order == "no"
    kept = copy.deepcopy(advice.model)
    saved = pickle.dumps(advice.model)
    assert not any(rows.X[0].tobytes() in saved for rows in kept._engine.tasks.values())
    loaded = pickle.loads(saved)
    for model in (kept, loaded):
        model.partial_fit(last.X, last.y.astype(int), task=last.name)
    X = pooled(tasks.tasks).X
    np.testing.assert_allclose(loaded.predict_proba(X), kept.predict_proba(X), atol=1e-7)
    assert loaded.score(last.X, last.y.astype(int)) > 0.4  # among 12 classes, of which these 3 are new


@pytest.mark.parametrize(("learner", "budget"), [("auto", None), ("auto", 9), ("network", None)])
def test_auto_hands_over_the_model_that_wins(learner, budget):
    tasks = classified(own=True, tasks=3, rows=120)
    advice = to.advise(tasks, learner, "max_path", protocol="retention", heads="class", budget=budget)
    everything = pooled(tasks.tasks)
    accuracy = advice.model.score(everything.X, everything.y.astype(int))
    handed_over = [name for name in ORDER_FREE if f"advice.model is {name}" in str(advice)]
    assert advice.verdicts.beats_line == "no"
    if learner == "network":
        assert (handed_over, accuracy < 0.6) == ([], True)
        return
    assert repr(advice.model) == f"<{handed_over[0]}>"
    assert accuracy >= advice.verdicts.scores[handed_over[0]] - 0.02


def test_the_model_that_is_handed_over_is_chosen_without_the_test_rows():
    tasks = classified(own=True, tasks=3, rows=120)
    setup = Setup(Request(protocol="retention", heads="class"), tasks)
    found = to.advise(tasks, "network", "max_path", protocol="retention", heads="class").verdicts
    test_rows = {row.tobytes() for task in Parts.of(tasks, 0, "class").test for row in task.X}
    spoilt = tasks._holding(
        to.Task(task.name, [-row if row.tobytes() in test_rows else row for row in task.X], task.y) for task in tasks
    )
    clean, other = (handover(setup, found, each) for each in (tasks, spoilt))
    assert clean.model_parts.description == other.model_parts.description
    assert clean.sentence != other.sentence
