"""The prefix tree and the searches, on a trainer that is no engine and that logs its calls."""

from itertools import permutations

import numpy as np
import pytest

import taskorder as to
from taskorder.learners.base.prefix_tree import PrefixTree
from taskorder.orderers.search.searches import Exhaustive, LocalSearch, Search, run

TASKS = tuple(range(5))


class Logging:
    """A state is the tasks learned. A task keeps the less of its worth, the longer ago it was learned."""

    start = ()

    def __init__(self, stack_size=1, seed=0):
        self.stack_size, self.worth, self.trained = stack_size, np.random.default_rng(seed).random(5), []

    def train(self, states, tasks):
        self.trained += (new := [(*state, task) for state, task in zip(states, tasks, strict=True)])
        return new

    def score(self, state, rows):
        assert rows == "validation"
        return np.array([self.worth[task] * 0.5 ** state[::-1].index(task) for task in TASKS])


@pytest.mark.parametrize("stack_size", [1, 7, 1000])
def test_each_prefix_is_trained_once(stack_size):
    orders = [tuple(np.random.default_rng(seed).permutation(5).tolist()) for seed in range(40)]
    tree = PrefixTree(trainer := Logging(stack_size))
    prefixes, cost = {order[:length] for order in orders for length in range(1, 6)}, tree.cost(orders)
    assert dict(tree.train(orders)) == {prefix: prefix for prefix in prefixes}
    assert len(trainer.trained) == tree.trainings == cost == len(prefixes)


def test_a_kept_order_is_free_and_the_budget_is_refused_before_any_training():
    tree = PrefixTree(trainer := Logging(), budget=7)
    list(tree.train([TASKS]))
    tree.keep(TASKS)
    with pytest.raises(to.TaskOrderError, match="take 3 trainings, and the budget has 2 left"):
        list(tree.train([(0, 1, 4, 3, 2)]))
    list(tree.train([(0, 1, 2, 4, 3)]))
    assert trainer.trained[5:] == [(0, 1, 2, 4), (0, 1, 2, 4, 3)]


@pytest.mark.parametrize("search", Search.__subclasses__())
@pytest.mark.parametrize("budget", [1, 7, 20, 100, 325])
@pytest.mark.parametrize("sign", [1, -1])
def test_every_search_keeps_to_its_budget_and_gives_the_best_that_it_tried(search, budget, sign):
    trainer = Logging(seed=budget)
    best = run(search(TASKS, PrefixTree(trainer, budget)), sign)
    tried = [state for state in trainer.trained if len(state) == 5]
    assert len(trainer.trained) <= budget
    assert len(set(tried)) == len(tried)
    assert best == max(tried or [TASKS], key=lambda order: sign * trainer.score(order, "validation").mean())


def test_with_enough_budget_both_searches_put_the_worthiest_last():
    trainer = Logging(seed=3)
    assert run(Exhaustive(TASKS, PrefixTree(trainer, 325))) == tuple(trainer.worth.argsort())
    assert set(permutations(TASKS)) < set(trainer.trained)
    assert run(LocalSearch(TASKS, PrefixTree(trainer, 325))) == tuple(trainer.worth.argsort())
