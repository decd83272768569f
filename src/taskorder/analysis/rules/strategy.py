"""Which strategy wins, and is its lead more than the luck of runs and of test rows?"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from taskorder.analysis.evidence import FewRunsEvidence
from taskorder.analysis.few_runs import RunTable
from taskorder.analysis.luck import Variance, total
from taskorder.analysis.rules.common import RISK
from taskorder.analysis.strategies import winner_and_rival
from taskorder.analysis.verdicts import Answer, Verdicts

RISK_OF_EACH_TEST = RISK / 2
"""A lead is clear if it passes under either of two estimates of the luck of a run."""


def which_strategy_wins(verdicts: Verdicts, evidence: FewRunsEvidence) -> Verdicts:
    """Fill in the strategy that is best on the validation rows, and whether the test rows confirm its lead."""
    table = evidence.table
    ranked = table.strategies
    value = table.objective.value
    if "scores" in table.about.get("start", ()):
        verdicts = replace(verdicts, start_score=value(table.about["start"]["scores"]))
    if not ranked:
        return verdicts
    verdicts = replace(
        verdicts, strategy=ranked[0].strategy, strategy_scores={each.name: value(each.test) for each in ranked}
    )
    if len(ranked) == 1:
        return verdicts

    winner, rival = winner_and_rival(ranked)
    first_lead, *further_leads = (
        value(scores) - value(rival.tests[seed]) for seed, scores in winner.tests.items() if seed in rival.tests
    )
    rows_luck = table.rows_luck_among(ranked)
    lead = first_lead
    estimates = [_spread_of_orders(table)]
    if further_leads:
        lead = float(np.mean(further_leads))
        estimates.append(_luck_of_seeds(table).times(1 / len(further_leads)))
    is_clear = any(_exceeds(lead, runs_luck, rows_luck) for runs_luck in estimates)
    return replace(
        verdicts,
        strategy_is_better=Answer.YES if is_clear else Answer.UNCLEAR,
        strategy_lead=lead,
        strategy_seeds=len(further_leads),
    )


def _spread_of_orders(table: RunTable) -> Variance:
    """Return the variance of the first seed's orders, which bounds the luck of a run. One order bounds nothing.

    That the winner is the best of several needs no allowance, since the order that it must beat is one such too.
    """
    orders = table.runs.retained[table.is_choosing].to_numpy()
    return Variance(float(orders.var(ddof=1)), len(orders) - 1) if len(orders) > 1 else Variance(math.inf)


def _luck_of_seeds(table: RunTable) -> Variance:
    """Return the variance between the seeds of one order or strategy, pooled over all that were trained again."""
    repeated = [runs.to_numpy() for _, runs in table.runs.groupby("order").retained]
    for each in table.strategies:
        if not each.is_best_order:
            repeated.append(np.array(list(map(table.objective.value, each.tests.values()))))
    freedom = sum(len(runs) - 1 for runs in repeated)
    return Variance(math.fsum(len(runs) * runs.var() for runs in repeated) / freedom, freedom)


def _exceeds(lead: float, runs_luck: Variance, rows_luck: Variance) -> bool:
    """Return whether a difference of two scores passes Student's test, where each score has both kinds of luck.

    Few runs may be close by chance, so the sum is taken to be known no better than their part of it.
    """
    if math.isinf(runs_luck.value):
        return False
    luck = total([runs_luck, rows_luck])
    freedom = min(luck.freedom, runs_luck.freedom)
    return bool(lead > stdtrit(freedom, 1 - RISK_OF_EACH_TEST / 2) * math.sqrt(2 * luck.value))
