"""The choice of a cell, and the reference lines."""

import numpy as np
import pytest
from scipy.optimize import minimize

import taskorder as to
from taskorder.data.splits import split_tasks
from taskorder.experiment.choice import Tried, best_params
from taskorder.experiment.references import RIGID, Lines
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.tuning import Tuner
from taskorder.learners.registry import load
from taskorder.pipeline.plan.config import defaults
from tests import plain
from tests.support import CELL, EFFECTS, ELLA, real, runs, toy


def chosen_k(*tried, measure="last", tasks=100, features=20):
    """Each is k, a curve, and perhaps the share of zero codes."""
    runs = [Tried(CELL | {"k": k}, np.array(curve), *(zero or [0])) for k, curve, *zero in tried]
    return best_params(ELLA, runs, measure, tasks, features).params["k"]


def test_the_last_step_decides_unless_the_mean_is_asked_for():
    rising, level = (2, [0.0, 1]), (3, [0.9, 0.9])
    assert (chosen_k(rising, level), chosen_k(rising, level, measure="mean")) == (2, 3)


def test_runs_are_averaged_and_a_tie_goes_to_the_smaller_k():
    assert chosen_k((2, [2.0]), (2, [2.0]), (1, [1.0]), (1, [3.0]), (3, [3.5]), (3, [0.0])) == 1


def test_cells_that_share_nothing_or_learn_nothing_win_only_if_no_other_is_left():
    tried = [(k, [float(k)]) for k in range(1, 11)]
    assert (chosen_k(*tried, features=4), chosen_k(*tried, tasks=29), chosen_k(*tried, tasks=3)) == (4, 7, 1)
    assert chosen_k((1, [9.0], 1), (2, [1.0], 0.5)) == 2
    assert chosen_k((1, [9.0], 1), (2, [1.0], 1)) == 1
    assert chosen_k((5, [1.0]), (6, [2.0]), features=4, tasks=8) == 6
    assert chosen_k((4, [1.0]), (6, [2.0]), features=4, tasks=8) == 4


def test_parameters_in_a_name_are_not_tuned():
    assert [cell["nu"] for (cells,) in [load("random_effects[tau=e^0]").grid({})] for cell in cells] == [1, 10]
    groups = load("ella[k=2,mu=0.5]").grid(defaults())
    assert [len(group) for group in groups] == [4, 4]  # two of the three pairs have the same lambda
    assert {(cell["k"], cell["mu"]) for group in groups for cell in group} == {(2, 0.5)}
    assert len(EFFECTS.grid({})[0]) == 6


def test_on_land_mine_the_chosen_cell_shares_and_randoms_curve_rises():
    tasks, cells = real("land_mine"), [cell for group in ELLA.grid(defaults()) for cell in group]
    cell = Tuner(tasks, Scenario(), 0, 4, 1, "last").choose(ELLA, cells).params
    first, *_, last = np.mean([run.curve for run in runs(tasks, "random", cell, repeats=20)], axis=0)
    assert cell["k"] <= 7
    assert last > first + 0.02


def toward(task, loss, centre, ridges):
    X = plain.with_bias(task.X)

    def objective(w):
        if loss == "squared":
            return np.sum((X @ w - task.y) ** 2) + ridges @ (w - centre) ** 2
        return np.sum(np.logaddexp(0, X @ w) - task.y * (X @ w)) + ridges @ (w - centre) ** 2 / 2

    return minimize(objective, centre, tol=1e-10).x


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_each_line_is_its_fit_on_the_learners_own_pool_and_scored_tasks(loss):
    tasks = toy(loss)
    pool, split = runs(tasks, "lookahead")[1].order, split_tasks(tasks, (0, "final", 0), scale=False)
    X, y = (np.concatenate([getattr(split.train[t], part) for t in pool]) for part in "Xy")
    pooled = plain.fit(to.Task("", X, y), loss, 3.0)[0]
    fits = {
        "single_task": lambda task: plain.fit(task, loss, 2.0)[0],
        "pooled": lambda task: pooled,
        "partly_pooled": lambda task: toward(task, loss, pooled, np.array([2, 2, 2, 2, 0.5])),
    }
    for line, fit in fits.items():
        cell = {"line": line, "ridge": 2.0, "bias_ridge": 0.5, "pooled_ridge": 3.0}
        scores = [plain.score(fit(split.train[t]), split.test[t], loss) for t in range(12) if t not in pool]
        assert runs(tasks, "random", cell, learner=Lines())[1].curve[-1] == pytest.approx(np.mean(scores), abs=1e-5)


def test_each_line_is_tuned_and_the_partly_pooled_one_can_move_the_bias_alone():
    rng = np.random.default_rng(0)
    made = [(X := rng.normal(size=(8, 6)), X.sum(axis=1) + rng.normal(0, 3) + rng.normal(size=8)) for _ in range(200)]
    tasks = to.TaskSet([to.Task(number, *rows) for number, rows in enumerate(made)], "squared")
    alone, pooled, partly, _ = Lines().chosen(Tuner(tasks, Scenario(), 0, 2, 1, "last"), [False])
    assert alone["ridge"] < pooled["pooled_ridge"] == partly["pooled_ridge"]
    assert partly["bias_ridge"] < 1 < 100 < partly["ridge"] <= RIGID


def test_a_line_takes_the_scaling_that_suits_it():
    tasks = to.TaskSet([to.Task(task.name, task.X / 1e4, task.y) for task in toy()], "squared")
    assert [cell["scale"] for cell in Lines().chosen(Tuner(tasks, Scenario(), 0, 1, 1, "last"), [False, True])[:3]] == [
        1
    ] * 3
