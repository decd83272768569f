"""What a report says of each case: its verdicts, and what only the workflow measures."""

import math
from typing import NamedTuple

from taskorder.analysis import orders
from taskorder.analysis.standings import LINES
from taskorder.analysis.verdicts import Answer, Reason
from taskorder.core.params import params_text
from taskorder.orderers import BEST_AND_WORST
from taskorder.report import verdicts
from taskorder.report.cases import CaseResults
from taskorder.report.class_order import hand_off
from taskorder.report.few_runs import sentences as few_runs
from taskorder.report.units import Units
from taskorder.store.results import Results


class Opening(NamedTuple):
    decision: list[str]
    details: dict[str, str]
    """Questions, with their answers."""
    code: str = ""
    """That hands the class order to other libraries."""


def left_out(results: Results) -> list[tuple[str, str]]:
    """A title and a reason for each case that did not run. A data set that is missing gets one for all."""
    provenance = results.provenance
    unfit = [entry for entry in provenance["skipped"] if entry["dataset"]]
    absent = "Not available: its file could not be had. The end of the run says where to put it."
    return [
        *((CaseResults(results, entry["dataset"], entry["learner"]).title, entry["reason"]) for entry in unfit),
        *((provenance["titles"][dataset], absent) for dataset in provenance["missing"]),
    ]


def opening(case: CaseResults) -> Opening:
    found, top = case.verdicts, None
    first = verdicts.comes_first(case.about.get("first", ()), found.protocol)
    if found.runs:
        order = [verdicts.the_order(case.about["winner"]["order"])] if "winner" in case.about else _seen(case)
        basis = {"What does this rest on?": few_runs.basis(found, case.about)}
        decision = [*verdicts.decision(found), *order, *first, *few_runs.divergence(case.about)]
        return Opening(decision, verdicts.details(found) | basis, _code(case))
    if found.reason == Reason.GAIN and found.protocol == "transfer" and not (case.about.get("dealt") or first):
        top = orders.top_of_picks(case.rows("picks").query("orderer == @found.orderer"))
    step = "step" if case.results.provenance["config"]["rounds"] > 1 else "task"
    more = {"Which tasks is this about?": verdicts.ALL_GROUPS * bool(case.about.get("dealt"))}
    more |= {"How many labels are saved?": labels_saved(case)}
    if found.protocol == "retention":
        more["What else could be had?"] = _best_and_worst(case)
    else:
        more["What do the savings mean here?"] = case.random.note or case.about["caution"] or _luck(case)
    details = verdicts.details(found, top, step) | {question: answer for question, answer in more.items() if answer}
    return Opening([*verdicts.decision(found), *_order(case), *first], details, _code(case))


def _seen(case: CaseResults) -> list[str]:
    """The best and the worst of the orders that a user brought, if they clearly differ."""
    runs = case.rows("landscape")
    means, units = runs.groupby(runs.order.map(tuple)).retained.mean(), Units.of(case)
    ends = {"best": means.idxmax(), "worst": means.idxmin()} if case.verdicts.order == Answer.YES else {}
    return [
        verdicts.the_order(order, f"The {end} order seen, with {units.phrase(means.to_dict()[order])}")
        for end, order in ends.items()
    ]


def _order(case: CaseResults) -> list[str]:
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
    return [verdicts.the_order(*_retained_order(case))]


def _retained_order(case: CaseResults) -> tuple[list[str], str]:
    """With what it is."""
    runs = case.rows("matrices").query("orderer == @case.verdicts.orderer")
    if case.about["dealt"] or runs.order.map(frozenset).nunique() > 1:
        return list(runs.order.iloc[0]), "Each split has other tasks. Its order in the first"
    return orders.by_mean_place(runs.order), "Its order, by each task's mean place"


def _code(case: CaseResults) -> str:
    if not (classes := case.about.get("classes")):
        return ""
    if "winner" in case.about:
        whose, order, which = case.about["winner"]["orderer"], case.about["winner"]["order"], "Its order"
    elif case.verdicts.protocol == "retention" and case.verdicts.orderer:
        whose, (order, which) = case.verdicts.orderer, _retained_order(case)
    else:
        return ""
    handed, heads = hand_off(order, classes), case.results.provenance["config"]["heads"]
    return f"# Orderer {whose!r}. {which}:\n{handed.code(heads)}" if handed else ""


def _luck(case: CaseResults) -> str:
    """The tables stay as the paper defines them."""
    unproven = case.ranked[(case.ranked.verdict == "better") & ~case.ranked.orderer.isin(case.verdicts.better)]
    if unproven.empty or case.verdicts.reason == Reason.UNCHECKED:
        return ""
    return (
        f"The tables show a saving for {verdicts.listing(list(unproven.orderer))}. They measure it on the rows that "
        "the orderer saw, where luck counts too, and it did not pass as a gain that lasts."
    )


def _best_and_worst(case: CaseResults) -> str:
    score, rows, words = Units.of(case).phrase, case.rows("summary").set_index("orderer"), []
    if case.random.notna().joint:
        words.append(f"When it learns all tasks at once, it gets {score(case.random.joint)}.")
    if (
        BEST_AND_WORST[0] in rows.index
        and case.verdicts.order != Answer.NO
        and rows.retained[list(BEST_AND_WORST)].diff().iloc[-1] < 0
    ):
        (best, worst), landscape = (score(rows.retained[name]) for name in BEST_AND_WORST), case.about["landscape"]
        among = f"{'all' if landscape['every'] else 'a sample of'} {landscape['orders']:,} orders"
        words.append(f"Of {among}, the one that is worst under other seeds gives {worst}, and the best {best}.")
    return " ".join(words)


def labels_saved(case: CaseResults) -> str:
    """Empty unless the learner asks for only some labels."""
    if "control" not in case.about:
        return ""
    units, lost = Units.of(case), case.against(control := case.about["control"])
    ours, theirs = case.about["cell"], CaseResults(case.results, case.dataset, control).about["cell"]
    apart = {key: value for key, value in theirs.items() if key != "labels" and ours[key] != value}
    control += f" at its own tuned {params_text(apart)}" if apart else ""
    return (
        f"After a random order it has saved {1 - case.random.labels:.1%} of the labels. Against {control}, which "
        f"takes them all, its {units.heading} differs by {units.ranged(lost.difference, lost.low, lost.high)}."
    )


def shortfall(case: CaseResults) -> str:
    """The figures, for a table's note, unless the learner's interval lies above the best reference line."""
    best, random, units = case.over_best_line, case.random, Units.of(case)
    if best.low > 0:
        return ""
    interval = (
        "" if math.isnan(best.low) else f" (95% interval of the {units.gained}: {units.interval(best.low, best.high)})"
    )
    return (
        f"After a random order {case.learner} has an {units.name} of {units.phrase(random.last_performance)}, "
        f"and {LINES[best.rival]} gets {units.phrase(random[best.rival])}{interval}."
    )


def spread(case: CaseResults) -> str:
    units = Units.of(case)
    first, last = map(units.phrase, (case.random.first_performance, case.random.last_performance))
    return (
        f"Between random orders of one pool, the mean {units.heading} over the curve has a standard deviation of "
        f"{units.scale * case.about['spread']:.2g}. Random's own curve runs from {first} to {last}."
    )
