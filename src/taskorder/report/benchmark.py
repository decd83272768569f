"""Every figure, table and the page of a result folder."""

from pathlib import Path
from typing import Any

from taskorder.report import curves, figures, sentences
from taskorder.report.cases import Case, cases, competing, learners_of, run_counts
from taskorder.report.fonts import use_fonts_for
from taskorder.report.page import write_page
from taskorder.report.retention import figures as retention_figures
from taskorder.report.retention import sentences as retention_sentences
from taskorder.report.retention.tables import retention_table, variance_table
from taskorder.report.savings_tables import interval_table, learners_table, pairs_table, picks_table, savings_table
from taskorder.report.style import save
from taskorder.report.tables import save_tables
from taskorder.store.results import Results

_FIGURES = {
    "pairs": figures.pairs,
    "figure1": figures.figure1,
    "curves": curves.curves,
    "picks": figures.picks,
    "spread": figures.spread,
    "grid": figures.grid,
    "landscape": retention_figures.landscape,
    "matrices": retention_figures.matrices,
}


def write_report(results: Results, names: list[str], folder: Path) -> None:
    """`names` are those of the figures to draw."""
    provenance, protocol = results.provenance, results.provenance["config"]["protocol"]
    use_fonts_for(_users_text(results))
    drawn = {name: _FIGURES[name](results) for name in names}
    for name, figure in drawn.items():
        save(figure, folder / "figures" / name)
    content = (_retention if protocol == "retention" else _transfer)(results, folder / "tables")
    findings, best = sentences.findings(results), _best_cases(results)
    said = " ".join(text for _, text in findings)
    content["openings"] = {
        case.title: (sentences.opening(case), curves.of_case(case) if protocol == "transfer" else None) for case in best
    }
    content["findings"] = [each for each in findings if each[0] not in content["openings"]]
    content["several"] = len(learners_of(results)) > 1
    write_page(
        folder / "report.html",
        f"{protocol}.html",
        provenance=provenance,
        counts=run_counts(results),
        notices=[notice for notice in provenance["notices"] if notice.rpartition(": ")[2] not in said],
        figures=drawn,
        **content,
    )


def _users_text(results: Results) -> str:
    """All the names that a figure may show."""
    tasks = [*results.picks.get("task", []), *(name for order in results.matrices.get("order", []) for name in order)]
    return "".join({*tasks, *results.provenance["titles"].values(), *results.summary.orderer, *results.summary.learner})


def _best_cases(results: Results) -> list[Case]:
    """On each data set, that of the learner which ends highest."""
    ranked = sorted(cases(results), key=lambda case: case.verdicts.score or 0)
    best = {case.dataset: case for case in ranked}
    return [best[dataset] for dataset in results.provenance["titles"] if dataset in best]


def _transfer(results: Results, folder: Path) -> dict[str, Any]:
    """Save the tables, and give the page's content."""
    tables = {"table1": savings_table(results, "average"), "table2": savings_table(results, "final")}
    tables["learners"] = learners_table(results)
    if len(learners_of(results)) > 1 and competing(results):
        tables["pairs"] = pairs_table(results)
    for name, table in tables.items():
        save_tables(folder / name, table)
    return {
        "spreads": [(case.title, sentences.spread(case)) for case in cases(results) if "spread" in case.about],
        "tables": tables | {"picks": picks_table(results)},
        "intervals": [interval_table(case) for case in cases(results)],
    }


def _retention(results: Results, folder: Path) -> dict[str, Any]:
    datasets, variance = results.provenance["datasets"], variance_table(results)
    tables = [retention_table(results, dataset) for dataset in datasets]
    save_tables(folder / "retention", *tables)
    save_tables(folder / "variance", variance)
    titles, several = results.provenance["titles"], [name for name in datasets if len(datasets[name]["learners"]) > 1]
    return {
        "rankings": [(titles[name], retention_sentences.ranking(results, name)) for name in several],
        "tables": tables,
        "variance": variance,
    }
