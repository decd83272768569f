"""What a finished study gives a result folder: its runs, and its account of itself."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

from taskorder.experiment.budget.recipes import Recipe
from taskorder.experiment.budget.shares import budget_to_confirm
from taskorder.experiment.budget.study import Study
from taskorder.learners.base.prefix_tree import Order, prefixes_of, trainings_for
from taskorder.orderers import RANDOM
from taskorder.orderers.search.searches import Scores


def runs_of(study: Study[Any]) -> Iterator[dict[str, Any]]:
    """Yield each order under each seed, as `RunTable` takes it. Runs that diverged are left out."""
    for seed, recipe in _all_runs(study):
        if study.scores.has_diverged(seed, recipe.steps):
            continue
        run = {
            "repeat": seed,
            "order": tuple(study.space.names_of(recipe.order)),
            "matrix": study.scores.matrix(seed, recipe),
            "only_scored": _by_name(study, study.scores.test[seed, recipe.steps], study.space.unlearned),
            "orderers": _orderers_of(study, seed, recipe.order),
        }
        if seed == study.first_seed:
            run["validation"] = _by_name(study, study.scores.validation[recipe.steps])
        yield run


def account_of(study: Study[Any]) -> dict[str, Any]:
    """Return the learner's entry in the provenance, as docs/reference/results.md describes it."""
    space = study.space
    winner = study.winner
    baselines = list(study.baseline.values())
    tries_every_order = space.trainings_for_all <= study.shares.budget
    agreements = {name: search.agreement for name, search in study.searches.items()}
    reserved = study.strategies.reserved
    final_scores = study.scores.test[study.first_seed, study.recipe(winner).steps]
    return {
        "budget": study.budget,
        "trainings": study.trainings,
        "seeds": len(study.trained),
        "most_seeds": len(study.seeds),
        "drawn": len(baselines[1] if len(baselines) > 1 else baselines[0]),
        "possible_orders": len(space.every_order()) if tries_every_order else None,
        "budget_to_confirm": reserved + budget_to_confirm(space, _spent_on_orders(study)),
        "diverged": list(_diverged(study)),
        "searches": {name: search.budget for name, search in study.searches.items() if search.is_adaptive},
        "agreement": {
            name: None if math.isnan(agreement) else agreement
            for name, agreement in agreements.items()
            if agreement is not None
        },
        "unvaried": _unvaried(study),
        "winner": {
            "orderer": next(name for name in study.proposals if study.chosen[name] == winner),
            "order": space.names_of(winner),
            "scores": [final_scores[task] for task in winner],
            "among": len(set(study.contenders)),
            "strategy": study.recipe(winner).name,
        },
        "strategies": [_strategy(study, recipe) for recipe in study.ranking],
    }


def effects_of(study: Study[Any]) -> list[dict[str, Any]]:
    """Return the mean change in each task's test score while another was learned, over all steps of all orders.

    Only tasks that were learned before, or are only scored, have one. Changes are divided as the objective has it.
    """
    if study.space.groups:  # each order has tasks of its own
        return []
    steps = {(seed, prefix) for seed, recipe in _all_runs(study) for prefix in prefixes_of(recipe.steps)}
    changes = defaultdict(list)
    for seed, prefix in sorted(steps):
        *earlier, learned = Recipe.of(prefix).order
        for task in (*earlier, *study.space.unlearned):
            change = study.scores.test[seed, prefix][task] - study.scores.test[seed, prefix[:-1]][task]
            if math.isfinite(change):
                changes[learned, task].append(change / study.objective.divisor(task))
    names = study.space.names
    return [
        {"learned": names[learned], "on": names[task], "change": fmean(each), "steps": len(each)}
        for (learned, task), each in sorted(changes.items())
    ]


def random_order_of(study: Study[Any]) -> dict[str, float]:
    """Return each task's mean test score after the first seed's random orders. It is empty if there are none."""
    seed = study.first_seed
    paths = [study.recipe(order).steps for order in study.baseline[seed]]
    finals = [study.scores.test[seed, steps] for steps in paths if not study.scores.has_diverged(seed, steps)]
    if study.space.groups or not finals:
        return {}
    return {study.space.names[task]: fmean(scores[task] for scores in finals) for task in finals[0]}


def _spent_on_orders(study: Study[Any]) -> int:
    return max(study.trainings - study.strategies.reserved, trainings_for(study.trained[study.first_seed]))


def _strategy(study: Study[Any], recipe: Recipe) -> dict[str, Any]:
    """Return a strategy's best model, with its scores under each seed under which it did not diverge."""
    steps = recipe.steps
    counted = study.scores.counted(steps)
    seeds = [seed for seed in study.trees if (seed, steps) in study.scores.test]
    finite = [seed for seed in seeds if not study.scores.has_diverged(seed, steps)]
    if study.first_seed not in finite:
        finite = []
    return {
        "name": recipe.name,
        "strategy": recipe.strategy.value,
        "old_rows": recipe.old_rows.value,
        "order": study.space.names_of(recipe.order),
        "trainings": study.strategies.cost(recipe),
        "has_diverged": finite != seeds,
        "validation": _by_name(study, study.scores.validation[steps]) if finite else {},
        "test": [{"seed": seed, "scores": _by_name(study, study.scores.test[seed, steps], counted)} for seed in finite],
    }


def _by_name(study: Study[Any], scores: Scores, tasks: Iterable[int] | None = None) -> dict[str, float]:
    """Return the scores of these tasks, or else all."""
    names = study.space.names
    return {names[task]: scores[task] for task in (scores if tasks is None else tasks)}


def _unvaried(study: Study[Any]) -> str | None:
    """Return the task with which a search began all of its orders, though others could have come there."""
    space = study.space
    orders = set(study.contenders)
    place = len(space.pinned)
    if not study.searches or len(orders) < 2 or space.groups:
        return None
    possible = [task for task in space.numbers if space.precedence.allows(space.pinned, task)]
    tried = {order[place] for order in orders}
    return space.names[tried.pop()] if len(tried) == 1 < len(possible) else None


def _all_runs(study: Study[Any]) -> list[tuple[int, Recipe]]:
    return [(seed, study.recipe(order)) for seed, orders in study.trained.items() for order in orders]


def _diverged(study: Study[Any]) -> Iterator[dict[str, Any]]:
    for seed, recipe in _all_runs(study):
        if study.scores.has_diverged(seed, recipe.steps):
            names = study.space.names_of(recipe.order)
            yield {
                "seed": seed,
                "order": names,
                "after": names[: len(study.scores.until_divergence(seed, recipe.steps))],
                "orderers": _orderers_of(study, seed, recipe.order),
            }


def _orderers_of(study: Study[Any], seed: int, order: Order) -> list[str]:
    """Return the orderers that a run stands for."""
    names = [name for name in study.proposals if study.chosen[name] == order and name != RANDOM]
    return [RANDOM, *names] if order in study.baseline[seed] else names
