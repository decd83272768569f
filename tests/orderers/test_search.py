"""The prefix tree and the searches, on a trainer that is no engine and that logs its calls."""

import weakref
from itertools import islice, permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge

import taskorder as to
from taskorder.core.objective import Objective
from taskorder.core.problem import Problem
from taskorder.learners.base.prefix_tree import PrefixTree
from taskorder.orderers.search.driver import Driver, run
from taskorder.orderers.search.guided import Guided, most_held
from taskorder.orderers.search.precedence import Precedence
from taskorder.orderers.search.score_model import ScoreModel
from taskorder.orderers.search.searches import Listed, Search, random_orders
from taskorder.orderers.search.stand_ins import PACES, LinearStandIns, linear_screen
from tests.support import classified, toy

TASKS = tuple(range(5))


class State:
    def __init__(self, order):
        self.order = order


class Logging:
    """A task's score is what each task does for it, and that counts the less the longer ago it was learned."""

    def __init__(self, stack_size=1, seed=0, size=5, hard=0):
        self.stack_size, self.start, self.trained, self.hard = stack_size, State(()), [], hard
        self.helps, self.alive = np.random.default_rng(seed).random((size, size)), weakref.WeakSet()

    def train(self, states, tasks):
        new = [State((*state.order, task)) for state, task in zip(states, tasks, strict=True)]
        self.trained += [state.order for state in new]
        self.alive |= new
        return new

    def score(self, state, rows, tasks):
        assert rows == "validation"
        helped = self.helps[np.ix_(tasks, state.order[::-1])] @ 0.4 ** np.arange(len(state.order))
        return helped - self.hard * np.array(tasks)

    def mean(self, order):
        return self.score(State(order), "validation", order).mean()

    def screen(self):
        run(search := Listed(list(permutations(range(len(self.helps)))), Objective(), hears_steps=True), self)
        return search.as_screen()


def guided(budget, screen=None, size=5, seed=0, reverse=False):
    drawn = random_orders(range(size), np.random.default_rng(seed))
    precedence = Precedence(tuple(range(size)), {})
    return Guided(drawn, Objective(reverse), budget, lambda: screen, ScoreModel([1] * size), precedence)


@pytest.mark.parametrize("stack_size", [1, 7, 1000])
def test_each_prefix_is_trained_once(stack_size):
    orders = [tuple(np.random.default_rng(seed).permutation(5).tolist()) for seed in range(40)]
    tree = PrefixTree(trainer := Logging(stack_size))
    prefixes, cost = {order[:length] for order in orders for length in range(1, 6)}, tree.cost(orders)
    assert {prefix: state.order for prefix, state in tree.train(orders)} == {prefix: prefix for prefix in prefixes}
    assert len(trainer.trained) == tree.trainings == cost == len(prefixes)


def test_a_kept_state_is_free_and_the_budget_is_refused_before_any_training():
    tree = PrefixTree(trainer := Logging(), budget=7)
    list(tree.train([TASKS], keep=lambda prefix: len(prefix) == 3))
    with pytest.raises(to.TaskOrderError, match="take 5 trainings, and the budget has 2 left"):
        list(tree.train([(0, 1, 4, 3, 2)]))
    list(tree.train([(0, 1, 2, 4, 3)]))
    assert trainer.trained[5:] == [(0, 1, 2, 4), (0, 1, 2, 4, 3)]


SEARCHES = {
    Listed: lambda size, budget, reverse: Listed(list(permutations(range(size))), Objective(reverse)),
    Guided: lambda size, budget, reverse: guided(budget, size=size, reverse=reverse),
}


def test_every_search_is_tested():
    assert {each for each in Search.__subclasses__() if each.__module__.startswith("taskorder")} == set(SEARCHES)


@pytest.mark.parametrize(
    ("kind", "size", "budget"),
    [(Listed, 4, 64), *((Guided, *pair) for pair in [(2, 3), (3, 9), (5, 5), (5, 15), (5, 300), (12, 300)])],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_every_search_keeps_to_its_budget_and_gives_the_best_that_it_tried(kind, size, budget, sign):
    trainer, search = Logging(seed=budget, size=size), SEARCHES[kind](size, budget, sign < 0)
    assert budget - size < run(search, trainer) == len(trainer.trained) == len(set(trainer.trained)) <= budget
    tried = [order for order in trainer.trained if len(order) == size]
    assert search.best == max(tried, key=lambda order: sign * trainer.mean(order))


@pytest.mark.parametrize(("size", "budget"), [(3, 14), (5, 15), (5, 100), (8, 24), (20, 60), (20, 400)])
def test_the_states_that_are_held_between_rounds_stay_within_their_bound(size, budget):
    trainer, search, (most, orders) = Logging(size=size), guided(budget, size=size), most_held(size, budget)
    tree = PrefixTree(trainer)
    while asked := search.ask():
        for prefix, state in tree.train(asked, search.keeps):
            search.tell(prefix, dict(zip(prefix, trainer.score(state, "validation", prefix), strict=True)))
        del state
        assert len(asked) <= orders and len(trainer.alive) <= most


def test_stand_ins_that_are_right_are_trusted_and_give_the_best_order_at_once():
    trainer, search = Logging(), guided(15, Logging().screen())
    run(search, trainer)
    assert search.agreement == 1
    assert search.best == trainer.trained[4] == max(permutations(TASKS), key=trainer.mean)


@pytest.mark.parametrize("hard", [0, 1])
def test_trust_is_the_correlation_on_earlier_tasks_beyond_their_age_and_how_hard_they_are(hard):
    real, other = Logging(seed=1, hard=hard), Logging(seed=2, hard=hard)
    run(search := guided(15, other.screen()), real)
    rows = [
        (len(prefix) - place, task, *(each.score(State(prefix), "validation", [task])[0] for each in (real, other)))
        for prefix in real.trained
        for place, task in enumerate(prefix[:-1])
    ]
    frame, found = pd.DataFrame(rows, columns=["age", "task", "real", "other"]), []
    for factors in (["age"], ["age", "task"]):
        X, y = pd.get_dummies(frame[factors].astype(str)), frame[["real", "other"]]
        found.append((y - LinearRegression().fit(X, y).predict(X)).corr().real.other)
    assert search.agreement == pytest.approx(min(found), abs=1e-6)
    assert (found[0] > 0.8, search.agreement < 0.4) == (hard, True)


@pytest.mark.parametrize(("stand_ins", "errors"), [("none", 2), ("another", 2), ("opposite", -1)])
def test_without_stand_ins_that_are_right_it_is_not_below_random_search(stand_ins, errors):
    leads = []
    for seed in range(60):
        real, other = Logging(seed=seed), Logging(seed=seed + 100)
        other.helps = -real.helps if stand_ins == "opposite" else other.helps
        run(search := guided(20, None if stand_ins == "none" else other.screen(), seed=seed), real)
        drawn = list(islice(random_orders(TASKS, np.random.default_rng(seed)), 4))
        leads.append(real.mean(search.best) - max(map(real.mean, drawn)))
    assert np.mean(leads) > errors * np.std(leads) / np.sqrt(len(leads))


def test_the_search_does_not_depend_on_the_unit_of_the_scores():
    one, other = Logging(size=7), Logging(size=7)
    other.helps = 100 * one.helps
    for trainer in (one, other):
        run(guided(80, size=7), trainer)
    assert one.trained == other.trained


def test_the_model_of_the_scores_is_a_ridge_on_its_formula():
    trainer, model, X, y = Logging(), ScoreModel([1] * 5), [], []
    for prefix in (order[:n] for order in islice(random_orders(TASKS, np.random.default_rng(0)), 3) for n in (1, 3, 5)):
        model.add(prefix, scores := dict(zip(prefix, trainer.score(State(prefix), "validation", prefix), strict=True)))
        for age, task in enumerate(prefix[::-1]):
            late = np.zeros(5)
            late[list(prefix[::-1])] = 0.5 ** np.arange(len(prefix)) * (age > 0)
            late[task] = 0
            X.append([*3 * np.eye(5)[age], *np.eye(5)[task], *0.5 * late, *np.outer(np.eye(5)[task], late).ravel()])
            y.append(scores[task])
    model.fit()
    y = np.array(y) - np.mean(y)
    fitted = Ridge(0.55**2, fit_intercept=False).fit(X, y / np.abs(y).max()).coef_
    expected = (fitted[15:].reshape(5, 5) + 0.5 * fitted[10:15]) * (1 - np.eye(5))
    assert model.effects == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("tasks", [toy(tasks=3), classified(3, classes=2), classified(3, classes=3)])
def test_a_stand_in_is_gradient_descent_on_the_squared_error(tasks):
    classes = len(np.unique(tasks[0].y)) if tasks.loss == "logistic" else 0
    if classes:
        tasks = to.TaskSet([to.Task(t.name, t.X, np.unique(t.y, return_inverse=True)[1]) for t in tasks], "logistic")
    found = LinearStandIns(tasks.__getitem__, range(3), Problem(tasks.loss, 1, max(2, classes))).scores((2, 0, 1))
    X = [np.column_stack([task.X, np.ones(len(task))]) for task in tasks]
    Y = [np.eye(classes)[task.y.astype(int)] if classes else task.y[:, None] for task in tasks]
    rates = PACES[:, None, None] / 3000 / np.mean([(own**2).sum(axis=1).mean() for own in X])
    weights = np.zeros((len(PACES), X[0].shape[1], Y[0].shape[1]))
    for task in np.repeat([2, 0, 1], 3000):
        weights -= rates * X[task].T @ (X[task] @ weights - Y[task]) / len(X[task])
    for task, rows in enumerate(tasks):
        outputs = X[task] @ weights
        error = -np.sqrt(((outputs - Y[task]) ** 2).mean(axis=1)).mean()
        assert found[task] == pytest.approx((outputs.argmax(axis=2) == rows.y).mean() if classes else error, rel=0.005)


@pytest.mark.parametrize("sign", [1, -1])
def test_with_many_tasks_the_screen_climbs_to_the_best_of_all_orders(sign, monkeypatch):
    tasks, problem = toy(tasks=6), Problem("squared", 4)
    monkeypatch.setattr("taskorder.orderers.search.stand_ins.USUAL_WORK", 2e9)
    climbed = linear_screen(tasks, tuple(range(6)), problem, Objective(sign < 0), np.random.default_rng(0))
    monkeypatch.setattr("taskorder.orderers.search.stand_ins.MAX_TASKS_FOR_EVERY_ORDER", 6)
    every = linear_screen(tasks, tuple(range(6)), problem, Objective(sign < 0), np.random.default_rng(0))
    assert (len(climbed.orders) < len(every.orders) == 720, climbed.orders[0]) == (True, every.orders[0])


def test_searches_that_share_a_driver_share_their_trainings_and_each_follows_its_own_objective():
    trainer = Logging(size=4)
    scales = {0: 0.01}
    objectives = [Objective(), Objective(reverse=True), Objective(scales=scales)]
    searches = [Listed(list(permutations(TASKS[:4])), objective) for objective in objectives]
    tree = PrefixTree(trainer)
    driver = Driver(searches, tree.within)
    for orders in driver.rounds():
        states = dict(tree.train(orders, driver.keeps))
        for prefix in driver.awaited:
            driver.tell(prefix, dict(zip(prefix, trainer.score(states[prefix], "validation", prefix), strict=True)))

    def scaled(order):
        return trainer.score(State(order), "validation", range(4)) @ [100, 1, 1, 1]

    every = list(permutations(range(4)))
    expected = [max(every, key=trainer.mean), min(every, key=trainer.mean), max(every, key=scaled)]
    assert [search.best for search in searches] == expected
    assert len(trainer.trained) == 64
