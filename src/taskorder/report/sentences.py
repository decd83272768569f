"""What a report says of each case: its verdicts, and what only the workflow measures."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from taskorder.analysis import orders
from taskorder.analysis.standings import LINES
from taskorder.analysis.verdicts import Answer, Reason
from taskorder.core.params import params_text
from taskorder.data.catalog import CATALOG, RawFile
from taskorder.orderers import BEST_AND_WORST
from taskorder.report.cases import CaseResults
from taskorder.report.class_order import hand_off
from taskorder.report.decision import is_fair_choice
from taskorder.report.details import ALL_GROUPS
from taskorder.report.few_runs.tables import strategies_table
from taskorder.report.names import learner_title
from taskorder.report.outcome import Finding
from taskorder.report.units import Units
from taskorder.store.results import Results, case_title

BY_MEAN_PLACE = "The average order in these test runs"


class LeftOut(NamedTuple):
    """A case or a data set that did not run."""

    title: str
    reason: str
    files: Sequence[RawFile] = ()
    """Those of a data set that the user may supply."""


def left_out(results: Results) -> list[LeftOut]:
    provenance = results.provenance
    found = []
    for entry in provenance["skipped"]:
        if entry["dataset"]:
            found.append(LeftOut(case_title(provenance, entry["dataset"], entry["learner"]), entry["reason"]))
    for dataset in provenance["missing"]:
        needs_only_files = dataset in CATALOG and not CATALOG[dataset].holds
        files = CATALOG[dataset].files if needs_only_files else ()
        found.append(LeftOut(provenance["titles"][dataset], "The end of the run says why.", files))
    return found


def finding_of(case: CaseResults) -> Finding:
    """Return what a result folder has found on one case."""
    found = case.verdicts
    about = case.about
    finding = Finding(verdicts=found, pinned=about.get("first", ()), code=_code(case))
    if "winner" in about:
        within_budget = Finding.within_budget(found, about, finding.pinned, is_alone=len(about["learners"]) == 1)
        return replace(within_budget, code=finding.code, table=strategies_table(case))
    if found.runs:
        return replace(finding, orders=_best_and_worst_seen(case), account=about)

    top = None
    if found.reason == Reason.GAIN and found.protocol == "transfer" and not (about.get("dealt") or finding.pinned):
        top = orders.top_of_picks(case.rows("picks").query("orderer == @found.orderer"))
    further = {
        "Which tasks is this about?": ALL_GROUPS if about.get("dealt") else "",
        "How many labels are saved?": labels_saved(case),
    }
    if found.protocol == "retention":
        further["What else could be had?"] = _best_and_worst(case)
    else:
        further["What do the savings mean here?"] = case.random.note or about["caution"]
    step = "step" if case.results.provenance["config"]["rounds"] > 1 else "task"
    return replace(finding, orders=_headline_order(case), top=top, step=step, further=further)


def _best_and_worst_seen(case: CaseResults) -> dict[str, Sequence[str]]:
    """Return the best and the worst of the orders that a user brought, if they clearly differ."""
    if case.verdicts.order != Answer.YES:
        return {}
    runs = case.rows("landscape")
    means = runs.groupby(runs.order.map(tuple)).retained.mean()
    units = Units.of(case)
    return {
        f"The best order seen, with {units.phrase(means.max())}": means.idxmax(),
        f"The worst order seen, with {units.phrase(means.min())}": means.idxmin(),
    }


def _headline_order(case: CaseResults) -> dict[str, Sequence[str]]:
    """Return the order of the orderer that the decision speaks of, if it is worth showing.

    Each run has an order of its own, so tasks go by their mean place.
    """
    found = case.verdicts
    is_clear = found.order == Answer.YES and found.orderer in (*found.better, *found.reversed)
    if not (is_clear or is_fair_choice(found)):
        return {}
    if found.protocol == "retention":
        order, title = _retained_order(case)
        return {title: order}
    if case.about.get("dealt"):  # each split has other tasks
        return {}
    picks = case.rows("picks").query("orderer == @found.orderer")
    return {BY_MEAN_PLACE: list(picks.sort_values("place").task)}


def _retained_order(case: CaseResults) -> tuple[list[str], str]:
    """Return the headline orderer's order under retention, and its title."""
    runs = case.rows("matrices").query("orderer == @case.verdicts.orderer")
    if case.about["dealt"] or runs.order.map(frozenset).nunique() > 1:
        return list(runs.order.iloc[0]), "The order in the first split, since each split has other tasks"
    return orders.by_mean_place(runs.order), BY_MEAN_PLACE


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


def _best_and_worst(case: CaseResults) -> str:
    score, rows, words = Units.of(case).phrase, case.rows("summary").set_index("orderer"), []
    if case.random.notna().joint:
        words.append(f"Trained on all tasks at once, {case.learner} gets {score(case.random.joint)}.")
    if (
        BEST_AND_WORST[0] in rows.index
        and case.verdicts.order != Answer.NO
        and rows.retained[list(BEST_AND_WORST)].diff().iloc[-1] < 0
    ):
        (best, worst), landscape = (score(rows.retained[name]) for name in BEST_AND_WORST), case.about["landscape"]
        among = f"{'all' if landscape['every'] else 'a sample of'} {landscape['orders']:,} orders"
        words.append(f"Of {among}, the best gives {best} and the worst {worst}, each chosen under other seeds.")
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
    score = units.phrase(random.last_performance)
    learner = learner_title(case.learner)
    interval = ""
    if not math.isnan(best.low):
        interval = f" ({units.gained} by {learner}: {units.ranged(best.difference, best.low, best.high)})"
    return (
        f"After a random order {learner} has {units.with_article} of {score}, "
        f"and {LINES[best.rival]} gets {units.phrase(random[best.rival])}{interval}."
    )


def spread(case: CaseResults) -> str:
    units = Units.of(case)
    first, last = map(units.phrase, (case.random.first_performance, case.random.last_performance))
    return (
        f"Between random orders of one pool, the mean {units.heading} over the curve has a standard deviation of "
        f"{units.scale * case.about['spread']:.2g}. Random's own curve runs from {first} to {last}."
    )
