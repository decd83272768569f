"""The few lines that open an answer: what to do about the order, and what that is worth. It decides nothing."""

from taskorder.analysis.intervals import FEWEST_FOR_A_VERDICT
from taskorder.analysis.standings import LINES, ORDER_FREE
from taskorder.analysis.verdicts import Answer, Reason, Verdicts
from taskorder.report.phrases import at_its_best, gain_over_random, opening_order_name, order_name, units_of
from taskorder.report.tables import bracketed

CANNOT_TELL = "The runs cannot tell whether order matters"
_FROM_FEW_RUNS = {
    Reason.SPREAD: "Order matters: orders differ by more than lucky seeds and lucky test rows can explain.",
    Reason.ROWS: f"{CANNOT_TELL}. Orders differ under every seed, but lucky test rows may be the cause.",
    Reason.NOISE: f"{CANNOT_TELL}, because the seed may explain the differences between orders.",
    Reason.ONE_SEED: f"{CANNOT_TELL}, because no order was run under two seeds.",
    Reason.ONE_ORDER: "Only one order was run, so there is no verdict on order.",
}


def decision(found: Verdicts) -> list[str]:
    """Return the lines of the decision."""
    return [*_no_order_needed(found), *_on_order(found)]


def is_fair_choice(found: Verdicts) -> bool:
    """Return whether an orderer that is not confirmed still leads early on, without needing more tasks."""
    return found.order == Answer.UNCLEAR and (found.gain_low or 0) > 0 and (found.saving or 0) >= 0


def _no_order_needed(found: Verdicts) -> list[str]:
    if found.best_score is None or found.beats_line != Answer.NO or not found.line:
        return []
    units = units_of(found)
    model = "If your score is accuracy, a model" if units.metric.is_users else "A model"
    score = units.phrase(found.scores[found.line])
    return [
        f"{model} that needs no order does better: {found.line}, which is {ORDER_FREE[found.line]} on the features.",
        f"{found.line} retains {units.with_article} of {score}, "
        f"and {found.learner} retains {units.phrase(found.best_score)} {at_its_best(found)}.",
        f"The next lines apply if you keep {found.learner}.",
    ]


def _on_order(found: Verdicts) -> list[str]:
    if found.reason == Reason.UNTESTED:
        return ["The value of this order could not be tested."]
    if found.reason == Reason.CHANCE:
        return _at_chance(found)
    if found.reason == Reason.BOUNDED:
        bound = units_of(found).at_most(found.bound or 0)
        return [f"Any order will do: order is worth less than {bound}, with 95% confidence.", *_winner(found)]
    if found.runs:
        return [_FROM_FEW_RUNS[found.reason], *_winner(found)]
    lines = _clear(found) if found.order == Answer.YES else _not_clear(found)
    if found.protocol != "transfer" or found.sharing == Answer.YES or found.reason == Reason.FEW_SPLITS:
        return lines
    if found.sharing == Answer.NO:
        return ["Fit each task alone, because sharing does not help. The next lines apply if you do share.", *lines]
    if found.reason == Reason.GAIN:
        lines.append(f"However, fitting each task alone does about as well as {found.learner} does in the end.")
    return lines


def _at_chance(found: Verdicts) -> list[str]:
    units = units_of(found)
    assert units.metric.chance  # or there would be no such verdict
    chance = units.metric.chance.value
    others = [LINES.get(name, name) for name in found.above_chance]
    first = "Do not rely on this model."
    if found.protocol == "transfer":
        first = f"Use {others[0]} instead." if others else "Nothing can be learned from these features."
    return [
        f"{first} {found.learner} is not clearly better than {chance}, so there is no verdict on order.",
        (
            f"Its {units.name} is {units.phrase(found.score or 0)}, against {units.phrase(found.chance or 0)} "
            f"for {chance}."
        ),
    ]


def _gain(found: Verdicts) -> str:
    if not found.orderer:
        return "No orderer was compared with a random order."
    return f"{opening_order_name(found)} {gain_over_random(found)}."


def _clear(found: Verdicts) -> list[str]:
    if found.reason == Reason.GAIN:
        first = f"Order matters: learn the tasks in {order_name(found)}."
    elif found.orderer in found.reversed:
        first = f"Order matters: avoid {order_name(found)}, or use it as a stress test."
    else:
        first = f"Order matters: avoid {order_name(found)}. No orderer is confirmed to beat a random order."
    if found.saving is None or found.saving_low is None or found.saving_high is None:
        return [first, _gain(found)]
    interval = bracketed(found.saving_low, found.saving_high, ".0f")
    saving = f"{found.saving:.0f}% fewer tasks than a random order (95% interval {interval})"
    return [first, f"That order reaches the same scores with {saving}."]


def _not_clear(found: Verdicts) -> list[str]:
    if found.reason == Reason.FEW_SPLITS:
        return [f"A verdict needs {FEWEST_FOR_A_VERDICT} splits, and this run has {found.splits}.", _gain(found)]
    if found.reason == Reason.UNCHECKED:
        return [
            f"{CANNOT_TELL}, because the orders were not checked on other rows.",
            _gain(found),
            "Lucky rows can cause such a gain. If the runs come from a baseline, run without it to get a verdict.",
        ]
    if found.reason == Reason.ALIKE:
        return _alike(found)
    if is_fair_choice(found):
        choice = f"{opening_order_name(found)} is a fair choice, but is not confirmed."
        doubt = " That gain may come from lucky rows, or be too small to matter."
    else:
        choice = "No order is confirmed to beat a random order."
        doubt = " However, it needs more tasks to reach the higher scores." if (found.gain_low or 0) > 0 else ""
    return [f"{CANNOT_TELL}. {choice}", _gain(found) + doubt]


def _alike(found: Verdicts) -> list[str]:
    gain = _gain(found)
    leads = (found.gain_low or 0) > 0
    if leads and (found.gain_on_other_rows or 0) < (found.gain or 0) / 2:
        gain += " That gain comes from picking tasks whose rows happen to be lucky."
    if found.order == Answer.NO:
        bound = units_of(found).at_most(found.bound or 0)
        return ["Any order will do: the tasks look alike.", f"Apart from luck, order is worth less than {bound}.", gain]
    return ["The tasks look alike, and no order is clearly better than a random order.", gain]


def _winner(found: Verdicts) -> list[str]:
    """Give the winning run's test score, and its order's gain if further seeds have measured that."""
    if found.winner_score is None:
        return []
    units = units_of(found)
    run = "The run of the best order" if len(found.strategy_scores) > 1 else "The winning run"
    scores = f"{run} has {units.with_article} of {units.phrase(found.winner_score)} on the test set."
    if found.others_low is not None and found.others_high is not None:
        ends = sorted((found.others_low, found.others_high), key=units.shown)
        others = "The other orders" if len(found.strategy_scores) > 1 else "The other runs"
        scores += f" {others} have {' to '.join(dict.fromkeys(map(units.phrase, ends)))}."
    if found.gain is None:
        return [scores]
    return [scores, f"Trained again under other seeds, {order_name(found)} {gain_over_random(found)}."]
