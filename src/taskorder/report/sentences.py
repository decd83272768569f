"""The findings in plain words."""

import math
from collections.abc import Sequence

from taskorder.analysis.intervals import FEWEST_FOR_A_VERDICT
from taskorder.analysis.standings import LINES
from taskorder.report.cases import Case
from taskorder.report.tables import decimals, number


def listing(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def finding(case: Case) -> str:
    """What one case's results say. If the learner is no better than a simple fit, that comes first."""
    if case.dataset in case.results.provenance["missing"]:
        return "Not available: its file could not be had. The end of the run says where to put it."
    if not case.ran:
        skipped = case.results.provenance["skipped"]
        return next(e["reason"] for e in skipped if (e["dataset"], e["learner"]) == (case.dataset, case.learner))
    if warning := shortfall(case):
        return f"{warning} {savings(case)}"
    return f"{savings(case)} {case.learner} ends above all three reference lines: {_against_the_best(case)}."


def shortfall(case: Case) -> str:
    """Empty if the learner beats the best reference line, by the paired interval."""
    best = case.over_best_line
    if best.low > 0:
        return ""
    if best.difference <= 0:
        return f"{case.learner} does not beat a simple fit here: {_against_the_best(case)}."
    if math.isnan(best.low):
        return f"There are too few splits to tell whether {case.learner} beats a simple fit: {_against_the_best(case)}."
    return f"{case.learner} does not clearly beat a simple fit here: {_against_the_best(case)}."


def _against_the_best(case: Case) -> str:
    best, random = case.over_best_line, case.baseline
    places = decimals(random.last_performance, 4)
    text = (
        f"after a random order its {case.about['metric']} is {random.last_performance:.{places}f}, "
        f"and {LINES[best.rival]} gets {random[best.rival]:.{places}f}"
    )
    if math.isnan(best.low):
        return text
    low, high = (number(end, f"+.{places}f") for end in (best.low, best.high))
    return f"{text} (95% interval of the difference: {low} to {high})"


def savings(case: Case) -> str:
    random, ranked, rows = case.baseline, case.ranked, case.rows("summary")
    if random.note:
        return random.note
    if caution := case.about["caution"]:
        return f"Random's curve runs from {random.first_performance:.4g} to {random.last_performance:.4g}. {caution}"
    if ranked.empty:
        return "Only baselines were run."
    best = ranked.iloc[0]
    amount = f"{abs(best.average):.0f}% {'fewer' if best.average >= 0 else 'more'} tasks than Random"
    if best.splits < FEWEST_FOR_A_VERDICT:
        return f"{best.orderer} leads, with {amount}. A verdict needs {FEWEST_FOR_A_VERDICT} splits, not {best.splits}."

    amount += f" (95% interval of the saving: {number(best.average_low, '.0f')} to {number(best.average_high, '.0f')})"
    better, worse = (list(ranked[ranked.verdict == verdict].orderer) for verdict in ("better", "worse"))
    if best.orderer in better:
        against = case.rows("comparisons").set_index(["orderer", "rival"]).verdict[best.orderer]
        close = [name for name in ranked.orderer[1:] if against[name] != "better"]
        words = [f"{best.orderer} does best: on average it needs {amount}."]
        if close:
            words.append(f"It cannot be told apart from {listing(close)}.")
        elif len(ranked) > 1:
            words.append("It is clearly ahead of every other orderer.")
        if others := better[1:]:
            words.append(f"Better than Random too: {listing(others)}.")
    else:
        words = [f"{best.orderer} leads with {amount}, which is not clearly better than Random."]
        if better:
            words.append(f"Better than Random: {listing(better)}.")
    if worse:
        words.append(f"Worse than Random: {listing(worse)}.")
    for control in rows[rows.role == "control"].itertuples():
        words.append(f"Random from another seed scores {number(control.average, '+.0f')}%, which is pure noise.")
    return " ".join(words)


def spread(case: Case) -> str:
    about, random = case.about, case.baseline
    return (
        f"Between random orders of one pool, the mean {about['metric']} over the curve has a standard deviation of "
        f"{about['spread']:.2g}. Random's own curve runs from {random.first_performance:.4g} to "
        f"{random.last_performance:.4g}."
    )
