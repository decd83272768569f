"""What a report says of each case: its verdicts, and what only the workflow measures."""

import math
from typing import NamedTuple

from taskorder.analysis import orders
from taskorder.analysis.standings import LINES
from taskorder.analysis.verdicts import Answer, Reason
from taskorder.cells import cell_text
from taskorder.orderers import YARDSTICKS
from taskorder.report import verdicts
from taskorder.report.cases import Case, all_cases
from taskorder.report.units import Units
from taskorder.store.results import Results


class Opening(NamedTuple):
    decision: list[str]
    details: dict[str, str]
    """Questions, with their answers."""

    def __str__(self) -> str:
        return " ".join([*self.decision, *self.details.values()])


def findings(results: Results) -> list[tuple[str, str]]:
    """A title and a statement for each case, whether it ran or not. A data set that is missing gets one for all."""
    provenance, found = results.provenance, {}
    skipped = {(entry["dataset"], entry["learner"]): entry["reason"] for entry in provenance["skipped"]}
    for case in all_cases(results):
        if case.dataset not in provenance["missing"]:
            found[case.title] = str(opening(case)) if case.ran else skipped[case.dataset, case.learner]
    absent = "Not available: its file could not be had. The end of the run says where to put it."
    return [*found.items(), *((provenance["titles"][dataset], absent) for dataset in provenance["missing"])]


def opening(case: Case) -> Opening:
    found, top = case.verdicts, None
    if found.reason == Reason.GAIN and found.protocol == "transfer" and not case.about.get("dealt"):
        top = orders.top_of_picks(case.rows("picks").query("orderer == @found.orderer"))
    step = "step" if case.results.provenance["config"]["rounds"] > 1 else "task"
    more = {"How many labels are saved?": labels_saved(case)}
    if found.protocol == "retention":
        more["What else could be had?"] = _yardsticks(case)
    else:
        more["What do the savings mean here?"] = case.baseline.note or case.about["caution"] or _luck(case)
    details = verdicts.details(found, top, step) | {question: answer for question, answer in more.items() if answer}
    return Opening([*verdicts.decision(found), *_order(case)], details)


def _order(case: Case) -> list[str]:
    """That of the orderer which the decision speaks of. Each run has its own, so tasks go by their mean place."""
    found = case.verdicts
    wanted = found.order == Answer.YES and found.orderer in (*found.better, *found.reversed)
    if not (wanted or (found.order == Answer.UNCLEAR and (found.gain_low or 0) > 0)):
        return []
    if found.protocol == "transfer":
        if case.about.get("dealt"):  # each split has other tasks
            return []
        order = case.rows("picks").query("orderer == @found.orderer").sort_values("place").task
        return [verdicts.the_order(list(order), "Its order, by each task's mean place")]
    runs = case.rows("matrices").query("orderer == @found.orderer")
    if case.about["dealt"]:
        return [verdicts.the_order(list(runs.order.iloc[0]), "Each split deals other tasks. Its order in the first")]
    return [verdicts.the_order(orders.by_mean_place(runs.order), "Its order, by each task's mean place")]


def _luck(case: Case) -> str:
    """The tables stay as the paper defines them."""
    unproven = case.ranked[(case.ranked.verdict == "better") & ~case.ranked.orderer.isin(case.verdicts.better)]
    if unproven.empty or case.verdicts.reason == Reason.UNCHECKED:
        return ""
    return (
        f"The tables show a saving for {verdicts.listing(list(unproven.orderer))}. They measure it on the rows that "
        "the orderer saw, where luck counts too, and it did not pass as a gain that lasts."
    )


def _yardsticks(case: Case) -> str:
    score, rows, words = Units.of(case).phrase, case.rows("summary").set_index("orderer"), []
    if case.baseline.notna().joint:
        words.append(f"When it learns all tasks at once, it gets {score(case.baseline.joint)}.")
    if (
        YARDSTICKS[0] in rows.index
        and case.verdicts.order != Answer.NO
        and rows.retained[list(YARDSTICKS)].diff().iloc[-1] < 0
    ):
        (best, worst), landscape = (score(rows.retained[name]) for name in YARDSTICKS), case.about["landscape"]
        among = f"{'all' if landscape['every'] else 'a sample of'} {landscape['orders']:,} orders"
        words.append(f"Of {among}, the one that is worst under other seeds gives {worst}, and the best {best}.")
    return " ".join(words)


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


def spread(case: Case) -> str:
    units = Units.of(case)
    first, last = map(units.phrase, (case.baseline.first_performance, case.baseline.last_performance))
    return (
        f"Between random orders of one pool, the mean {units.heading} over the curve has a standard deviation of "
        f"{units.scale * case.about['spread']:.2g}. Random's own curve runs from {first} to {last}."
    )
