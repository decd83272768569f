"""Searches for an order, replayed on one deal. Each chooses on the validation rows of one seed."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import optuna

import taskorder as to
from benchmarks.trees.deals import HEADS
from taskorder.data.heads import pose
from taskorder.experiment.budget.proposals import space_of
from taskorder.experiment.budget.strategies import ORDERS_AT_ONCE
from taskorder.learners.base.prefix_tree import trainings_for
from tests import worlds

optuna.logging.set_verbosity(optuna.logging.ERROR)
MAX_TRIALS = 200
"""TPE may keep proposing orders that it has tried, which cost nothing."""


def _searched(deal, space, seed, budget):
    return space.names_of(worlds.studied(deal, space, budget, seeds=[seed]).winner)


def rehearsal(deal, seed, draws, budget):
    """Return the winner of our search, as a trainer with no features gets it."""
    return _searched(deal, worlds.space_for(deal.tasks, draws), seed, budget)


def rehearsal_side_by_side(deal, seed, draws, budget):
    """Return its winner beside other strategies, where it tries several orders at once."""
    return _searched(deal, replace(worlds.space_for(deal.tasks, draws), min_round_size=ORDERS_AT_ONCE), seed, budget)


def rehearsal_with_features(deal, seed, draws, budget, folder):
    """Return its winner for a trainer whose FILE has the model's frozen features. T5's tasks have none."""
    if deal.model not in HEADS:
        return rehearsal(deal, seed, draws, budget)
    features = np.load(folder / f"{deal.model}_{deal.number}.npz")
    rows = zip(deal.tasks, features["X"].astype(float), features["y"], strict=True)
    tasks, problem = pose(to.TaskSet([to.Task(*each) for each in rows], "logistic"), HEADS[deal.model], "retention")
    return _searched(deal, space_of(list(tasks), problem, draws), seed, budget)


def random_search(deal, seed, draws, budget):
    """Return the best of as many random orders as the budget allows."""
    return _searched(deal, replace(worlds.space_for(deal.tasks, draws), adapts=False), seed, budget)


def tpe(deal, seed, draws, budget):
    """Return the winner of Optuna's TPE, at its defaults. It draws a number for each task, and those sort the tasks."""
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=draws))
    tried = {}
    for _ in range(MAX_TRIALS):
        trial = study.ask()
        keys = {task: trial.suggest_float(task, 0, 1) for task in deal.tasks}
        order = tuple(sorted(keys, key=keys.get))
        if trainings_for([*tried, order]) > budget:
            break
        tried[order] = deal.retained(seed, order, split="validation")
        study.tell(trial, tried[order])
    return max(tried, key=tried.get)


def every_order(deal, seed):
    return max(permutations(deal.tasks), key=lambda order: deal.retained(seed, order, split="validation"))
