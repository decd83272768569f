"""Which strategy is named, and when its lead is called clear, in worlds where the truth is known."""

import numpy as np
import pytest

from benchmarks.trees import strategies
from benchmarks.trees.deals import MODELS, deals_of
from taskorder.core.strategies import Strategy
from tests import worlds


class Ahead(worlds.Formula):
    """The mixed model is better by a `lead`, under the `seeds` that are given or else under all."""

    def __init__(self, number, lead, seeds=range(10)):
        super().__init__("lucky_run", number)
        self.lead = lead
        self.seeds = seeds

    def score(self, seed, order, split, task, strategy=None):
        is_ahead = strategy == "mixed" and seed in self.seeds
        return super().score(seed, order, split, task, strategy) + self.lead * is_ahead


def judged(world, chosen, budget):
    space = worlds.space_for(worlds.TASKS, world.number)
    return worlds.judged(worlds.studied(world, space, budget, strategies=chosen))


@pytest.mark.parametrize("kind", ["lucky_run", "lucky_rows"])
def test_equal_strategies_are_seldom_told_apart(kind):
    found = [judged(worlds.Formula(kind, number), list(Strategy), 31) for number in range(40)]
    assert len({each.strategy for each in found}) > 3
    assert sum(each.strategy_is_better == "yes" for each in found) <= 2


def test_a_lead_far_beyond_the_spread_needs_no_second_seed():
    found = judged(Ahead(0, lead=0.6), ["sequence", "mixed"], 20)
    assert (found.strategy, found.strategy_is_better, found.strategy_seeds) == ("mixed", "yes", 0)


def test_further_seeds_confirm_a_smaller_lead_and_measure_it():
    once, again = (
        [judged(Ahead(n, lead=0.12), ["sequence", "mixed"], budget) for n in range(10)] for budget in (20, 150)
    )
    clear = [sum(each.strategy_is_better == "yes" for each in found) for found in (once, again)]
    assert clear[0] < 5 < clear[1]
    assert np.mean([each.strategy_lead for each in again]) == pytest.approx(0.12, abs=0.02)


def test_a_lead_that_is_gone_under_the_next_seed_is_not_clear():
    found = [judged(Ahead(number, lead=0.6, seeds=[0]), ["sequence", "mixed"], 45) for number in range(10)]
    assert [each.strategy_is_better for each in found] == ["unclear"] * 10


@pytest.mark.parametrize("allowed", [strategies.RECORDED, strategies.RECORDED[:-1]])
def test_on_real_models_the_strategy_that_is_named_is_within_a_point_of_the_best(allowed):
    deals = [deal for model in MODELS for deal in deals_of(model)]
    best = [max(map(strategies.worth(deal, draws=6).get, allowed)) for deal in deals]
    assert np.mean(best) - np.mean([strategies.named(deal, allowed, draws=6) for deal in deals]) < 0.01
