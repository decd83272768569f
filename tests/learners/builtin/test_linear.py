"""The linear learner against its closed forms."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import taskorder as to
from taskorder.core.arrays import with_bias
from tests.support import classified, toy


@pytest.mark.parametrize("rows", [2, 30])
def test_at_pull_0_it_moves_by_the_pseudo_inverse(rows):
    model, w, probe = to.make_learner("linear[pull=0]"), np.zeros(5), np.eye(5, 4)
    for task in toy(tasks=3, rows=rows):
        X = task.X[:, [0, 1, 2, 2]]  # not of full rank
        w += np.linalg.pinv(with_bias(X)) @ (task.y - with_bias(X) @ w)
        np.testing.assert_allclose(model.partial_fit(X, task.y, task.name).predict(probe), with_bias(probe) @ w)


def test_each_step_is_a_ridge_fit_of_what_is_left():
    model, W = to.make_learner("linear[pull=0.3]", loss="logistic"), np.zeros((3, 5))
    for task in classified():
        X = with_bias(task.X)
        W += Ridge(0.3 * len(X), fit_intercept=False).fit(X, np.eye(3)[task.y.astype(int)] - X @ W.T).coef_
        odds = np.exp(3 * X @ W.T)
        found = model.partial_fit(task.X, task.y, task.name).predict_proba(task.X)
        np.testing.assert_allclose(found, odds / odds.sum(axis=1, keepdims=True))


def test_the_expected_distance_from_the_tasks_is_that_of_lin_et_al():
    rng, (T, n, p, noise) = np.random.default_rng(0), (3, 4, 12, 0.5)
    weights, r, found = rng.normal(size=(T, p)) * np.array([[0.2], [0.5], [1]]), 1 - n / p, []
    for _ in range(600):
        model = to.make_learner("linear[pull=0,bias=false]")
        for task, w in enumerate(weights):
            X = rng.normal(size=(n, p))
            model.partial_fit(X, X @ w + noise * rng.normal(size=n), task)
        found.append(((model.predict(np.eye(p)) - weights) ** 2).sum(axis=1).mean())
    apart = sum(r ** (T - 1 - i) * ((weights[i] - weights) ** 2).sum() for i in range(T))
    expected = r**T / T * (weights**2).sum() + (1 - r) / T * apart + (1 - r**T) * p * noise**2 / (p - n - 1)
    assert np.mean(found) == pytest.approx(expected, abs=3 * np.std(found) / np.sqrt(len(found)))
    assert np.std(found) / np.sqrt(len(found)) < 0.02 * expected
