"""Which strategy wins, and is its lead more than the luck of runs and of test rows?"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from taskorder.analysis.evidence import FewRunsEvidence
from taskorder.analysis.few_runs import RunTable
from taskorder.analysis.luck import Variance, total
from taskorder.analysis.rules.common import RISK
from taskorder.analysis.strategies import StrategyRuns, winner_and_rival
from taskorder.analysis.verdicts import Answer, Verdicts

RISK_OF_EACH_TEST = RISK / 2
"""A lead is clear if it passes either of two tests."""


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
    is_clear = _is_far_beyond_the_spread(first_lead, table, rows_luck)
    lead = first_lead
    if further_leads:
        lead = float(np.mean(further_leads))
        is_clear = lead > 0 and (is_clear or _lasts(lead, len(further_leads), table, ranked, rows_luck))
    return replace(
        verdicts,
        strategy_is_better=Answer.YES if is_clear else Answer.UNCLEAR,
        strategy_lead=lead,
        strategy_seeds=len(further_leads),
    )


def _is_far_beyond_the_spread(lead: float, table: RunTable, rows_luck: Variance) -> bool:
    """Test a lead under the seed that chose the winner.

    The spread of that seed's orders bounds the luck of a run. The risk is shared among all that could have won.
    """
    orders = table.runs.retained[table.is_choosing].to_numpy()
    if len(orders) < 2:
        return False
    runs_luck = Variance(float(orders.var(ddof=1)), len(orders) - 1)
    return _exceeds(lead, total([runs_luck, rows_luck]), RISK_OF_EACH_TEST / (len(table.strategies) - 1))


def _lasts(lead: float, seeds: int, table: RunTable, ranked: list[StrategyRuns], rows_luck: Variance) -> bool:
    """Test a lead under further seeds. The luck of a run is measured on all models that were trained again."""
    repeated = [runs.to_numpy() for _, runs in table.runs.groupby("order").retained]
    repeated += [
        np.array(list(map(table.objective.value, each.tests.values()))) for each in ranked if not each.is_best_order
    ]
    freedom = sum(len(runs) - 1 for runs in repeated)
    variance = math.fsum(len(runs) * runs.var() for runs in repeated) / freedom
    return _exceeds(lead, total([Variance(variance / seeds, freedom), rows_luck]), RISK_OF_EACH_TEST)


def _exceeds(lead: float, luck: Variance, risk: float) -> bool:
    """Return whether a difference of two scores, each with this luck, passes Student's one-sided test."""
    return bool(lead > stdtrit(min(luck.freedom, 1e9), 1 - risk) * math.sqrt(2 * luck.value))
