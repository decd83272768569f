"""What a study says of the ways to train: which to use, what that is worth, and how it stands beside the start."""

from collections.abc import Mapping, Sequence
from typing import Any

from taskorder.analysis.strategies import StrategyRuns, strategies_of, winner_and_rival
from taskorder.analysis.verdicts import Answer, Verdicts
from taskorder.core.strategies import OldRows, Strategy
from taskorder.report.phrases import capitalised, counted, listing, order_text, units_of
from taskorder.report.units import Units

ADVICE = {
    "sequence": "learn the tasks one after another",
    "replay": "learn the tasks one after another with replay",
    "mixed": "train on all tasks mixed",
    "merged": "train on each task alone, and merge the models",
    "averaged": "learn the tasks one after another, and average the checkpoints",
    "reviewed": "learn the tasks one after another, and then train briefly on a sample of each",
    "replay+averaged": "learn the tasks one after another with replay, and average the checkpoints",
    "replay+reviewed": "learn the tasks one after another with replay, and then train briefly on a sample of each",
}
MAX_TASKS_TOLD = 5


def decision(found: Verdicts, account: Mapping[str, Any]) -> list[str]:
    """Return the lines that open the answer, if several strategies were tried."""
    ranked = strategies_of(account)
    units = units_of(found)
    winner, rival = winner_and_rival(ranked)
    scores = {name: units.phrase(score) for name, score in found.strategy_scores.items()}
    others = [each.name for each in ranked if each.name not in (winner.name, rival.name)]
    tied = [name for name in others if scores[name] == scores[winner.name]]
    against = f"The next best strategy, {rival.name},"
    if rival.is_best_order:
        against = "The best order with replay" if rival.strategy == Strategy.REPLAY else "The best order found"
    return [
        f"{capitalised(ADVICE[winner.name])}.",
        (
            f"That model has {units.with_article} of {scores[winner.name]} on the test set. "
            f"{against} has {scores[rival.name]}."
        ),
        _sureness(found, units),
        *(f"The strategy {name} ties with the winner on the test set." for name in tied),
        *_with_fewer_rows(ranked, scores, account["winner"]["order"]),
    ]


def _sureness(found: Verdicts, units: Units) -> str:
    lead = found.strategy_lead or 0
    if not found.strategy_seeds:
        if found.strategy_is_better == Answer.YES:
            return "That lead is clear, because it is far larger than the differences between the runs so far."
        if lead > 0:
            return "The lead may be luck, because the runs are too few or vary too much."
        return "The winner was chosen on the validation set, and has no lead on the test set."
    again = f"Trained again under {counted(found.strategy_seeds, 'other seed')}"
    if found.strategy_is_better == Answer.YES:
        return f"That lead is clear. {again}, the winner leads by {units.size_of(lead)}."
    if lead > 0:
        return f"{again}, the winner leads by {units.size_of(lead)}, which luck may explain."
    return f"{again}, the winner has no lead, so its first run may have been lucky."


def _with_fewer_rows(ranked: list[StrategyRuns], scores: Mapping[str, str], best_order: Sequence[str]) -> list[str]:
    """Give the best way for a user who can keep only a few old rows, and for one who can keep none."""

    def advice(runs: StrategyRuns) -> str:
        order = f" Use the order {order_text(runs.order)}." if runs.order not in ([], best_order) else ""
        return f"{ADVICE[runs.name]} ({scores[runs.name]}).{order}"

    winner = ranked[0]
    if winner.old_rows == OldRows.NONE:
        return ["This strategy needs no rows of earlier tasks."]
    with_few = next(each for each in ranked if each.old_rows != OldRows.ALL)
    if with_few.old_rows == OldRows.NONE:
        return [f"If you can keep few rows of earlier tasks or none, {advice(with_few)}"]
    lines = [f"If you can keep only a few rows of earlier tasks, {advice(with_few)}"]
    if with_few is winner:
        lines = ["This strategy needs only a few rows of earlier tasks."]
    with_none = next((each for each in ranked if each.old_rows == OldRows.NONE), None)
    return [*lines, f"If you can keep no earlier rows, {advice(with_none)}"] if with_none else lines


def beside_the_start(found: Verdicts, account: Mapping[str, Any]) -> str:
    """Say what the winner has gained over the start model, and what it has cost the tasks that are only scored."""
    start = account.get("start", {})
    if start.get("log"):
        return f"The score command failed on the start model. In the result folder, its log is {start['log']}"
    if found.start_score is None:
        return ""
    units = units_of(found)
    winner = strategies_of(account)[0]
    gain = _gain_over_the_start(found, account)
    lines = [
        f"Before any training, {start['name']} has {units.with_article} of {units.phrase(found.start_score)}.",
        f"The winner {'gains' if gain >= 0 else 'loses'} {units.size_of(gain)}.",
    ]
    only_scored = [task for task in winner.test if task not in account["winner"]["order"]]
    for task in only_scored[:MAX_TASKS_TOLD]:
        task_units = Units(units.metric, start["scores"][task])
        before = task_units.phrase(start["scores"][task])
        after = task_units.phrase(winner.test[task])
        lines.append(f"The task '{task}' is never trained, and goes from {before} to {after}.")
    return " ".join(lines)


def _gain_over_the_start(found: Verdicts, account: Mapping[str, Any]) -> float:
    assert found.start_score is not None
    return found.strategy_scores[strategies_of(account)[0].name] - found.start_score


def warnings(found: Verdicts, account: Mapping[str, Any]) -> list[str]:
    """Return what could change the decision: training does not pay, a strategy diverged, or mixing was not tried."""
    lines = []
    if found.start_score is not None and _gain_over_the_start(found, account) <= 0:
        lines.append(f"Training does not pay: {account['start']['name']} does at least as well without any.")
    entries = account.get("strategies", ())
    diverged = [
        each["name"] for each in entries if each["has_diverged"] and each["name"] != account["winner"]["strategy"]
    ]
    if diverged:
        lines.append(f"A score was not finite under {listing(diverged)}, and the figures leave those runs out.")
    fix = account.get("untried", {}).get(Strategy.MIXED)
    if fix:
        lines.append(f"Mixing all tasks was not tried, and it often beats any order. To try it, {fix}.")
    return lines


def untried(account: Mapping[str, Any]) -> list[str]:
    """Say how to try the strategies that the commands do not allow. Mixing has a warning of its own."""
    by_fix: dict[str, list[str]] = {}
    for name, fix in account.get("untried", {}).items():
        if name != Strategy.MIXED:
            by_fix.setdefault(fix, []).append(f"'{name}'")
    return [f"To try {listing(names)} too, {fix}." for fix, names in by_fix.items()]
