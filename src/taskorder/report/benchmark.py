"""Every figure, table and the page of a result folder."""

from pathlib import Path

from taskorder.report import figures, sentences
from taskorder.report.page import write_page
from taskorder.report.savings_tables import interval_table, picks_table, run_counts, savings_table
from taskorder.report.style import save
from taskorder.results import load_results


def write_report(folder: Path, names: list[str]) -> None:
    """`names` are those of the figures to draw."""
    results = load_results(folder)
    provenance = results.provenance
    drawn = {name: getattr(figures, name)(results) for name in names}
    for name, figure in drawn.items():
        save(figure, folder / "figures" / name)
    tables = {"table1": savings_table(results, "average"), "table2": savings_table(results, "final")}
    for name, table in tables.items():
        table.save(folder / "tables" / name)
    titles, ran = provenance["titles"], provenance["datasets"]
    findings = [(titles[name], sentences.finding(results, name)) for name in [*ran, *provenance["missing"]]]
    said = " ".join(text for _, text in findings)
    write_page(
        folder / "report.html",
        "benchmark.html",
        provenance=provenance,
        counts=run_counts(results),
        findings=findings,
        notices=[notice for notice in provenance["notices"] if notice.rpartition(": ")[2] not in said],
        spreads=[(titles[name], sentences.spread(results, name)) for name in ran if "spread" in names],
        figures=drawn,
        tables=tables | {"picks": picks_table(results)},
        intervals=[interval_table(results, name) for name in ran],
    )
