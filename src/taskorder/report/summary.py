"""A result folder as a terminal shows it."""

from dataclasses import replace
from pathlib import Path

from taskorder.orderers import RANDOM
from taskorder.report.cases import CaseResults, cases, label
from taskorder.report.few_runs import sentences as few_runs
from taskorder.report.few_runs.tables import runs_table
from taskorder.report.outcome import Outcome
from taskorder.report.retention import sentences as retention
from taskorder.report.sentences import finding_of
from taskorder.report.tables import Table, number
from taskorder.report.transfer.standing import check_text, saving_text, standing
from taskorder.report.units import Units
from taskorder.store.results import Results


def outcome_of(results: Results, folder: Path) -> Outcome:
    """Return the outcome of the workflow's benchmark on one data set, with the best learner first."""
    ran = sorted(cases(results), key=lambda case: -(case.verdicts.score or 0))
    is_retention = results.provenance["config"]["protocol"] == "retention"
    table_of = _retention_table if is_retention else _transfer_table
    comparisons = [_fitted_once(line) for line in ran[0].fitted_lines]
    if is_retention and len(ran) > 1:
        comparisons.append(retention.ranking(results, ran[0].dataset))
    findings = [replace(finding_of(case), table=table_of(case)) for case in ran]
    return Outcome(findings=findings, comparisons=comparisons, files=[_report(folder)])


def outcome_of_few_runs(results: Results, folder: Path, with_table: bool = True) -> Outcome:
    """Return the outcome of a trainer, of a budget, or of runs that a user brings."""
    ran = cases(results)
    comparisons: list[str] = []
    if len(ran) > 1:
        comparisons += filter(None, [few_runs.at_their_best(results), few_runs.ranking(results)])
    files = []
    for case in ran:
        whose = f"{case.learner}: " if len(ran) > 1 else ""
        files += [whose + line for line in few_runs.checkpoints(case.about, folder)]
    return Outcome(
        findings=list(map(finding_of, ran)),
        comparisons=comparisons,
        table=runs_table(results) if with_table else None,
        files=[*files, _report(folder)],
        notes=ran[0].about["notes"],
    )


def _report(folder: Path) -> str:
    return f"Report: {folder / 'report.html'}"


def _fitted_once(line: CaseResults) -> str:
    units = Units.of(line)
    score = units.phrase(line.random.last_performance)
    return f"{line.learner} is fitted once on the whole pool, and its {units.name} is {score}."


def _transfer_table(case: CaseResults) -> Table | None:
    """Return each orderer's saving, unless none can be measured."""
    if case.random.note:
        return None
    rows = []
    for _, row in case.rows("summary").sort_values("average", ascending=False).iterrows():
        if row.orderer != RANDOM:
            rows.append([row.orderer, standing(case, row.orderer), saving_text(row), check_text(case, row)])
    header = ["orderer", "against Random", "tasks saved, % [95% interval]", "gain on other rows"]
    return Table("", header, [rows], left=2) if rows else None


def _retention_table(case: CaseResults) -> Table:
    units = Units.of(case)
    rows = [
        [
            label(row.orderer, row.role),
            units.text(row.retained),
            units.ranged(row.gain, row.gain_low, row.gain_high),
            units.change(row.forgetting, ""),
            number(row.trainings, ",.0f"),
        ]
        for row in case.rows("summary").sort_values("gain", ascending=False).itertuples()
    ]
    return Table("", ["orderer", "retained", "gain [95% interval]", "forgetting", "trainings"], [rows])
