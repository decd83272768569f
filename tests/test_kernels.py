"""The compiled kernels against scikit-learn and the optimality conditions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import taskorder as to
from taskorder.arrays import with_bias
from taskorder.learners import coding
from taskorder.learners.cholesky import in_lanes, invert_all, solve_all
from taskorder.learners.fits import fit_tasks, packed_index, sigmoid
from taskorder.metrics import metric_of
from taskorder.problem import Problem
from tests import plain
from tests.support import toy

seeds = st.integers(0, 2**32 - 1)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_fits_match_scikit_learn(loss):
    tasks = toy(loss)
    fits = fit_tasks(tasks.tasks, loss, 0.3)
    for i, task in enumerate(tasks):
        theta, D = plain.fit(task, loss, 0.3)
        np.testing.assert_allclose(fits.theta[i], theta, atol=1e-8)
        np.testing.assert_allclose(fits.D[i][packed_index(5)], D, atol=1e-9)


def test_a_one_class_task_has_its_bias_penalised():
    task = to.Task("ones", toy()[0].X, np.ones(40))
    theta, X = fit_tasks([task], "logistic", 0.3).theta[0], with_bias(task.X)
    np.testing.assert_allclose(X.T @ (sigmoid(X @ theta) - 1) + 0.3 * theta, 0, atol=1e-10)


@given(seeds, st.integers(1, 10), st.sampled_from([0, 1e-6, 0.05, 1, 100]), st.booleans())
def test_codes_meet_the_optimality_conditions(seed, k, mu, collinear):
    rng, fits = np.random.default_rng(seed), fit_tasks(toy().tasks, "squared", 0.5)
    bases = rng.normal(size=(k, 5)) + rng.normal(size=(6, k, 5)) * rng.choice([0.01, 1])  # k may exceed d
    if collinear:
        bases[:, -1] = bases[:, 0] * rng.choice([0, 1, -2])
    codes, minima = coding.code_tasks(bases, fits.D, fits.D_theta, np.arange(12), float(mu))
    for c, i in np.ndindex(minima.shape):
        L, s, D = bases[c].T, codes[c, i], fits.D[i][packed_index(5)]
        residual = fits.theta[i] - L @ s
        pull = 2 * (L.T @ D @ residual - 1e-10 * s)
        assert (np.where(s != 0, abs(pull - mu * np.sign(s)), abs(pull) - mu) < 1e-7).all()
        loss = mu * abs(s).sum() + residual @ D @ residual + 1e-10 * s @ s
        assert minima[c, i] + fits.theta_D_theta[i] == pytest.approx(loss, abs=1e-6)


def test_codes_match_lars_when_bases_are_taken_in_turns():
    fits = fit_tasks(toy(features=30).tasks, "squared", 0.5)
    bases = np.random.default_rng(0).normal(size=(100, 10, 31))
    assert bases.shape[0] * 10 * 10 * fits.D.shape[1] > 2 * coding.WORKSPACE
    codes = coding.code_tasks(bases, fits.D, fits.D_theta, np.array([7, 2]), 3.0)[0]
    for basis, (code, _) in zip(bases, codes, strict=True):
        expected = plain.lasso(basis.T, fits.theta[7], fits.D[7][packed_index(31)], 3.0)
        np.testing.assert_allclose(code, expected, atol=1e-9)


@given(seeds, st.sampled_from([3, 20, 400]), st.sampled_from(["squared", "logistic"]))
def test_scores_match_scikit_learn(seed, rows, loss):
    rng = np.random.default_rng(seed)
    labels = [np.arange(rows + i) % 2 for i in range(3)]
    tasks = [to.Task("", rng.integers(3, size=(len(y), 4)), rng.permutation(y)) for y in labels]
    weights = rng.integers(-2, 3, size=(2, 2, 5)).astype(float)  # whole numbers, so many ties
    metric = metric_of(Problem(loss))(tasks)
    scores = metric.of_weights(weights, np.array([2, 0]))
    expected = [[plain.score(w, tasks[t], loss) for w, t in zip(row, (2, 0), strict=True)] for row in weights]
    np.testing.assert_allclose(scores, expected, atol=1e-12)
    assert metric.of_predictions(with_bias(tasks[2].X) @ weights[0, 0], 2) == pytest.approx(expected[0][0])


@given(seeds, st.integers(1, 13), st.integers(1, 20))
def test_systems_in_lanes_match_numpy(seed, d, n):
    rng, rows = np.random.default_rng(seed), np.arange(n)
    roots, right = rng.normal(size=(n, d, d + 3)), rng.normal(size=(n, d))
    matrices, (i, j) = roots @ roots.mT, np.tril_indices(d)
    S, z = in_lanes(matrices[:, i, j].copy(), rows), in_lanes(right, rows)
    log_det, surprise = solve_all(S, z)
    np.testing.assert_allclose(z.T[:n], np.linalg.solve(matrices, right[..., None])[..., 0], atol=1e-9)
    np.testing.assert_allclose(log_det[:n], np.linalg.slogdet(matrices).logabsdet, atol=1e-9)
    np.testing.assert_allclose(surprise[:n], np.vecdot(right, z.T[:n]), atol=1e-9)
    np.testing.assert_allclose(invert_all(S, d).T[:n], np.linalg.inv(matrices)[:, i, j], atol=1e-9)
