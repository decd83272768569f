"""The findings in plain words."""

import math
from collections.abc import Callable, Sequence

from taskorder.analysis.intervals import FEWEST_FOR_A_VERDICT
from taskorder.analysis.standings import LINES
from taskorder.cells import cell_text
from taskorder.report.cases import Case, all_cases
from taskorder.report.tables import decimals, number, ranged
from taskorder.store.results import Results


def listing(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def findings(results: Results, finding: Callable[[Case], str]) -> list[tuple[str, str]]:
    """A title and a statement for each case, whether it ran or not. A data set that is missing gets one for all."""
    provenance, found = results.provenance, {}
    skipped = {(entry["dataset"], entry["learner"]): entry["reason"] for entry in provenance["skipped"]}
    for case in all_cases(results):
        if case.dataset not in provenance["missing"]:
            found[case.title] = finding(case) if case.ran else skipped[case.dataset, case.learner]
    absent = "Not available: its file could not be had. The end of the run says where to put it."
    return [*found.items(), *((provenance["titles"][dataset], absent) for dataset in provenance["missing"])]


def finding(case: Case) -> str:
    """What one case's results say. If the learner is no better than a simple fit, that comes first."""
    if warning := shortfall(case):
        return f"{warning} {savings(case)} {labels_saved(case)}".strip()
    above = f"{case.learner} ends above all three simple fits: {_against_the_best(case)}."
    return f"{savings(case)} {above} {labels_saved(case)}".strip()


def labels_saved(case: Case) -> str:
    """Empty unless the learner asks for only some labels."""
    if "control" not in case.about:
        return ""
    lost = case.against(control := case.about["control"])
    ours, theirs = case.about["cell"], Case(case.results, case.dataset, control).about["cell"]
    apart = {key: value for key, value in theirs.items() if key != "labels" and ours[key] != value}
    control += f" at its own tuned {cell_text(apart)}" if apart else ""
    spec = f"+.{decimals(case.baseline.get('last_performance', case.baseline.get('retained')), 3)}f"
    return (
        f"After a random order it has saved {1 - case.baseline.labels:.1%} of the labels. Against {control}, which "
        f"takes them all, its {case.about['metric']} differs by {ranged(lost.difference, lost.low, lost.high, spec)}."
    )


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
    interval = f"95% interval of the saving: {number(best.average_low, '.0f')} to {number(best.average_high, '.0f')}"
    words = contest(case, "on average it needs", amount, interval)
    for control in rows[(rows.role == "control") & (rows.splits >= FEWEST_FOR_A_VERDICT)].itertuples():
        words.append(f"Random from another seed scores {number(control.average, '+.0f')}%, which is pure noise.")
    return " ".join(words)


def contest(case: Case, verb: str, amount: str, interval: str) -> list[str]:
    """Which orderer leads, by this amount, and how sure that is."""
    ranked, best = case.ranked, case.ranked.iloc[0]
    if best.splits < FEWEST_FOR_A_VERDICT:
        return [
            f"{best.orderer} leads, with {amount}. A verdict needs {FEWEST_FOR_A_VERDICT} splits, not {best.splits}."
        ]
    better, worse = (list(ranked[ranked.verdict == verdict].orderer) for verdict in ("better", "worse"))
    if best.orderer in better:
        against = case.rows("comparisons").set_index(["orderer", "rival"]).verdict[best.orderer]
        close = [name for name in ranked.orderer[1:] if against[name] != "better"]
        words = [f"{best.orderer} does best: {verb} {amount} ({interval})."]
        if close:
            words.append(f"It cannot be told apart from {listing(close)}.")
        elif len(ranked) > 1:
            words.append("It is clearly ahead of every other orderer.")
        if others := better[1:]:
            words.append(f"Better than Random too: {listing(others)}.")
    else:
        words = [f"{best.orderer} leads with {amount} ({interval}), which is not clearly better than Random."]
        if better:
            words.append(f"Better than Random: {listing(better)}.")
    if worse:
        words.append(f"Worse than Random: {listing(worse)}.")
    return words


def spread(case: Case) -> str:
    about, random = case.about, case.baseline
    return (
        f"Between random orders of one pool, the mean {about['metric']} over the curve has a standard deviation of "
        f"{about['spread']:.2g}. Random's own curve runs from {random.first_performance:.4g} to "
        f"{random.last_performance:.4g}."
    )
