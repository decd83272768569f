"""Worlds of five tasks in which the worth of order is known, for a trainer, a class and runs that a user brings.

A world gives `score(seed, order, split, task)`, and if it knows strategies, the same with the name of one. Another
`number` draws all its luck afresh, as other data would.
"""

import functools
import random
from dataclasses import replace

import numpy as np
import pandas as pd

import taskorder as to
from taskorder.core.metrics import USERS_SCORE
from taskorder.core.problem import Problem
from taskorder.core.strategies import Strategy
from taskorder.data.scores import read_scores
from taskorder.data.splits import Parts
from taskorder.experiment.budget.account import account_of, runs_of
from taskorder.experiment.budget.proposals import proposal_for_commands, space_of
from taskorder.experiment.budget.recipes import Recipe
from taskorder.experiment.budget.strategies import ORDERS_AT_ONCE
from taskorder.experiment.budget.study import Study
from taskorder.orderers.registry import resolve
from taskorder.pipeline.collect.few_runs import FewRuns

TASKS = tuple("abcde")
NO_EFFECT = ("lucky_run", "lucky_rows", "coin_flips")
FADING = {"b": 0.15, "c": 0.07}


class Formula:
    """In `lucky_run`, a run's luck shows on both splits. In `lucky_rows`, each split's rows favour some last tasks
    under every seed. In `real`, b fades fast and c a little, and the best order gains 0.068 over the mean one.
    """

    def __init__(self, kind, number):
        self.kind = kind
        self.number = number

    def noise(self, *key):
        return random.Random(repr((self.number, *key))).gauss(0, 1)

    def score(self, seed, order, split, task, strategy=None):
        order = [strategy, *order] if strategy else list(order)
        if strategy and self.kind == "lucky_rows" and strategy != "replay":
            order.append(strategy)  # its model is like no order's
        measured = 0.005 * self.noise(seed, order, split, task)
        if self.kind == "lucky_run":
            return 0.7 + 0.03 * self.noise(seed, order) + measured
        if self.kind == "lucky_rows":
            return 0.5 + 0.07 * self.noise(order[-1], split, task) + measured
        age = len(order) - 1 - order.index(task) if task in order else len(TASKS)
        return 0.9 - FADING.get(task, 0.01) * age + 0.01 * self.noise(seed, order, task) + measured

    def as_class(self):
        """Return tasks and a learner whose RMSE on them is 1 less the world's score."""
        rng = np.random.default_rng(self.number)
        targets = 10 * rng.normal(size=(len(TASKS), 8))
        tasks = to.TaskSet([to.Task(name, y[:, None], y) for name, y in zip(TASKS, targets, strict=True)], "squared")
        validation = {y for task in Parts.of(tasks, 0, "shared").validation for y in task.y}
        world = self

        class Learner:
            def __init__(self, random_state=None):
                self.seed = random_state
                self.order = ()

            def partial_fit(self, X, y, task):
                self.order += (task,)

            def predict(self, X, task):
                split = "validation" if X[0, 0] in validation else "test"
                return X[:, 0] + 1 - (world.score(self.seed, self.order, split, task) if self.order else 0)

        return tasks, Learner


class Sgd:
    """Logistic regression by stochastic gradient descent, for two epochs in batches of 10."""

    loss = "logistic"

    def __init__(self, random_state=None):
        self.seed = random_state or 0
        self.weights = 0.0

    def partial_fit(self, X, y):
        rng = np.random.default_rng([self.seed, int(y.sum())])
        self.weights = self.weights + np.zeros(X.shape[1])
        for _ in range(2):
            for batch in np.array_split(rng.permutation(len(y)), len(y) // 10):
                errors = y[batch] - self.predict_proba(X[batch])[:, 1]
                self.weights = self.weights + 0.3 * errors @ X[batch] / len(batch)
        return self

    def predict_proba(self, X):
        second = 1 / (1 + np.exp(-(X * self.weights).sum(axis=1)))
        return np.column_stack([1 - second, second])

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


class Trained:
    """Real training on 200 rows a task. The labels are `coin_flips`, or follow one noisy rule in `identical`."""

    def __init__(self, kind, number):
        rng = np.random.default_rng(number)
        X = rng.normal(size=(len(TASKS), 200, 10))
        rule = rng.normal(size=10) / 2 if kind == "identical" else np.zeros(10)
        y = X @ rule + rng.logistic(size=X.shape[:2]) > 0
        self.tasks = to.TaskSet([to.Task(*each) for each in zip(TASKS, X, y, strict=True)], "logistic")
        self.parts = Parts.of(self.tasks, 0, "shared")
        self.model = functools.cache(self._model)

    def _model(self, seed, order):
        model = Sgd(seed)
        if order[:-1]:
            model.weights = self.model(seed, order[:-1]).weights
        rows = self.parts.train[TASKS.index(order[-1])]
        return model.partial_fit(rows.X, rows.y)

    def score(self, seed, order, split, task):
        rows = getattr(self.parts, split)[TASKS.index(task)]
        return np.mean(self.model(seed, tuple(order)).predict(rows.X) == rows.y)

    def as_class(self):
        return self.tasks, Sgd


def world_of(kind, number):
    return (Trained if kind in ("coin_flips", "identical") else Formula)(kind, number)


class Commands:
    """What a trainer's commands would do under one seed, with no jobs. A state is its path of steps."""

    start = ()
    stack_size = 10**9

    def __init__(self, world, names, seed):
        self.world = world
        self.names = names
        self.seed = seed

    def train(self, states, tasks):
        return [(*state, task) for state, task in zip(states, tasks, strict=True)]

    def score(self, state, rows, tasks):
        recipe = Recipe.of(state)
        order = [self.names[task] for task in recipe.order]
        learned = order or (self.names if state else [])
        strategy = [] if recipe.name == "sequence" else [recipe.name]
        scores = {task: self.world.score(self.seed, order, rows, task, *strategy) for task in learned}
        return np.array([scores.get(self.names[task], np.nan) for task in tasks])


def space_for(names, draws=0):
    """Return the orders of tasks that have no rows. `draws` seeds the search and the random orders."""
    tasks = [to.Task(name, np.empty((0, 0)), []) for name in names]
    return space_of(tasks, Problem("squared", protocol="retention"), draws)


def studied(world, space, budget, seeds=range(10), strategies=("sequence",), orderer="rehearsal"):
    """Return the finished study of a trainer whose commands score as the world does."""
    chosen = list(map(Strategy, strategies))
    searched = replace(space, min_round_size=ORDERS_AT_ONCE) if len(chosen) > 1 else space
    proposals = {orderer: proposal_for_commands(resolve(orderer), searched, None)}
    trainer = functools.partial(Commands, world, space.names)
    study = Study(space, proposals, trainer, budget, seeds, strategies=chosen)
    study.run()
    return study


def judged(study):
    runs = FewRuns("tasks", USERS_SCORE, {name: resolve(name) for name in study.proposals})
    runs.add("trainer", runs_of(study), account_of(study))
    return runs.verdicts[0]


def as_trainer(world, budget, names=TASKS, seeds=10, draws=0):
    """Return the verdicts and the winning order."""
    study = studied(world, space_for(names, draws), budget, range(seeds))
    return judged(study), study.space.names_of(study.winner)


def as_class(world, budget):
    tasks, learner = world.as_class()
    return to.advise(tasks, learner, protocol="retention", budget=budget, scale=False).verdicts


def as_report(world, file, orders=10, seeds=3, test_rows=None):
    """Write the test scores of random orders to the file, and judge them as `taskorder report` does."""
    rng = random.Random(orders)
    rows = [
        ("mine", run, seed, step, order[step - 1], task, world.score(seed, order[:step], "test", task))
        for run, order in enumerate(rng.sample(TASKS, len(TASKS)) for _ in range(orders))
        for seed in range(seeds)
        for step in range(1, len(order) + 1)
        for task in order[:step]
    ]
    columns = ["learner", "run", "seed", "step", "trained", "task", "score"]
    pd.DataFrame(rows, columns=columns).to_csv(file, index=False)
    scores = read_scores(file)
    runs = FewRuns("scores", scores.metric)
    runs.add("mine", (run | {"orderers": ["random"]} for run in scores.runs["mine"]), {"test_rows": test_rows})
    return runs.verdicts[0]
