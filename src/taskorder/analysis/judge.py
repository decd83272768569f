"""Turns evidence into verdicts. Nothing else decides whether sharing helps or order matters.

This module says which questions are asked, and in what sequence. Each question has its rule in `rules/`, which takes
the verdicts so far and returns them with its own answer filled in. docs/reference/verdicts.md explains the rules.

Two questions sound alike. "Is an order needed?" sets the learner against simple models that are the same after any
order. "Does order matter?" sets the learner's own orders against each other.
"""

from dataclasses import replace

from taskorder.analysis.evidence import Evidence, FewRunsEvidence
from taskorder.analysis.intervals import FEWEST_FOR_A_VERDICT
from taskorder.analysis.rules import chance, enough, order, order_by_few_runs, order_free, sharing, strategy
from taskorder.analysis.verdicts import Answer, Reason, Verdicts
from taskorder.orderers import RANDOM


def judge(evidence: Evidence) -> Verdicts:
    """Return the verdicts on one learner, from its runs on many splits."""
    random_curves = evidence.curves[RANDOM]  # (splits, steps)
    verdicts = Verdicts(
        dataset=evidence.dataset,
        learner=evidence.learner,
        protocol=evidence.protocol,
        metric=evidence.metric.name,
        splits=len(random_curves),
        score=float(random_curves[:, -1].mean()),
        reversed=list(evidence.reversed),  # the orderers that look for the worst order
    )
    verdicts = chance.is_anything_learned(verdicts, evidence)
    if evidence.is_retention:
        verdicts = order_free.is_an_order_needed(verdicts, evidence)
    else:
        verdicts = sharing.does_sharing_help(verdicts, evidence)

    if verdicts.splits < FEWEST_FOR_A_VERDICT:
        return _with_too_few_splits(verdicts, evidence)
    models_above_chance = verdicts.above_chance
    if evidence.learner not in models_above_chance:
        return _with_nothing_learned(verdicts, evidence)

    verdicts = order.does_order_matter(verdicts, evidence)
    if evidence.is_retention:
        return verdicts
    return enough.how_many_tasks(verdicts, evidence)


def judge_few_runs(evidence: FewRunsEvidence) -> Verdicts:
    """Return the verdicts on one learner, from few runs on one split."""
    verdicts = Verdicts(
        dataset=evidence.dataset,
        learner=evidence.learner,
        protocol="retention",
        metric=evidence.table.metric.name,
        splits=1,
        reversed=list(evidence.reversed),
    )
    verdicts = strategy.which_strategy_wins(verdicts, evidence)
    verdicts = order_free.is_an_order_needed_by_few_runs(verdicts, evidence)
    verdicts = order_by_few_runs.what_does_the_winner_gain(verdicts, evidence)
    verdicts = order_by_few_runs.does_order_matter(verdicts, evidence)
    # If nothing is learned, this takes back the answer on order. It comes last so that the runs' figures stay.
    return chance.is_anything_learned_by_few_runs(verdicts, evidence)


def _with_too_few_splits(verdicts: Verdicts, evidence: Evidence) -> Verdicts:
    """Give figures but no answers: add the leading orderer's gain, and leave `order` unclear.

    What the rules on chance, sharing and order-free models have concluded is taken back.
    """
    measured = order.does_order_matter(verdicts, evidence)
    return replace(
        verdicts,
        reason=Reason.FEW_SPLITS,
        orderer=measured.orderer,
        gain=measured.gain,
        gain_low=measured.gain_low,
        gain_high=measured.gain_high,
        sharing=Answer.UNCLEAR,
        beats_line=Answer.UNCLEAR,
        better_learner=None,
        above_chance=[],
    )


def _with_nothing_learned(verdicts: Verdicts, evidence: Evidence) -> Verdicts:
    """Give no verdict on order. If no other model beats chance either, there is nothing to share."""
    if not evidence.is_retention and not verdicts.above_chance:
        verdicts = replace(verdicts, sharing=Answer.NO)
    return replace(verdicts, reason=Reason.CHANCE)
