"""Random effects against its formulas written out plainly, and against a mixed-model library."""

import copy

import numpy as np
import pytest
from statsmodels.regression.mixed_linear_model import MixedLM

import taskorder as to
from taskorder.core.problem import Problem
from taskorder.learners.builtin.random_effects.engine import REFRESH
from tests import plain
from tests.support import EFFECTS, engine_with, runs, toy

CELL = {"nu": 2.0, "tau": 0.5}
LOSSES = ["squared", "logistic"]


def same_prior(model, rival):
    np.testing.assert_allclose(model.mean_, rival.m, atol=1e-7)
    np.testing.assert_allclose(model.covariance_, rival.S, atol=1e-7)
    assert model.noise_ == pytest.approx(rival.v)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("count", "refresh"), [(12, 10**9), (REFRESH + 6, REFRESH)])
def test_every_step_matches_the_formulas_also_when_tasks_are_learned_again(loss, count, refresh):
    tasks, model = toy(loss, count), EFFECTS.model(CELL, Problem(loss), None)
    rival = plain.PlainEffects(5, loss, **CELL, refresh=refresh)
    for task in tasks:
        model.partial_fit(task.X[:20], task.y[:20], task=task.name)
        rival.learn(task[:20])
        same_prior(model, rival)
    for task in tasks.tasks[::-3]:
        model.partial_fit(task.X[20:], task.y[20:], task=task.name)
        rival.learn(task)
        same_prior(model, rival)


@pytest.mark.parametrize("loss", LOSSES)
def test_transfer_gives_the_posterior_and_a_task_with_no_rows_gets_the_mean(loss):
    (*old, new), model, rival = toy(loss), EFFECTS.model(CELL, Problem(loss), None), plain.PlainEffects(5, loss, **CELL)
    for task in old:
        model.partial_fit(task.X, task.y, task=task.name)
        rival.learn(task)
    model.transfer(new.X[:3], new.y[:3], task="few").transfer(new.X[:0], new.y[:0], task="none")
    same_prior(model, rival)
    for name, weights in (("few", rival.weights(new[:3])), ("none", rival.m), (None, rival.m)):
        expected = plain.with_bias(new.X) @ weights
        if loss == "squared":
            np.testing.assert_allclose(model.predict(new.X, task=name), expected, atol=1e-7)
        else:
            np.testing.assert_allclose(model.predict_proba(new.X, task=name)[:, 1], plain.expit(expected), atol=1e-7)


@pytest.mark.parametrize("loss", LOSSES)
def test_losses_and_lookahead_match_the_marginal_likelihood(loss):
    tasks, rival = toy(loss, 6).tasks, plain.PlainEffects(5, loss, **CELL)
    engine = engine_with(tasks, loss, CELL, EFFECTS)
    for task in (0, 1, 2):
        engine.learn(task)
        rival.learn(tasks[task])
    np.testing.assert_allclose(engine.view().loss(range(6)), list(map(rival.task_loss, tasks)), rtol=1e-7)
    expected = []
    for candidate in (1, 4, 5):  # the first is learned again
        (later := copy.deepcopy(rival)).learn(tasks[candidate])
        expected.append(np.mean(list(map(later.task_loss, tasks))))
    np.testing.assert_allclose(engine.view().loss_after([1, 4, 5], range(6)), expected, rtol=1e-7)


def test_trials_equal_learning_when_not_all_posteriors_are_refreshed():
    count = REFRESH + 8
    view = engine_with(toy(tasks=count).tasks, "squared", CELL, EFFECTS).view().after(range(count - 2))
    expected = [view.after([task]).loss(range(count)).mean() for task in range(count)]
    np.testing.assert_allclose(view.loss_after(range(count), range(count)), expected)


def test_at_convergence_with_a_weak_prior_it_is_a_linear_mixed_model():
    rng, tasks = np.random.default_rng(0), []
    for number, weights in enumerate(rng.multivariate_normal([0.3, -0.2], [[0.5, 0.2], [0.2, 1.0]], size=200)):
        X = rng.normal(size=(rng.integers(3, 12), 1))
        tasks.append(to.Task(number, X, plain.with_bias(X) @ weights + rng.normal(0, 0.7, len(X))))
    engine = engine_with(tasks, "squared", {"nu": 1e-6, "tau": 1.0}, EFFECTS).after(np.tile(np.arange(200), 5))

    X, y = plain.with_bias(np.concatenate([task.X for task in tasks])), np.concatenate([task.y for task in tasks])
    fitted = MixedLM(y, X, np.repeat(np.arange(200), list(map(len, tasks))), exog_re=X).fit(reml=False)
    (a, b, c), prior = engine.prior.precision, engine.prior
    np.testing.assert_allclose(prior.mean, fitted.fe_params, atol=0.003)  # the prior pulls m to 0 as one task would
    np.testing.assert_allclose(np.linalg.inv([[a, b], [b, c]]), fitted.cov_re, atol=0.003)
    assert prior.noise == pytest.approx(fitted.scale, abs=0.003)
    expected = [fitted.fe_params + fitted.random_effects[task] for task in range(200)]
    np.testing.assert_allclose(engine.present_weights(np.arange(200)), expected, atol=0.005)
    assert -engine.losses(np.arange(200)).sum() == pytest.approx(fitted.llf, abs=0.01)


def test_separable_and_one_class_tasks_have_a_mode():
    tasks = [to.Task(t.name, 30 * t.X, (t.X[:, 0] > 0) * (i % 3 > 0)) for i, t in enumerate(toy("logistic"))]
    assert runs(to.TaskSet(tasks, "logistic"), "lookahead", learner=EFFECTS)[0].curve[-1] > 0.9


@pytest.mark.parametrize("loss", LOSSES)
def test_huge_values_are_named(loss):
    huge = to.TaskSet([to.Task(t.name, t.X * 1e200, t.y) for t in toy(loss)], loss)
    with pytest.raises(to.TaskOrderError, match=r"non-finite\. Scale the data"):
        runs(huge, "random", learner=EFFECTS)
