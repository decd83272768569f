"""Every figure, table and the page of a result folder."""

from pathlib import Path

from taskorder.report import figures, sentences
from taskorder.report.cases import all_cases, cases
from taskorder.report.page import write_page
from taskorder.report.savings_tables import interval_table, learners_table, picks_table, run_counts, savings_table
from taskorder.report.style import save
from taskorder.store.results import load_results


def write_report(folder: Path, names: list[str]) -> None:
    """`names` are those of the figures to draw."""
    results = load_results(folder)
    provenance = results.provenance
    drawn = {name: getattr(figures, name)(results) for name in names}
    for name, figure in drawn.items():
        save(figure, folder / "figures" / name)
    tables = {"table1": savings_table(results, "average"), "table2": savings_table(results, "final")}
    tables["learners"] = learners_table(results)
    for name, table in tables.items():
        table.save(folder / "tables" / name)
    missing = {provenance["titles"][c.dataset]: c for c in all_cases(results) if c.dataset in provenance["missing"]}
    titled = {case.title: case for case in all_cases(results) if case.dataset not in provenance["missing"]} | missing
    findings = [(title, sentences.finding(case)) for title, case in titled.items()]
    said = " ".join(text for _, text in findings)
    write_page(
        folder / "report.html",
        "benchmark.html",
        provenance=provenance,
        counts=run_counts(results),
        findings=findings,
        notices=[notice for notice in provenance["notices"] if notice.rpartition(": ")[2] not in said],
        spreads=[(case.title, sentences.spread(case)) for case in cases(results) if "spread" in names],
        figures=drawn,
        tables=tables | {"picks": picks_table(results)},
        intervals=[interval_table(case) for case in cases(results)],
    )
