"""The multitask perceptrons, against their rules written out plainly with the whole matrix A."""

import copy

import numpy as np
import pytest
from scipy.linalg import expm

import taskorder as to
from taskorder.core.seeds import stream
from taskorder.learners.registry import load
from tests import plain
from tests.support import engine_with, runs, toy


def unit_rows(X):
    return plain.with_bias(X) / np.linalg.norm(plain.with_bias(X), axis=1, keepdims=True)


def plain_perceptrons(tasks, order, /, relations, labels, eta, burn_in, step, C, **_):
    """W, with a column for each task, and how many labels were asked for."""
    K, seen, asked = len(tasks), 0, 0
    W, log_A = np.zeros((5, K)), np.log(1 / K) * np.eye(K)
    A = {"fixed": (K + 1) * np.eye(K) - 1, "none": np.eye(K)}.get(relations, np.eye(K) / K)
    for i in order:
        draws = stream(0, "labels", tasks[i].name).random(len(tasks[i]))
        for x, y, draw in zip(unit_rows(tasks[i].X), 2 * tasks[i].y - 1, draws, strict=True):
            seen, margin, b = seen + 1, W[:, i] @ x, np.abs(A[i]).sum()
            if labels == "active" and draw >= b / (b + abs(margin)):
                continue
            asked += 1
            if relations == "none":
                if (loss := 1 - y * margin) > 0:
                    W[:, i] += (C if step == "finite" else min(C, loss)) * y * x
            elif y * margin <= 0:
                before, W = W, W + np.outer(y * x, np.linalg.inv(A)[:, i])
                G = before.T @ before
                if seen > burn_in and relations == "logdet":
                    A = np.linalg.inv(np.linalg.inv(A) + eta * G)
                if seen > burn_in and relations == "von_neumann":
                    A = expm(log_A := log_A - eta * G)
                if seen > burn_in and relations == "covariance":
                    A = np.cov(before.T) + np.eye(K) / K
    return W, asked


@pytest.mark.parametrize("labels", ["all", "active"])
@pytest.mark.parametrize(
    "rule",
    [
        "fixed",
        "logdet,eta=0.003,burn_in=50",
        "von_neumann,eta=0.0005,burn_in=0",
        "covariance,burn_in=50",
        "none,C=0.7",
        "none,step=finite,C=0.7",
    ],
)
@pytest.mark.parametrize("held_out", [False, True])
def test_each_rule_follows_its_formula(rule, labels, held_out):
    """The last task is learned, or else trained on a copy."""
    learner, tasks, order = (
        load(f"perceptron[labels={labels},relations={rule}]"),
        toy("logistic", 4).tasks,
        [2, 0, 1, 3],
    )
    engine = engine_with(tasks, "logistic", learner.default, learner)
    for task in order[: len(order) - held_out]:
        engine.learn(task)
    model, (W, asked) = (
        engine.serving(tasks[order[-1]]),
        plain_perceptrons(tasks, order, **learner.settings(learner.default)),
    )
    ours = np.array([engine.margins(model, task) for task in (task[:30] for task in tasks)])
    theirs = np.array([unit_rows(task.X[:30]) @ w for task, w in zip(tasks, W.T, strict=True)])
    np.testing.assert_allclose(ours / np.abs(ours).max(), theirs / np.abs(theirs).max(), atol=1e-9)
    assert model.asked == asked
    assert (asked < model.seen) == (labels == "active")
    assert len(engine.model.names) == len(order) - held_out


def test_rows_that_come_in_parts_are_seen_once():
    (task,), (whole, parts) = (
        toy("logistic", 1),
        (to.make_learner("perceptron[labels=active]", loss="logistic", random_state=0) for _ in "ab"),
    )
    whole.partial_fit(task.X, task.y)
    parts.partial_fit(task.X[:15], task.y[:15]).partial_fit(task.X[15:], task.y[15:])
    np.testing.assert_array_equal(whole.predict_proba(task.X), parts.predict_proba(task.X))
    assert whole.labels_used_ == parts.labels_used_ < len(task)


@pytest.mark.parametrize("seed", range(5))
def test_logdet_learns_which_two_of_three_tasks_are_opposed(seed):
    rng, model = np.random.default_rng(seed), to.make_learner("perceptron[relations=logdet,tasks=3]", loss="logistic")
    for name, w in {"up": [1, 1, 0, 0], "aside": [0, 0, 1, -1], "down": [-1, -1, 0, 0]}.items():
        X = rng.normal(size=(400, 4))
        model.partial_fit(X, X @ w > 0, task=name)
    learned = model.relations_ - 3 * np.eye(3)
    correlations = learned / np.sqrt(np.outer(learned.diagonal(), learned.diagonal()))
    up_aside, up_down, aside_down = correlations[np.triu_indices(3, 1)]
    assert up_down < -0.4 and max(abs(up_aside), abs(aside_down)) < 0.3


@pytest.mark.parametrize(("rule", "labels"), [("logdet", "all"), ("von_neumann", "all"), ("von_neumann", "active")])
def test_no_rate_overflows(rule, labels):
    learner = load(f"perceptron[burn_in=0,eta=5,labels={labels},relations={rule}]")
    with pytest.warns(UserWarning, match="would overflow, and are held"):
        assert runs(toy("logistic", rows=200), "random", repeats=1, learner=learner)[0].curve.min() > 0.6


def test_a_transfer_changes_nothing_that_is_learned_later_and_a_misspelt_task_is_refused():
    first, other, last = toy("logistic", 3)
    model = to.make_learner("perceptron[relations=logdet,eta=0.001,burn_in=0]", loss="logistic").fit(
        first.X, first.y, "1"
    )
    twin = copy.deepcopy(model).transfer(other.X, other.y, "other")
    found = [each.partial_fit(last.X, last.y, "last").predict_proba(first.X, "1") for each in (model, twin)]
    np.testing.assert_array_equal(*found)
    with pytest.raises(to.TaskOrderError, match="Unknown task 'Last'"):
        model.predict(last.X, "Last")
    with pytest.raises(to.TaskOrderError, match="Two tasks are written as '1'"):
        model.partial_fit(other.X, other.y, 1)


@pytest.mark.parametrize("name", ["perceptron[relations=none]", "perceptron[relations=none,labels=active]"])
@pytest.mark.parametrize("scenario", [{}, {"held_out": 0}, {"rounds": 3, "batch": 2}])
def test_with_no_relations_order_has_exactly_no_effect(name, scenario):
    learner = load(name)
    curves = [
        runs(toy("logistic"), orderer, repeats=1, learner=learner, **scenario)[0].curve for orderer in ("random", "qr")
    ]
    assert len(set(np.ravel(curves))) == 1


@pytest.mark.parametrize(
    ("name", "loss", "message"),
    [
        ("perceptron", "squared", "it is a classifier, and they are regressions"),
        ("perceptron[relations=some]", "logistic", "Unknown relations 'some'. Valid: fixed, logdet"),
        ("perceptron[eta=1]", "logistic", "eta has no effect here. Give relations=logdet or von_neumann too"),
    ],
)
def test_bad_input_gets_a_short_message(name, loss, message):
    with pytest.raises(to.TaskOrderError, match=message):
        to.order_tasks(toy(loss), "random", to.make_learner(name, loss=loss))
