"""What each learner retains, as a paper would give it."""

import math

import pandas as pd

from taskorder.analysis.strategies import strategies_of
from taskorder.core.names import few
from taskorder.core.objective import Objective
from taskorder.core.strategies import Strategy
from taskorder.orderers import RANDOM
from taskorder.report.cases import CaseResults, cases
from taskorder.report.tables import Bold, Table
from taskorder.report.units import Units
from taskorder.store.results import Results

_MEASURES = ["Runs", "Retained", "Worst run", "Best run", "Forgetting", "Backward transfer"]


def runs_table(results: Results) -> Table:
    """Return the table of all runs. Runs that a user brings have no orderers, and get one row for each learner."""
    every = cases(results)
    caption = (
        f"{results.provenance['titles'][every[0].dataset]}, {every[0].about['tasks']} tasks: "
        f"{Units.of(every[0]).heading} at the end."
    )
    note = "Each figure is a mean over the runs (and their standard deviation)."
    note += goal_note(every[0])
    replaying = [case.learner for case in every if case.about.get("winner", {}).get("strategy") == Strategy.REPLAY]
    if replaying:
        note += f" The orders of {few(replaying)} are learned with replay."
    if not all("winner" in case.about for case in every):
        rows = [[case.learner, *_measures(case, case.rows("landscape"))] for case in every]
        return Table(caption, ["Learner", *_MEASURES], [rows], [note])
    note += (
        " Orders were chosen under the first seed. Gains are measured against random orders under other seeds, and "
        "get a 95% interval once there are 5 such seeds. A random order that an orderer also chose counts in both rows."
    )
    header = ["Learner", "Orders", *_MEASURES, "Gain"]
    return Table(caption, header, list(map(_rows_by_seeds, every)), [note], left=2)


def goal_note(case: CaseResults) -> str:
    """Return sentences, each after a space, that say how the tasks' scores are made one."""
    objective = Objective.from_provenance(case.about)
    note = ""
    if objective.scales:
        note += " Each task's score is divided by its scale."
    if objective.negated:
        note += f" Lower is better on {few(objective.negated)}, which counts with a minus sign."
    if objective.weights:
        weights = [f"{task} {weight:g}" for task, weight in objective.weights.items()]
        note += f" The mean has these weights, and 1 for any other task: {few(weights)}."
    return note


def strategies_table(case: CaseResults) -> Table | None:
    """Return a row for each strategy's best model, if there are several."""
    ranked = strategies_of(case.about)
    if len(ranked) < 2:
        return None
    units = Units.of(case)
    objective = Objective.from_provenance(case.about)
    rows = []
    for each in ranked:
        scores = [units.text(objective.value(scores)) for scores in (each.validation, each.test)]
        again = units.text(each.measured(objective)[0]) if len(each.tests) > 1 else ""
        name = Bold(each.name) if each is ranked[0] else each.name
        rows.append([name, each.old_rows.value, f"{each.trainings:,}", *scores, again])
    header = ["Strategy", "Old rows", "Trainings", "Validation", "Test", "Test, other seeds"]
    note = (
        "A row is a strategy's best model, with the trainings that make it and the rows of earlier tasks that it "
        f"needs. The winner is bold, and is chosen on the validation rows.{goal_note(case)}"
    )
    return Table(f"{case.title}: the {units.heading} of each strategy.", header, [rows], [note], left=2)


def _rows_by_seeds(case: CaseResults) -> list[list[str]]:
    """Return the first seed's rows, then those of the further seeds, and last one for all runs."""
    units = Units.of(case)
    summary = case.rows("summary").set_index("orderer")
    everything = case.rows("landscape")
    standing = case.rows("matrices").sort_values("orderer", key=lambda names: names != RANDOM, kind="stable")
    first_seed = everything.repeat.min()
    first = standing[standing.repeat == first_seed]
    further = standing[standing.repeat != first_seed]
    paired = further[further.repeat.isin(further.repeat[further.orderer == RANDOM])]

    rows = []
    for name, runs in first.groupby("orderer", sort=False):
        rows.append([_label(name, runs), *_measures(case, runs), ""])
    tried = everything[(everything.repeat == first_seed) & ~everything.order.map(tuple).isin(first.order.map(tuple))]
    if len(tried):
        rows.append([_label("others tried", tried), *_measures(case, tried), ""])
    for name, runs in paired.groupby("orderer", sort=False):
        row = summary.loc[name]
        has_gain = name != RANDOM and math.isfinite(row.gain)
        gain = units.ranged(row.gain, row.gain_low, row.gain_high) if has_gain else ""
        rows.append([_label(name, runs), *_measures(case, runs), gain])
    for name, runs in further[~further.repeat.isin(paired.repeat)].groupby("orderer", sort=False):
        rows.append([_label(name, runs), *_measures(case, runs), ""])
    rows.append([_label("all", everything), *_measures(case, everything), ""])
    return [[case.learner if row is rows[0] else "", *row] for row in rows]


def _label(orders: object, runs: pd.DataFrame) -> str:
    first = runs.repeat.min()
    last = runs.repeat.max()
    return f"{orders}, seed {first}" if first == last else f"{orders}, seeds {first} to {last}"


def _measures(case: CaseResults, runs: pd.DataFrame) -> list[str]:
    units = Units.of(case)
    retained = units.text(runs.retained.mean())
    if len(runs) > 1:
        retained += f" (±{units.change(runs.retained.std(), '')})"
    return [
        f"{len(runs):,}",
        retained,
        units.text(runs.retained.min()),
        units.text(runs.retained.max()),
        units.change(runs.forgetting.mean(), ""),
        units.change(runs.backward_transfer.mean()),
    ]
