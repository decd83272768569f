"""What a study says of the ways to train: which to use, what that is worth, and how it stands beside the start."""

from collections.abc import Mapping, Sequence
from typing import Any

from taskorder.analysis.strategies import StrategyRuns, strategies_of, winner_and_rival
from taskorder.analysis.verdicts import Answer, Verdicts
from taskorder.core.strategies import OldRows, Strategy
from taskorder.report.units import Units
from taskorder.report.verdicts import counted, listing, order_text, units_of

ADVICE = {
    "sequence": "learn the tasks one after another",
    "replay": "learn the tasks one after another with replay",
    "mixed": "train on all tasks mixed",
    "merged": "train on each task alone, and merge the models",
    "averaged": "learn the tasks one after another, and average the checkpoints",
    "reviewed": "learn the tasks one after another, and then review a sample of all",
    "replay+averaged": "learn the tasks one after another with replay, and average the checkpoints",
    "replay+reviewed": "learn the tasks one after another with replay, and then review a sample of all",
}
MAX_TASKS_TOLD = 5


def decision(found: Verdicts, account: Mapping[str, Any]) -> list[str]:
    """Return the lines that open the answer, if several strategies were tried."""
    ranked = strategies_of(account)
    units = units_of(found)
    winner, rival = winner_and_rival(ranked)
    scores = {name: units.phrase(score) for name, score in found.strategy_scores.items()}
    against = f"the next best strategy, {rival.name}"
    if rival.is_best_order:
        against = "the best order found" + (", with replay" if rival.strategy == Strategy.REPLAY else "")
    advice = ADVICE[winner.name]
    return [
        f"{advice[0].upper()}{advice[1:]}: {scores[winner.name]}, against {scores[rival.name]} for {against}.",
        _sureness(found, units),
        *_with_fewer_rows(ranked, scores, account["winner"]["order"]),
    ]


def _sureness(found: Verdicts, units: Units) -> str:
    lead = found.strategy_lead or 0
    if not found.strategy_seeds:
        if found.strategy_is_better == Answer.YES:
            return "That lead is clear: it is far beyond the spread of the runs so far."
        if lead > 0:
            return "The runs are too few, or too far apart, to rule out that this lead is luck."
        return "It was the best on the validation rows, but it has no lead on the test rows."
    again = f"Trained again under {counted(found.strategy_seeds, 'other seed')}"
    if found.strategy_is_better == Answer.YES:
        return f"That lead is clear. {again}, it is {units.size_of(lead)}."
    if lead > 0:
        return f"{again}, it leads by {units.size_of(lead)}, which luck may explain."
    return f"{again}, it has no lead, so its first run may have been lucky."


def _with_fewer_rows(ranked: list[StrategyRuns], scores: Mapping[str, str], best_order: Sequence[str]) -> list[str]:
    """Give the best way for a user who can keep only a few old rows, and for one who can keep none."""

    def advice(runs: StrategyRuns) -> str:
        order = f" That is in the order {order_text(runs.order)}." if runs.order not in ([], best_order) else ""
        return f"{ADVICE[runs.name]}: {scores[runs.name]}.{order}"

    winner = ranked[0]
    if winner.old_rows == OldRows.NONE:
        return ["It needs no rows of earlier tasks."]
    with_few = next(each for each in ranked if each.old_rows != OldRows.ALL)
    if with_few.old_rows == OldRows.NONE:
        return [f"If only a few old rows can be kept, or none, {advice(with_few)}"]
    lines = [f"If only a few old rows can be kept, {advice(with_few)}"]
    if with_few is winner:
        lines = ["It needs only a few rows of earlier tasks."]
    with_none = next((each for each in ranked if each.old_rows == OldRows.NONE), None)
    return [*lines, f"If none can be kept, {advice(with_none)}"] if with_none else lines


def beside_the_start(found: Verdicts, account: Mapping[str, Any]) -> list[str]:
    """Say what the winner has gained over the start model, and what it has cost the tasks that are only scored."""
    if found.start_score is None:
        return []
    units = units_of(found)
    start = account["start"]
    winner = strategies_of(account)[0]
    gain = found.strategy_scores[winner.name] - found.start_score
    before = f"Before any training, {start['name']} has {units.with_article} of {units.phrase(found.start_score)}"
    lines = [f"{before}, so training gains {units.size_of(gain)}."]
    if gain <= 0:
        lines = [f"{before}, so even the best training does not pay."]
    only_scored = [task for task in winner.test if task not in account["winner"]["order"]]
    for task in only_scored[:MAX_TASKS_TOLD]:
        ends = [
            Units(units.metric, start["scores"][task]).phrase(each[task]) for each in (start["scores"], winner.test)
        ]
        lines.append(f"The task '{task}' is only scored, and goes from {ends[0]} to {ends[1]}.")
    return lines


def left_out(account: Mapping[str, Any]) -> list[str]:
    """Say what has no score, and what to do for it: strategies that diverged or were not tried, and the start."""
    lines = []
    entries = account.get("strategies", ())
    diverged = [
        each["name"] for each in entries if each["has_diverged"] and each["name"] != account["winner"]["strategy"]
    ]
    if diverged:
        lines.append(f"A score was not finite under {listing(diverged)}, and the figures leave those runs out.")
    log = account.get("start", {}).get("log")
    if log:
        lines.append(f"The score command gave the start model no score. In the result folder, its log is {log}")
    by_fix: dict[str, list[str]] = {}
    for name, fix in account.get("untried", {}).items():
        by_fix.setdefault(fix, []).append(name)
    for fix, names in by_fix.items():
        if names == [Strategy.MIXED]:
            lines.append(f"Mixing all tasks was not tried, and it often beats any order. To try it, {fix}.")
        else:
            lines.append(f"To try {listing(names)} too, {fix}.")
    return lines
