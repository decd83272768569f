"""ELLA's other updates and GO-MTL, against their formulas written out plainly."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.linalg import sqrtm
from scipy.special import expit

import taskorder as to
from taskorder.core.problem import Problem
from taskorder.learners.builtin.ella.updates import incremental
from taskorder.learners.builtin.go_mtl import turns
from taskorder.learners.registry import load
from tests import plain
from tests.support import CELL, engine_with, runs, toy

UPDATES = ("incremental", "svd", "dual")


def sums(learned):
    A = sum(np.kron(np.outer(s, s), D) for s, _, D in learned.values())
    return A, sum(np.kron(s, D @ theta) for s, theta, D in learned.values())


def plain_incremental(L, learned, columns):
    (A, b), (d, k), T, L = sums(learned), L.shape, len(learned), L.copy()
    A, b = A.reshape(k, d, k, d), b.reshape(k, d)
    for j in columns:
        others = sum(A[j, :, m] @ L[:, m] for m in range(k) if m != j)
        L[:, j] = np.linalg.inv(A[j, :, j] / T + CELL["lam"] * np.eye(d)) @ (b[j] - others) / T
    return L, learned


def plain_svd(L, learned, columns):
    L, learned = L.copy(), {t: (s.copy(), theta, D) for t, (s, theta, D) in learned.items()}
    for j in columns:
        users = [term for term in learned.values() if term[0][j]]
        E = np.array([theta - L @ s + L[:, j] * s[j] for s, theta, _ in users]).T
        root, w = sqrtm(np.mean([D for *_, D in users], axis=0)), np.array([D.sum() for *_, D in users])
        column = np.linalg.solve(root, np.linalg.svd(root @ E @ np.diag(np.sqrt(w / w.sum())))[0][:, 0])
        L[:, j] = column = column * np.sign(column @ L[:, j])
        for (s, _, D), e in zip(users, E.T, strict=True):
            s[j] = column @ D @ e / (column @ D @ column)
    return L, learned


class PlainVariant(plain.Plain):
    kept = ()

    def after(self, t, s, update):
        s = s * (np.abs(s) > 1e-12)  # LARS leaves a trace of what it drops
        state, columns = (self.L, self.learned | {t: (s, *self.fits[t])}), np.flatnonzero(s)
        if update == "dual":
            fitted = plain_svd(*state, columns)
            better = self.objective(fitted[0], fitted[1].values()) <= self.objective(state[0], state[1].values())
            state, self.kept = fitted if better else state, {*self.kept, better}
        return (plain_svd if update == "svd" else plain_incremental)(*state, columns)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
@pytest.mark.parametrize("update", UPDATES)
def test_each_step_and_each_what_if_follows_the_formula(update, loss):
    tasks, cell = toy(loss).tasks, CELL | {"mu": 0.8 if loss == "squared" else 0.02}
    engine = engine_with(tasks, loss, cell | {"update": update})
    rival = PlainVariant(
        cell, engine.components.T, {t: plain.fit(task, loss, cell["ridge"]) for t, task in enumerate(tasks)}
    )
    sparse = False
    for task in [*range(11), 4]:  # the last is learned again
        outcomes = engine.view().what_if([task, 11])
        for i, t in enumerate([task, 11]):
            L, learned = rival.after(t, rival.learning_code(t), update)
            H = sums(learned)[0] / len(learned) + cell["lam"] * np.eye(L.size)
            np.testing.assert_allclose(outcomes.bases[i], L, atol=1e-6)
            assert outcomes.objective[i] == pytest.approx(rival.objective(L, learned.values()), abs=1e-6)
            assert outcomes.log_det[i] == pytest.approx(np.linalg.slogdet(H)[1], abs=1e-5)
        sparse |= task > 2 and not rival.learning_code(task).all()
        rival.L, rival.learned = rival.after(task, rival.learning_code(task), update)
        engine.learn(task)
        np.testing.assert_allclose(engine.components.T, rival.L, atol=1e-6)
        codes = [s for s, *_ in rival.learned.values()]
        np.testing.assert_allclose(engine.view().learned_code(list(rival.learned)), codes, atol=1e-6)
    assert sparse, "some code must leave a column alone"
    assert update != "dual" or loss == "logistic" or rival.kept == {True, False}


def test_repeated_incremental_sweeps_converge_to_ellas_basis():
    engine = engine_with(toy().tasks, "squared", CELL | {"update": "incremental"})
    for task in range(12):
        engine.learn(task)
    A, b = sums(
        {t: (term.code, term.theta, plain.fit(toy()[t], "squared", 0.5)[1]) for t, term in engine.terms.items()}
    )
    full, state = np.linalg.solve(A / 12 + CELL["lam"] * np.eye(15), b / 12), engine._state
    assert np.abs(state.components.ravel() - full).max() > 1e-3
    for _ in range(300):
        state = incremental(state, range(3), CELL["mu"], CELL["lam"])
    np.testing.assert_allclose(state.components.ravel(), full, atol=1e-9)


@pytest.mark.parametrize("orderer", ["qr", "minimal_loss", "infomax", "diversity", "targeted_infomax", "lookahead"])
@pytest.mark.parametrize("update", UPDATES)
def test_the_papers_orderers_run_on_each_update(update, orderer):
    (run,) = runs(
        toy(), orderer, CELL | {"update": update}, repeats=1, rounds=2, targeted=orderer == "targeted_infomax"
    )
    assert len(run.order) == 12
    assert run.curve[-1] > -2


def test_the_incremental_update_takes_a_basis_that_is_too_large_to_solve_for():
    (task,) = toy(tasks=1, features=60)
    with pytest.raises(to.TaskOrderError, match=r"limit is 5,000. Lower k, or use ella\[update=incremental\]"):
        to.make_learner("ella[k=83]").partial_fit(task.X, task.y)
    assert to.make_learner("ella[k=83,update=incremental]").partial_fit(task.X, task.y).score(task.X, task.y) > 0.9


def test_a_subclass_of_ella_may_have_attributes_called_update_and_heads():
    class Own(to.ELLA):
        heads = ("a", "b")

        def update(self, task):
            return self.partial_fit(task.X, task.y, task=task.name)

    *tasks, first = toy(tasks=4)
    assert len(to.order_tasks(to.TaskSet(tasks, "squared"), "diversity", Own().update(first))) == 3


def slopes(tasks, L, codes, loss):
    """Of each task's mean loss, along its weights."""
    pairs = ((plain.with_bias(task.X), task.y, L @ s) for task, s in zip(tasks, codes, strict=True))
    return np.array([X.T @ (2 * (X @ w - y) if loss == "squared" else expit(X @ w) - y) / len(y) for X, y, w in pairs])


@pytest.mark.parametrize("loss", ["squared", "logistic"])
@pytest.mark.parametrize(("k", "mu"), [(2, 0.05), (4, 1e-5), (7, 0.01)])
def test_go_mtls_objective_never_rises(loss, k, mu):
    objectives = [objective for _, objective in turns.Pool(toy(loss, rows=12).tasks, loss, mu).turns(k, 0.01)]
    assert len(objectives) > 3
    assert all(later <= earlier * (1 + 1e-14) for earlier, later in pairwise(objectives))
    assert objectives[-1] < 0.999 * objectives[0]


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_go_mtl_ends_where_the_true_loss_balances_both_penalties(monkeypatch, loss):
    monkeypatch.setattr(turns, "TOLERANCE", 1e-13)
    monkeypatch.setattr(turns, "TURNS", 5000)
    (mu, lam), tasks = (0.05, 0.02), toy(loss).tasks
    pool = turns.Pool(tasks, loss, mu)
    *_, (components, objective) = pool.turns(2, lam)
    L, codes = components.T, pool.coded(components)
    along_codes = slopes(tasks, L, codes, loss) @ L
    np.testing.assert_allclose(along_codes[codes != 0], -mu * np.sign(codes[codes != 0]), atol=1e-6)
    assert np.abs(along_codes).max() < mu + 1e-6
    np.testing.assert_allclose(slopes(tasks, L, codes, loss).T @ codes / len(tasks), -2 * lam * L, atol=1e-5)
    margins = [plain.with_bias(task.X) @ L @ s for task, s in zip(tasks, codes, strict=True)]
    losses = [
        (m - t.y) ** 2 if loss == "squared" else np.log1p(np.exp(m)) - t.y * m
        for m, t in zip(margins, tasks, strict=True)
    ]
    assert objective == pytest.approx(
        lam * (L**2).sum() + np.mean(list(map(np.mean, losses))) + mu * abs(codes).sum() / 12
    )


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_only_mu_squared_times_lambda_counts(loss):
    ends = [list(turns.Pool(toy(loss).tasks, loss, mu).turns(2, 1e-6 / mu**2))[-1][1] for mu in (0.001, 0.1, 10)]
    assert ends == pytest.approx([ends[0]] * 3, rel=1e-5)


def test_go_mtl_gives_no_order():
    with pytest.raises(to.TaskOrderError, match="learns all tasks at once"):
        to.order_tasks(toy(), "lookahead", to.make_learner("go_mtl"))


def test_go_mtl_is_the_same_in_any_order():
    learner, found = load("go_mtl"), []
    for order in ([0, 1, 2, 3, 4], [3, 1, 4, 0, 2]):
        engine = learner.engine(learner.default, Problem("squared", 4), (0,))
        engine.receive(np.arange(5), engine.batch(toy(tasks=5).tasks))
        found.append(engine.after(np.array(order)).snapshot())
    np.testing.assert_array_equal(*found)
