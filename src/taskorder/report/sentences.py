"""The findings in plain words."""

import math
from collections.abc import Callable
from typing import Any

from taskorder.analysis.intervals import FEWEST_FOR_A_VERDICT, FEWEST_FOR_AN_INTERVAL
from taskorder.analysis.savings import early_mean
from taskorder.analysis.standings import LINES, ends, is_above, lead
from taskorder.analysis.summary import by_orderer
from taskorder.cells import cell_text
from taskorder.orderers import BASELINE
from taskorder.report import answers
from taskorder.report.answers import listing
from taskorder.report.cases import Case, all_cases
from taskorder.report.tables import number
from taskorder.report.units import Units
from taskorder.store.results import Results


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
    return " ".join(opening(case).values())


def opening(case: Case) -> dict[str, str]:
    """The questions that one case's results can answer, with the answers. Any warning comes before a saving."""
    curves = case.results.curves[case.results.curves.dataset == case.dataset]
    found = {
        "Does sharing help?": f"{answers.sharing(case.learner, ends(curves), Units.of(case))} {labels_saved(case)}",
        "Does order matter?": savings(case),
    }
    if not (case.baseline.note or case.about["caution"]):
        found["How many tasks are enough?"] = _enough(case)
        if _clear_leader(case) is not None:
            found["How firm is the top of the list?"] = _firmness(case)
    return {question: answer.strip() for question, answer in found.items()}


def _clear_leader(case: Case) -> Any:
    """The summary's row of the best orderer that is clearly ahead of Random, if there is one."""
    rows = list(case.ranked.itertuples())
    better = [row for row in rows if row.verdict == "better"] or [row for row in rows[:1] if _early_lead(case, row)]
    return next(iter(better), None)


def _early_lead(case: Case, row: Any) -> float:
    """0 unless it is clear. Where Random rises little, a saving can be unsure although the lead is not."""
    splits = by_orderer(case.rows("curves"))
    pair = early_mean(splits[row.orderer]), early_mean(splits[BASELINE]), case.about["metric"]
    return lead(*pair) if row.verdict == "undecided" and row.average > 0 and is_above(*pair) else 0.0


def _enough(case: Case) -> str:
    best, random = _clear_leader(case), case.baseline.enough
    name, needed = (BASELINE, random) if best is None else (best.orderer, best.enough)
    noun = "step" if case.results.provenance["config"]["rounds"] > 1 else "task"
    return answers.enough(name, needed, random, int(case.rows("bands").step.max()), noun)


def _firmness(case: Case) -> str:
    """Each run has other rows and another pool, so a task can only be first in those runs that hold it."""
    orderer, picks = _clear_leader(case).orderer, case.rows("picks")
    own = picks[picks.orderer == orderer].set_index("task")
    starts, runs = (own["first"] > 0).sum(), own["first"].sum()
    own = own.assign(share=own["first"] / own.runs)[own.runs >= FEWEST_FOR_AN_INTERVAL]
    if len(firm := own[own.share >= answers.FIRM].nlargest(3, "share")):
        firsts = listing([f"'{name}' in {share:.0%}" for name, share in firm.share.items()])
        return f"It is firm. Of the runs that hold the task, {orderer} starts with {firsts}."
    words = f"Its first task is not firm: {orderer} starts with {starts:,} different ones in {runs:,} runs."
    if len(early := own[own.place <= 0.25].nsmallest(3, "place")):
        names = listing([f"'{name}'" for name in early.index])
        return f"{words} But on average it puts {names} in the first quarter."
    return f"{words} Many would do equally well."


def labels_saved(case: Case) -> str:
    """Empty unless the learner asks for only some labels."""
    if "control" not in case.about:
        return ""
    units, lost = Units.of(case), case.against(control := case.about["control"])
    ours, theirs = case.about["cell"], Case(case.results, case.dataset, control).about["cell"]
    apart = {key: value for key, value in theirs.items() if key != "labels" and ours[key] != value}
    control += f" at its own tuned {cell_text(apart)}" if apart else ""
    return (
        f"After a random order it has saved {1 - case.baseline.labels:.1%} of the labels. Against {control}, which "
        f"takes them all, its {units.heading} differs by {units.ranged(lost.difference, lost.low, lost.high)}."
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
    best, random, units = case.over_best_line, case.baseline, Units.of(case)
    text = (
        f"after a random order its {units.name} is {units.phrase(random.last_performance)}, "
        f"and {LINES[best.rival]} gets {units.phrase(random[best.rival])}"
    )
    if math.isnan(best.low):
        return text
    return f"{text} (95% interval of the {units.gained}: {units.change(best.low)} to {units.change(best.high)})"


def savings(case: Case) -> str:
    random, ranked, rows = case.baseline, case.ranked, case.rows("summary")
    if random.note:
        return random.note
    if caution := case.about["caution"]:
        return f"{_randoms_curve(case)} {caution}"
    if ranked.empty:
        return "Only baselines were run."
    best = ranked.iloc[0]
    amount = f"{abs(best.average):.0f}% {'fewer' if best.average >= 0 else 'more'} tasks than Random"
    interval = f"95% interval of the saving: {number(best.average_low, '.0f')} to {number(best.average_high, '.0f')}"
    words = contest(case, "on average it needs", amount, interval)
    if (ahead := _clear_leader(case)) is not None and ahead.verdict != "better":
        unsure = f"Its saving is unsure: on average it needs {amount} ({interval})."
        words[:1] = [answers.early_lead(ahead.orderer, _early_lead(case, ahead)), unsure]
    elif ahead is not None:
        words.insert(0, "Order matters.")
    elif best.splits >= FEWEST_FOR_A_VERDICT:
        words.insert(0, "No orderer here beats a random order beyond noise.")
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
    units = Units.of(case)
    return (
        f"Between random orders of one pool, the mean {units.heading} over the curve has a standard deviation of "
        f"{units.scale * case.about['spread']:.2g}. {_randoms_curve(case)}"
    )


def _randoms_curve(case: Case) -> str:
    first, last = map(Units.of(case).phrase, (case.baseline.first_performance, case.baseline.last_performance))
    return f"Random's own curve runs from {first} to {last}."
