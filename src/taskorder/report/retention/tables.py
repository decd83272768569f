"""Learners by orderers, and the spread between runs."""

import json
import math
from collections.abc import Callable
from typing import Any

from taskorder.analysis.standings import ORDER_FREE
from taskorder.analysis.verdicts import Answer
from taskorder.core.params import params_text
from taskorder.report.cases import CaseResults, cases, label, roles, run_counts
from taskorder.report.tables import Bold, Table, number
from taskorder.report.units import Units
from taskorder.store.results import Results


def overview_table(results: Results) -> Table:
    """The verdict on each case."""
    groups: dict[str, list[list[str]]] = {}
    for case in cases(results):
        rows, found, units = groups.setdefault(case.dataset, []), case.verdicts, Units.of(case)
        names = [results.provenance["titles"][case.dataset], case.learner, found.order.value, found.orderer or ""]
        gain = (math.nan if each is None else each for each in (found.gain, found.gain_low, found.gain_high))
        line = units.phrase(found.scores[found.line]) if found.line else ""
        wins = Bold(line) if found.beats_line == Answer.NO else line
        rows.append([*names, units.phrase(case.random.retained), units.ranged(*gain), wins])
    header = ["Data set", "Learner", "Order matters", "Orderer", "Retained at random", "Its gain", "With no order"]
    note = (
        "Where the last column is bold, a model that has no order retains more than the learner in its best order. "
        "Each learner has the orderer that its verdict is about, and a gain has its 95% interval."
    )
    return Table("The verdict on each learner.", header, list(groups.values()), [note], left=4)


def retention_table(results: Results, dataset: str) -> Table:
    """A column for each learner, and for each of three measures a row for each orderer."""
    own = [case for case in cases(results) if case.dataset == dataset]
    units, summaries = Units.of(own[0]), [case.rows("summary").set_index("orderer") for case in own]
    ran = {name: role for name, role in roles(results).items() if any(name in rows.index for rows in summaries)}

    def gain(row: Any) -> str:
        verdicts = CaseResults(results, dataset, row.learner).verdicts
        text = units.ranged(row.gain, row.gain_low, row.gain_high)
        return Bold(text) if row.name in verdicts.better | verdicts.worse else text

    def lines(text: Callable[[Any], str], with_random: bool = True) -> dict[str, list[str]]:
        return {
            name: [
                label(name, role),
                *(text(rows.loc[name]) if name in rows.index else "skipped" for rows in summaries),
            ]
            for name, role in ran.items()
            if with_random or role != "baseline"
        }

    retained = [[*line, ""] for line in lines(lambda row: units.text(row.retained)).values()]
    if any(case.random.notna().joint for case in own):
        retained.append(["all tasks at once", *(units.text(case.random.joint) for case in own), ""])
    known = [name for name in ORDER_FREE if own[0].random.notna()[name]]
    order_free = [[name, *[units.text(own[0].random[name])] * len(own), ""] for name in known]
    costs = results.summary[results.summary.dataset == dataset].groupby("orderer").trainings.max()
    gains = [[*line, number(costs[name], ",.0f")] for name, line in lines(gain, with_random=False).items()]
    forgetting = [[*line, ""] for line in lines(lambda row: units.change(row.forgetting, "")).values()]
    sections = {"No order": order_free, "Retained": retained, "Gain": gains, "Forgetting": forgetting}
    groups = [[[title if row is rows[0] else "", *row] for row in rows] for title, rows in sections.items() if rows]
    caption = f"{results.provenance['titles'][dataset]}, {own[0].about['tasks']} tasks: {units.heading}."
    notes = [
        "The gain is how much better than Random, with its paired 95% interval, and is bold where the verdict confirms "
        f"it. Cost is the most task trainings that the orderer took to find an order. {run_counts(results)}."
    ]
    settings = [f"{case.learner}: {params_text(_tuned(case))}" for case in own if case.about["tuned"]]
    if settings:
        notes.append(f"Tuned under a random order. {'; '.join(settings)}.")
    notes += ["The models with no order need no learner, and so are the same in every column."] * bool(order_free)
    header = ["", "Orderer", *(case.learner for case in own), "Cost"]
    return Table(caption, header, groups, notes + own[0].about["notes"], left=2)


def _tuned(case: CaseResults) -> dict[str, Any]:
    """The part of the setting that the grid varies."""
    tried = list(map(json.loads, case.rows("grid").cell))
    return {key: value for key, value in case.about["cell"].items() if any(params[key] != value for params in tried)}


def variance_table(results: Results) -> Table:
    groups: dict[str, list[list[str]]] = {}
    for case in (case for case in cases(results) if "variance" in case.about):
        units, parts, landscape = Units.of(case), case.about["variance"], case.about["landscape"]
        rows, total = groups.setdefault(case.dataset, []), parts["order"] + parts["seed"]
        names = ["" if rows else results.provenance["titles"][case.dataset], case.learner]
        orders = {True: "all ", False: "a sample of ", None: ""}[landscape.get("every")] + f"{landscape['orders']:,}"
        deviations = [units.change(math.sqrt(parts[name]), "") for name in ("order", "seed")]
        spread = total > 1e-20 * case.rows("summary").retained.abs().max() ** 2
        rows.append([*names, orders, *deviations, f"{parts['order'] / total:.0%}" if spread else "-"])
    is_few_runs = "few_runs" in results.provenance
    where = "" if is_few_runs else " within a split"
    note = (
        "The last columns give the standard deviation that the order causes, that which the seed causes, and the "
        "order's share of the variance."
    )
    for name in dict.fromkeys(units.name for units in map(Units.of, cases(results)) if units.in_percent):
        note += f" {name[0].upper()}{name[1:]} is in points."
    fix = "set 'landscape' above 0 and 'repeats' to 2 or more"
    if is_few_runs:
        note += " The order's part includes the luck of the test rows."
        fix = "run two orders, and one of them under two seeds"
    lacking = [case.title for case in cases(results) if "variance" not in case.about]
    whose = f" for {', '.join(lacking)}" if groups else ""
    header = ["Data set", "Learner", "Orders", "Order", "Seed", "Share"]
    notes = [note] if groups else []
    if lacking:
        notes.append(f"To tell order from seed{whose}, {fix}.")
    return Table(f"The spread of the retained score{where}.", header, list(groups.values()), notes, left=2)


def disparity_table(results: Results) -> Table:
    groups: dict[str, list[list[str]]] = {}
    for case in (case for case in cases(results) if case.about.get("disparity")):
        rows, units = groups.setdefault(case.dataset, []), Units.of(case)
        rows.append(["" if rows else results.provenance["titles"][case.dataset], case.learner])
        for own in map(case.about["disparity"].get, ("orders", "seeds")):
            sizes = [units.change(own[name], "") for name in ("aopd", "mopd")] if own else []
            rows[-1] += [f"{round(own['count'], 1):,g}", *sizes] if own else ["-"] * 3
    note = (
        "A task's disparity is its highest final score in any order minus its "
        "lowest, where an order's score is its mean over seeds. AOPD is the mean over the tasks, and MOPD the highest. "
        "Both grow with the number of orders and with noise, so with several seeds they are also given for one order."
    )
    header = ["Data set", "Learner", "Orders", "AOPD", "MOPD", "Seeds", "AOPD of seeds", "MOPD of seeds"]
    known = any("orders" in case.about.get("disparity", {}) for case in cases(results))
    notes = [note] if groups else []
    if not known:
        notes.append("AOPD and MOPD need two or more orders of the same tasks.")
    return Table("Order disparity (Yoon et al., 2020).", header, list(groups.values()), notes, left=2)
