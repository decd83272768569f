"""On many features, fits are made in the space of the rows. They must agree with the kernels."""

import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import taskorder as to
from taskorder.core.problem import Problem
from taskorder.learners.builtin.random_effects.engine import RandomEffectsEngine
from taskorder.learners.builtin.random_effects.wide import WideEngine
from taskorder.numerics import row_space
from taskorder.numerics.coding import best_codes, least_losses
from taskorder.numerics.fits import fit_tasks, weights_of

LOSSES = ("squared", "logistic")


def tasks_of(loss, sizes, features):
    rng = np.random.default_rng(0)
    shared = rng.normal(size=features)
    tasks = []
    for number, size in enumerate(sizes):
        X = rng.normal(size=(size, features)) + rng.normal(size=features)
        y = X @ (shared + rng.normal(size=features) / 2) / np.sqrt(features) + rng.normal(size=size) / 3
        tasks.append(to.Task(f"t{number}", X, y > np.median(y) if loss == "logistic" else y))
    return tasks


@pytest.mark.parametrize("ridge", [0.007, 1, 5e8])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_fit_of_few_rows_is_the_kernels(monkeypatch, loss, ridge):
    tasks = tasks_of(loss, [1, 2, 30, 109], 110)
    problem = Problem(loss, 110)
    centre = np.random.default_rng(1).normal(size=111)

    def fits():
        centred = [weights_of(task, problem, ridge, bias_ridge, centre) for task in tasks for bias_ridge in (0, 0.1)]
        return [np.array(centred), *fit_tasks(tasks, loss, ridge)]

    assert all(map(row_space.suits, tasks))
    found = fits()
    monkeypatch.setattr(row_space, "suits", lambda task: False)
    for ours, expected in zip(found, fits(), strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-6, atol=1e-7 * np.abs(expected).max() + 1e-12)


def test_a_fit_of_few_rows_is_scikit_learns():
    (task,) = tasks_of("logistic", [40], 120)
    model = LogisticRegression(C=2, tol=1e-12, solver="newton-cholesky").fit(task.X, task.y)
    expected = [*model.coef_[0], *model.intercept_]
    np.testing.assert_allclose(weights_of(task, Problem("logistic", 120), ridge=0.5), expected, atol=1e-8)


@pytest.mark.parametrize("loss", LOSSES)
def test_both_engines_of_random_effects_learn_and_foresee_the_same(monkeypatch, loss):
    """Some tasks have more rows than features, some are learned twice, and not all posteriors are refreshed."""
    for module in ("engine", "wide"):
        monkeypatch.setattr(f"taskorder.learners.builtin.random_effects.{module}.REFRESH", 3)
    tasks = tasks_of(loss, [5, 40, 1, 12, 13, 14, 8], 12)
    every = np.arange(len(tasks))
    narrow, wide = (kind(Problem(loss, 12), nu=2, tau=0.3) for kind in (RandomEffectsEngine, WideEngine))
    for task in [3, 1, 0, 3, 2, 6, 5, 5, 4, 1]:
        answers = []
        for engine in (narrow, wide):
            engine.receive(every, engine.batch(tasks))
            foreseen = engine.losses_after(every, every)
            engine.learn(task)
            prior = engine.prior
            answers.append(
                [foreseen, engine.losses(every), engine.present_weights(every), prior.covariance, prior.noise]
            )
        for expected, found in zip(*answers, strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_pickle_of_a_wide_model_holds_no_row_and_goes_on(loss):
    *first, last = tasks_of(loss, [30, 20, 25, 24], 104)
    model = to.advise(
        to.TaskSet(first, loss), "random_effects[nu=1,tau=0.1]", "random", reduce=False, scale=False
    ).model
    saved = pickle.dumps(model)
    assert not any(row[:8].tobytes() in saved for task in first for row in task.X)
    loaded = pickle.loads(saved)
    for each in (model, loaded):
        each.partial_fit(last.X, last.y, task="new")
    answer = "predict" if loss == "squared" else "predict_proba"
    for task in ("new", None, *["t0"] * (loss == "squared")):
        np.testing.assert_allclose(*(getattr(each, answer)(last.X, task=task) for each in (model, loaded)), atol=1e-7)


def test_a_fit_of_few_rows_to_many_classes_is_scikit_learns():
    (task,) = tasks_of("squared", [40], 120)
    task = to.Task("t", np.repeat(task.X, 2, axis=0), np.repeat(np.arange(40) % 3, 2))  # of half the full rank
    model = LogisticRegression(C=2, tol=1e-12, solver="newton-cg").fit(task.X, task.y)
    found = weights_of(task, Problem("logistic", 120, classes=3), ridge=0.5)
    np.testing.assert_allclose(found, np.column_stack([model.coef_, model.intercept_]), atol=2e-3)


def test_few_wide_tasks_get_the_codes_that_they_get_among_many():
    fits = fit_tasks(tasks_of("squared", [20] * 10, 110), "squared", ridge=1)
    bases = np.random.default_rng(2).normal(size=(4, 3, 111))
    few = np.array([7, 2, 5])
    for function in (best_codes, least_losses):
        among_many = function(bases, fits.D, fits.D_theta, np.arange(10), 2.0)[:, few]
        np.testing.assert_allclose(function(bases, fits.D, fits.D_theta, few, 2.0), among_many, atol=1e-12)
        assert among_many.any()
