"""The one place that decides whether sharing helps and order matters. See docs/reference/verdicts.md."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri, stdtr

from taskorder.analysis.evidence import CHANCE, Evidence
from taskorder.analysis.few_runs import RunTable
from taskorder.analysis.intervals import FEWEST_FOR_A_VERDICT, interval, mean_interval
from taskorder.analysis.landscape import anova, variances
from taskorder.analysis.luck import doubt_beyond_luck
from taskorder.analysis.savings import savings
from taskorder.analysis.standings import ALONE, CENTRED, LINES, POOLED, SLIGHT, error_of, is_above, is_error, lead
from taskorder.analysis.summary import estimate, measures
from taskorder.analysis.verdicts import Answer, Reason, Verdicts, figure
from taskorder.core.arrays import Floats, early_mean
from taskorder.orderers import RANDOM

RISK = 0.05  # of calling any of the orderers clearly better or worse, when none is
RISK_IF_ALIKE = 0.001
LASTING = 0.5  # among tasks that look alike, this share of a gain must be left on other rows
LITTLE = 0.1  # of the error: among tasks that look alike, order is worth no more
RISK_OF_CHANCE = 0.005  # several models are tried, and one model's scores on different tasks are correlated
HALF_A_POINT = 0.005
WELL_AHEAD = 0.05
"""A share of the error. Where all tasks are tested on one period, its luck can give a smaller lead."""
REACH = 2  # a good order lies about so many standard deviations above the mean of random ones
OWN_LEAD = 0.15  # under retention, tasks differ if the one just learned has this share less error than the others
NOISE_FREEDOM = 4  # among few runs, seeds get effects of their own only if so many degrees of freedom remain


class _Effect(NamedTuple):
    """An orderer's paired differences from Random."""

    seen: Floats
    other_rows: Floats

    @property
    def doubt(self) -> float:
        """The p-value that both are on the same side of 0."""
        if not self.seen.mean() * self.other_rows.mean() > 0:
            return 1.0
        return max(map(_p_value, self))


def judge(evidence: Evidence) -> Verdicts:
    found: dict[str, Any] = {key: getattr(evidence, key) for key in ("dataset", "learner", "protocol", "metric")}
    found |= _against_order_free(evidence) if evidence.order_free else {}
    if evidence.few_runs is not None:
        order = _order_against_luck(evidence, evidence.few_runs)
        return Verdicts(**found | _few_runs_gain(evidence, evidence.few_runs) | order | _few_at_chance(evidence))
    random = evidence.curves[RANDOM]
    found |= {"splits": len(random), "score": float(random[:, -1].mean()), "reversed": list(evidence.reversed)}
    found |= _against_chance(evidence) | (_sharing(evidence) if ALONE in evidence.served else {})
    order = _order(evidence)
    if len(random) < FEWEST_FOR_A_VERDICT:
        found |= {"sharing": Answer.UNCLEAR, "beats_line": Answer.UNCLEAR, "better_learner": None, "above_chance": []}
        found |= {key: order.get(key) for key in ("orderer", "gain", "gain_low", "gain_high")}
        return Verdicts(**found, reason=Reason.FEW_SPLITS)
    if evidence.learner not in found["above_chance"]:
        if evidence.scores and not found["above_chance"]:
            found["sharing"] = Answer.NO
        return Verdicts(**found, reason=Reason.CHANCE)
    return Verdicts(**found | order | _tasks_needed(evidence, order))


def _against_chance(evidence: Evidence) -> dict[str, Any]:
    models = [name for name in evidence.served if name not in (CHANCE, CENTRED)]
    if CHANCE not in evidence.served:  # the runs are borrowed from a release that did not measure it
        return {"above_chance": models or [evidence.learner]}
    chance = evidence.paired(CHANCE)
    above = [name for name in models if _beats_chance(evidence.paired(name), chance, evidence)]
    if evidence.protocol == "retention":  # it must also keep something of what it learned, in some order
        level = np.nanmean(evidence.served[CHANCE], axis=1)
        kept = any(is_above(curves[:, -1], level, evidence.metric, SLIGHT) for curves in evidence.curves.values())
        above = above if kept else []
    return {"chance": float(chance.mean()), "above_chance": above}


def _beats_chance(scores: Floats, chance: Floats, evidence: Evidence) -> bool:
    """Splits of the same rows share their luck, so over those the lead must be large beside its own spread."""
    gains = scores - chance
    sure = _p_value(gains) < RISK_OF_CHANCE and (evidence.by_task or gains.mean() > gains.std())
    return sure and lead(scores, chance, evidence.metric) >= SLIGHT


def _against_order_free(evidence: Evidence) -> dict[str, Any]:
    """A user's own score is taken for an accuracy if it can be one."""
    lines, metric, few = evidence.order_free, evidence.metric, evidence.few_runs is not None
    best, top = max(evidence.rivals, key=np.mean), max(lines.values(), key=np.mean)

    def beats(one: Floats, other: Floats) -> bool:
        if not few:
            return is_above(one, other, metric, SLIGHT)
        large = lead(one, other, metric) >= 2 * LITTLE and (is_error(metric) or (one - other).mean() >= LITTLE / 2)
        return large or is_above(one, other, metric, SLIGHT)  # few tasks cannot make even a large lead clear

    near = [name for name, own in lines.items() if own is top or lead(top, own, metric) < SLIGHT]
    line = next((name for name in near if beats(lines[name], best)), near[0])
    answer = Answer.NO if beats(lines[line], best) else Answer.YES if beats(best, top) else Answer.UNCLEAR
    scores = {name: float(own.mean()) for name, own in lines.items()}
    comparable = is_error(metric) or 0 <= best.min() <= best.max() <= 1
    found = {"scores": scores, "line": line, "best_score": float(best.mean())}
    return found | {"beats_line": answer if comparable else Answer.UNCLEAR}


# Sharing.


def _sharing(evidence: Evidence) -> dict[str, Any]:
    """Other learners have no say in it, so that it does not depend on which were run."""
    learner, metric, ends = evidence.learner, evidence.metric, {name: evidence.paired(name) for name in evidence.served}
    alone = max((ends[line] for line in (ALONE, CENTRED) if line in ends), key=np.mean)
    ranked = sorted([learner, *LINES.keys() - {ALONE}], key=lambda name: (-ends[name].mean(), name))
    gaining = [name for name in ranked if _beats_alone(name, ends, metric)]
    leads = {name: lead(ends[name], alone, metric) for name in ranked}
    helped = [name for name in gaining if leads[name] >= (WELL_AHEAD if evidence.timed else 2 * SLIGHT)]
    best = learner if learner in helped else (helped or ranked)[0]
    answer = Answer.YES if helped else Answer.UNCLEAR if gaining or leads[best] >= WELL_AHEAD else Answer.NO
    gain = dict(zip(("gain", "low", "high"), map(figure, mean_interval(ends[best] - ends[ALONE])), strict=True))
    found = {"sharing": answer, "shared_by": best} | {f"sharing_{key}": value for key, value in gain.items()}

    top = max(LINES, key=lambda line: ends[line].mean())
    line = next(
        line
        for line in LINES
        if lead(ends[top], ends[line], metric) < SLIGHT and (line == top or ends[line].mean() >= ends[learner].mean())
    )
    beats = Answer.NO if is_above(ends[line], ends[learner], metric) else Answer.UNCLEAR
    rivals = [name for name in evidence.scores if name not in LINES and is_above(ends[name], ends[learner], metric)]
    return found | {
        "scores": {name: score for name, score in evidence.scores.items() if name != learner},
        "line": line,
        "beats_line": Answer.YES if is_above(ends[learner], ends[top], metric) else beats,
        "better_learner": max(rivals, key=lambda name: ends[name].mean(), default=None),
    }


def _beats_alone(name: str, ends: dict[str, Floats], metric: str) -> bool:
    """Unrelated tasks still share the mean of their target, so that alone does not count."""
    ours, alone, centred = ends[name], ends[ALONE], ends.get(CENTRED, ends[ALONE])
    beyond_the_mean = is_above(ours, centred, metric, SLIGHT) or lead(ours, centred, metric) >= 2 * SLIGHT
    return is_above(ours, alone, metric, SLIGHT) and beyond_the_mean


# Order.


def _order(evidence: Evidence) -> dict[str, Any]:
    random, deviations = early_mean(evidence.curves[RANDOM]), _spread(evidence)
    error = error_of(random, evidence.metric)
    least = _least(evidence, error)
    effects = {
        name: _Effect(early_mean(curves) - random, evidence.other_rows[name] - evidence.other_rows[RANDOM])
        for name, curves in evidence.curves.items()
        if name != RANDOM
    }
    large = any(abs(own.other_rows.mean()) > LITTLE * error and own.doubt < RISK for own in effects.values())
    alike = _look_alike(evidence) and not large  # luck gives no more than a little
    gains = dict(sorted(((name, float(own.seen.mean())) for name, own in effects.items()), key=lambda pair: -pair[1]))
    clear = [name for name in _sure(effects, alike) if abs(gains[name]) >= least]
    better, worse = ({name: g for name, g in gains.items() if name in clear and sign * g > 0} for sign in (1, -1))
    found: dict[str, Any] = {"better": better, "worse": worse, "spread": figure(deviations.mean())}
    if gains:
        only_worst = set(gains) <= set(evidence.reversed)
        found["orderer"] = name = [*better, *reversed(worse), *(reversed(gains) if only_worst else gains)][0]
        found |= zip(("gain", "gain_low", "gain_high"), map(figure, mean_interval(effects[name].seen)), strict=True)
        found["gain_on_other_rows"] = figure(effects[name].other_rows.mean())
    if clear:
        return found | {"order": Answer.YES, "reason": Reason.GAIN if better else Reason.LOSS}
    if any(
        np.isnan(own.other_rows).any() and _p_value(own.seen) < RISK and abs(gains[name]) >= least
        for name, own in effects.items()
    ):
        return found | {"reason": Reason.UNCHECKED}
    spread = REACH * _at_most(deviations)
    if alike and effects:  # under transfer, random orders differ by the luck of their first task's rows
        lasting = [_at_most(own.other_rows) for own in effects.values()]
        bound = figure(np.max([*lasting, spread] if evidence.matrices is not None and spread > 0 else lasting))
        small = bound is not None and bound <= LITTLE * error
        return found | {"order": Answer.NO if small else Answer.UNCLEAR, "reason": Reason.ALIKE, "bound": bound}
    bound = figure(np.max([spread, *(_at_most(own.seen) for own in effects.values())]))
    if bound is not None and bound <= least:
        return found | {"order": Answer.NO, "reason": Reason.BOUNDED, "bound": bound}
    return found | {"reason": Reason.NOISE, "bound": bound}


def _least(evidence: Evidence, error: float) -> float:
    """The least gain that is worth having. An early lead is a mean over the curve, and so is smaller."""
    slight = SLIGHT * error
    if evidence.protocol == "transfer":
        return slight / 2
    return slight if is_error(evidence.metric) else max(slight, HALF_A_POINT)


def _sure(effects: dict[str, _Effect], alike: bool) -> list[str]:
    """By Holm's method. Even among identical tasks an orderer gains, by picking those whose rows happen to be lucky."""
    ranked, sure = sorted(effects, key=lambda name: effects[name].doubt), []
    for rank, name in enumerate(ranked):
        if effects[name].doubt * (len(ranked) - rank) > (RISK_IF_ALIKE if alike else RISK):
            break
        if not alike or abs(effects[name].other_rows.mean()) >= LASTING * abs(effects[name].seen.mean()):
            sure.append(name)
    return sure


def _look_alike(evidence: Evidence) -> bool:
    """Whether one model serves all tasks about as well as a model for each, and none has far more rows."""
    if evidence.uneven:
        return False
    if evidence.matrices is not None:
        after = evidence.matrices[:, :, 1:]
        own = after.diagonal(axis1=2, axis2=3)
        others = (after.sum(axis=3) - own) / (own.shape[2] - 1)
        return lead(own, others, evidence.metric) < OWN_LEAD  # NaN, if a task has a model only once it is learned
    pooled, models = evidence.paired(POOLED), [evidence.learner, *LINES]
    return not any(is_above(evidence.paired(name), pooled, evidence.metric, 2 * SLIGHT) for name in models)


def _spread(evidence: Evidence) -> Floats:
    """In each split, the standard deviation between random orders. The seed's noise counts in, which errs safely."""
    every = np.concatenate(list(evidence.curves.values()), axis=1)
    if evidence.random_orders is not None and evidence.random_orders.shape[1] > 1:
        return evidence.random_orders.std(axis=1, ddof=1)
    level = every.shape[1] > 1 and np.allclose(every, every[:, :1], rtol=1e-12, atol=0)
    return np.full(len(every), 0.0 if level else np.nan)


def _at_most(differences: Floats) -> float:
    """The far end of the interval, on either side of 0."""
    return float(np.abs(mean_interval(differences)[1:]).max())


def _p_value(differences: Floats) -> float:
    """Of Student's test. The bootstrap has too few resamples for the small values that Holm's method asks for."""
    error = pd.Series(differences).sem()
    if not error > 0:
        return float(not (error == 0 and differences.mean()))
    return float(2 * stdtr(len(differences) - 1, -abs(differences.mean()) / error))


def _few_runs_gain(evidence: Evidence, table: RunTable) -> dict[str, Any]:
    """Return the figures on the order that won. The test scores had no say in which one did."""
    found: dict[str, Any] = {"splits": 1, "reversed": list(evidence.reversed)}
    summary = table.summaries["summary"].set_index("orderer")
    if RANDOM in summary.index:
        found["score"] = float(summary.retained[RANDOM])
    if table.winner is None:
        return found
    if table.winner != RANDOM:
        found["orderer"] = table.winner
        found |= {key: figure(summary[key][table.winner]) for key in ("gain", "gain_low", "gain_high")}
    has_won = table.is_choosing & (table.runs.order == tuple(table.about["winner"]["order"]))
    others = table.runs.retained[~has_won]
    found["winner_score"] = figure(table.runs.retained[has_won].mean())
    return found | {"others_low": figure(others.min()), "others_high": figure(others.max())}


def _few_at_chance(evidence: Evidence) -> dict[str, Any]:
    """Few tasks cannot make even a large lead clear, so that counts too."""
    if CHANCE not in evidence.served:
        return {}
    (ours,), (chance,) = evidence.served[evidence.learner], evidence.served[CHANCE]
    if is_above(ours, chance, evidence.metric, SLIGHT) or lead(ours, chance, evidence.metric) >= 2 * LITTLE:
        return {"chance": float(chance.mean()), "above_chance": [evidence.learner]}
    figures = {"score": float(ours.mean()), "chance": float(chance.mean()), "bound": None}
    return figures | {"order": Answer.UNCLEAR, "reason": Reason.CHANCE}


def _order_against_luck(evidence: Evidence, table: RunTable) -> dict[str, Any]:
    """Decide from few runs whether order matters."""
    runs = table.numbered
    means = pd.Series(runs.retained).groupby(runs.orders).mean()
    found: dict[str, Any] = {"runs": len(runs.retained), "orders": len(means), "spread": figure(means.std())}
    if len(means) == 1:
        return found | {"reason": Reason.ONE_ORDER}
    least = HALF_A_POINT * abs(means.mean())  # a user's score has no known scale
    if evidence.metric in ("accuracy", "minus RMSE"):
        least = _least(evidence, error_of(runs.retained, evidence.metric))

    found["reason"] = Reason.ONE_SEED
    parts = variances(runs)
    squares = anova(runs, NOISE_FREEDOM)
    if parts and squares:
        found["spread"] = max(0.0, parts.order) ** 0.5
        found["seed_spread"] = parts.seed**0.5
        found["rows_spread"] = table.rows_luck.value**0.5
        found["test_rows"] = table.assumed_test_rows
        alike = evidence.matrices is not None and _look_alike(evidence)
        risk = RISK_IF_ALIKE if alike else RISK
        is_worth_having = REACH * found["spread"] >= least
        if is_worth_having and table.ranks_agree and doubt_beyond_luck(squares, table.rows_luck, table.endings) < risk:
            return found | {"order": Answer.YES, "reason": Reason.SPREAD}
        found["reason"] = Reason.ROWS if is_worth_having and parts.doubt < RISK else Reason.NOISE

    drawn = table.random_orders  # a search's orders are too alike to bound the rest
    if len(drawn) > 2 and not table.about.get("diverged"):
        spread = max(drawn.std(ddof=1), means.std())  # luck counts in, which errs safely
        freedom = len(drawn) - 1
        found["bound"] = REACH * float(spread * np.sqrt(freedom / chdtri(freedom, 1 - RISK)))
        if found["bound"] <= least:
            return found | {"order": Answer.NO, "reason": Reason.BOUNDED}
    return found


def _tasks_needed(evidence: Evidence, order: dict[str, Any]) -> dict[str, Any]:
    """Under transfer, and only where Random's curve clearly rises."""
    random = evidence.curves[RANDOM]
    if order["reason"] == Reason.UNCHECKED or not is_above(random[:, -1], random[:, 0], evidence.metric):
        return {}
    mean = random.mean(axis=0)
    usual = float(savings(mean, mean).needed[-1])
    found = {"enough": usual, "enough_at_random": usual, "steps": len(mean)}
    if order["reason"] != Reason.GAIN:
        return found
    saved = estimate(random, evidence.curves[order["orderer"]])
    low, high = map(figure, interval(measures(saved.samples)["average"], len(random)))
    saving = {"saving": figure(measures(saved.whole)["average"]), "saving_low": low, "saving_high": high}
    return found | saving | {"enough": min(usual, float(saved.whole.needed[-1]))}
