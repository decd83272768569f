"""The built-in learners as estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.utils import estimator_checks

import taskorder as to
from taskorder.core.plugins import LEARNERS
from taskorder.numerics.packed import packed_index
from tests import plain
from tests.support import CELL, toy


def trained(loss="squared", chunks=(slice(None),)):
    model = to.ELLA(k=CELL["k"], mu=CELL["mu"], lam=CELL["lam"], ridge=CELL["ridge"], loss=loss, random_state=0)
    for chunk in chunks:
        for task in toy(loss):
            model.partial_fit(task.X[chunk], task.y[chunk], task=task.name)
    return model


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_learning_in_chunks_equals_a_rebuild_from_the_stored_codes_and_fits(loss):
    learner = trained(loss, [slice(0, 15), slice(15, 30), slice(30, None)])._engine
    A = b = 0
    for number, task in enumerate(toy(loss)):
        (theta, D), term = plain.fit(task, loss, CELL["ridge"]), learner.terms[number]
        np.testing.assert_allclose(term.D[packed_index(5)], D, atol=1e-9)
        A, b = A + np.kron(np.outer(term.code, term.code), D), b + np.kron(term.code, D @ theta)
    blocks = learner.sums.blocks[packed_index(CELL["k"])][:, :, packed_index(5)]
    np.testing.assert_allclose(blocks.swapaxes(1, 2).reshape(A.shape), A, atol=1e-8)
    np.testing.assert_allclose(learner.sums.b.ravel(), b, atol=1e-8)
    assert learner.sums.tasks == 12


def test_transfer_predicts_from_a_code_and_leaves_the_basis():
    model, new = trained(), toy(seed=1)[0]
    basis = model.basis_
    model.transfer(new.X, new.y, task="new")
    assert np.array_equal(model.basis_, basis)
    weights = basis @ plain.lasso(basis, *plain.fit(new, "squared", CELL["ridge"]), CELL["mu"])
    np.testing.assert_allclose(model.predict(new.X, task="new"), plain.with_bias(new.X) @ weights, atol=1e-8)


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), ("no", "yes"), (False, True)])
def test_any_two_labels(labels):
    task = toy("logistic")[0]
    y = np.array(labels)[task.y.astype(int)]
    model = to.ELLA(k=1, loss="logistic").partial_fit(task.X, y, task=7)
    assert (model.predict(task.X, task=7) == y).mean() > 0.8
    probabilities = model.predict_proba(task.X, task=7)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert list(probabilities[:, 1] > 0.5) == list(model.predict(task.X, task=7) == labels[1])


def test_it_clones_pickles_and_is_not_changed_by_ordering():
    model = trained()
    assert clone(model).get_params() == model.get_params()
    new = to.TaskSet([to.Task(f"new {task.name}", task.X, -task.y) for task in toy()], "squared")
    before = pickle.dumps(model.transfer(new[0].X, new[0].y, task="only transferred"))
    assert sorted(to.order_tasks(new, "minimal_loss_pool", model)) == sorted(new.names)
    assert pickle.dumps(model) == before
    assert np.array_equal(pickle.loads(before).basis_, model.basis_)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, t: m.partial_fit(t.X[:, :2], t.y, task="t0"), "2 features where 4"),
        (lambda m, t: m.partial_fit(t.X, t.y[:3], task="t0"), "one value for each row"),
        (lambda m, t: m.partial_fit(t.X, t.y * np.nan, task="t0"), "row 1: the target is missing"),
        (lambda m, t: m.predict(t.X, task="other"), "Unknown task 'other'"),
        (lambda m, t: m.predict_proba(t.X, task="t0"), "needs loss='logistic'"),
        (lambda m, t: to.ELLA(k=0).partial_fit(t.X, t.y, task="a"), "k must be"),
        (lambda m, t: to.ELLA(lam=0).partial_fit(t.X, t.y, task="a"), "lam must be"),
        (lambda m, t: to.ELLA(k=10**6).partial_fit(t.X, t.y, task="a"), "Lower k"),
        (lambda m, t: to.ELLA(loss="logistic").partial_fit(t.X, t.y, task="a"), "needs two classes"),
        (lambda m, t: to.order_tasks(toy("logistic"), "qr", m), "already holds task 't0'"),
        (lambda m, t: to.order_tasks(toy("logistic"), "qr", to.ELLA()), "loss='logistic'"),
        (lambda m, t: to.order_tasks(list(toy()), "qr", m), "Give a TaskSet"),
        (lambda m, t: to.order_tasks(toy(), object(), m), "not as an instance"),
        (lambda m, t: to.order_tasks(toy(), "diversity", to.ELLA(mu=1e6)), "Every code is zero"),
        (lambda m, t: to.ELLA(random_state=np.random.default_rng(0)).partial_fit(t.X, t.y, task="a"), "whole number"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, message):
    model = trained()
    before = pickle.dumps(model)
    with pytest.raises(to.TaskOrderError, match=message):
        call(model, toy()[0])
    assert pickle.dumps(model) == before


def test_a_step_that_fails_leaves_the_basis_able_to_go_on():
    model, (first, second) = trained(), toy(seed=1).tasks[:2]
    with pytest.raises(to.TaskOrderError, match="singular"), np.errstate(all="ignore"):
        model.partial_fit(first.X, first.y * 1e153, task="huge")
    after, expected = (each.partial_fit(second.X, second.y, task="next").basis_ for each in (model, trained()))
    np.testing.assert_allclose(after, expected)


@pytest.fixture(params=sorted(LEARNERS.built_in.keys() - {"perceptron", "nearest_mean"}))  # which take no regression
def name(request):
    return request.param


def long_table(loss="squared"):
    tasks = toy(loss)
    X = pd.DataFrame(np.concatenate([task.X for task in tasks]), columns=list("abcd"))
    return X, np.concatenate([task.y for task in tasks]), np.repeat(tasks.names, list(map(len, tasks)))


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimators_overwrite_params",
        "check_dont_overwrite_parameters",
        "check_estimators_fit_returns_self",
        "check_estimators_unfitted",
        "check_fit_check_is_fitted",
        "check_fit_idempotent",
        "check_fit_score_takes_y",
        "check_n_features_in",
        "check_pipeline_consistency",
        "check_readonly_memmap_input",
        "check_regressor_data_not_an_array",
        "check_valid_tag_types",
    ],
)
def test_scikit_learns_own_checks(name, check):
    name += "[optimizer=adam]" if name == "network" else ""  # plain descent diverges on their unscaled data
    getattr(estimator_checks, check)(name, to.make_learner(name, random_state=0))


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_fit_forgets_and_takes_a_task_for_each_row(name, loss):
    (X, y, tasks), model = long_table(loss), to.make_learner(name, loss=loss, random_state=0)
    assert (is_regressor(model), is_classifier(model)) == (loss == "squared", loss == "logistic")
    with pytest.raises(NotFittedError):
        model.predict(X, task="t0")
    stepwise = clone(model)
    for task in toy(loss):
        stepwise.partial_fit(task.X, task.y, task=task.name)
    model.partial_fit(X[:50], y[50:100], task="t0").fit(X, y, task=tasks)
    expected = np.concatenate([stepwise.predict(task.X, task=task.name) for task in toy(loss)])
    np.testing.assert_allclose(model.predict(X, task=tasks), expected)
    assert model.score(X, y, task=tasks) > (
        0.4 if name in ("linear", "network", "joint_ridge", "random_ridge") else 0.6
    )  # one model for all
    with pytest.raises(to.TaskOrderError, match="one for each row"):
        model.fit(X, y, task=tasks[:-1])
    np.testing.assert_allclose(model.predict(X, task=tasks), expected)


def test_a_grid_search_routes_the_tasks():
    X, y, tasks = long_table()
    with config_context(enable_metadata_routing=True):
        model = to.ELLA(random_state=0).set_fit_request(task=True).set_score_request(task=True)
        search = GridSearchCV(model, {"k": [1, 4]}, cv=KFold(2, shuffle=True, random_state=0)).fit(X, y, task=tasks)
    assert search.best_params_ == {"k": 4}


@pytest.mark.parametrize("labels", [list("abcd"), [0, 1, 2, 3]])
def test_columns_in_another_order_are_refused(name, labels):
    X, y, _ = long_table()
    X = X.set_axis(labels, axis=1)
    model, moved = to.make_learner(name).partial_fit(X, y, task="a"), X[labels[::-1]]
    calls = [
        lambda: model.predict(moved, task="a"),
        lambda: model.partial_fit(moved, y, task="b"),
        lambda: model.transfer(moved, y, task="b"),
        lambda: to.TaskSet([to.Task("a", X, y), to.Task("b", moved, y)], "squared"),
    ]
    if name != "go_mtl":  # which has no order
        calls.append(lambda: to.order_tasks(to.TaskSet([to.Task("b", moved, y)], "squared"), "qr", model))
    for call in calls:
        with pytest.raises(to.TaskOrderError, match=f"in another order: '{labels[3]}' stands where '{labels[0]}'"):
            call()
    np.testing.assert_allclose(model.predict(X.to_numpy(), task="a"), model.predict(X, task="a"))


def test_a_renamed_column_is_refused(name):
    X, y, _ = long_table()
    model = to.make_learner(name).fit(X, y)
    assert list(model.feature_names_in_) == list("abcd")
    with pytest.raises(to.TaskOrderError, match="the column 'z'"):
        model.predict(X.rename(columns={"b": "z"}))
