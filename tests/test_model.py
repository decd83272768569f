"""The public estimator."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone

import taskorder as to
from taskorder.ella.fits import packed_index
from tests import plain
from tests.support import CELL, toy


def trained(loss="squared", chunks=(slice(None),)):
    model = to.ELLA(k=CELL.k, mu=CELL.mu, lam=CELL.lam, ridge=CELL.ridge, loss=loss, random_state=0)
    for chunk in chunks:
        for task in toy(loss):
            model.partial_fit(task.X[chunk], task.y[chunk], task=task.name)
    return model


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_learning_in_chunks_equals_a_rebuild_from_the_stored_codes_and_fits(loss):
    learner = trained(loss, [slice(0, 15), slice(15, 30), slice(30, None)])._learner
    A = b = 0
    for number, task in enumerate(toy(loss)):
        (theta, D), term = plain.fit(task, loss, CELL.ridge), learner.terms[number]
        np.testing.assert_allclose(term.D[packed_index(5)], D, atol=1e-9)
        A, b = A + np.kron(np.outer(term.code, term.code), D), b + np.kron(term.code, D @ theta)
    np.testing.assert_allclose(learner.system.A, A, atol=1e-8)
    np.testing.assert_allclose(learner.system.b, b, atol=1e-8)
    assert learner.system.count == 12


def test_transfer_predicts_from_a_code_and_leaves_the_basis():
    model, new = trained(), toy(seed=1)[0]
    basis = model.basis_
    model.transfer(new.X, new.y, task="new")
    assert np.array_equal(model.basis_, basis)
    weights = basis @ plain.lasso(basis, *plain.fit(new, "squared", CELL.ridge), CELL.mu)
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
