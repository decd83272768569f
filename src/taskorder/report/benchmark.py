"""Every figure, table and the page of a result folder."""

from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from taskorder.core.metrics import Chance, metric_named
from taskorder.core.parts import Runner, in_turn
from taskorder.report import sentences
from taskorder.report.cases import best_cases, cases, learners_of, run_counts
from taskorder.report.drawing import draw_by_case, draw_whole, drawn_cases
from taskorder.report.few_runs.sentences import at_their_best, is_of_a_trainer
from taskorder.report.few_runs.sentences import ranking as by_order
from taskorder.report.few_runs.tables import runs_table, strategies_table
from taskorder.report.few_runs.trainer import opening_of
from taskorder.report.files import save_tables
from taskorder.report.fonts import use_fonts_for
from taskorder.report.outcome import Finding
from taskorder.report.page import Panel, write_page
from taskorder.report.retention.sentences import ranking
from taskorder.report.retention.tables import disparity_table, overview_table, retention_table, variance_table
from taskorder.report.tables import Table
from taskorder.report.transfer.content import content as transfer_content
from taskorder.store.results import Results, notice_on


def write_report(results: Results, names: list[str], folder: Path, run: Runner = in_turn) -> None:
    """Write the page, the tables, and the figures of these `names`."""
    provenance = results.provenance
    kind = "few_runs" if "few_runs" in provenance else provenance["config"]["protocol"]
    use_fonts_for(_users_text(results))
    write_tables = {"transfer": transfer_content, "retention": _retention, "few_runs": _few_runs}[kind]
    drawings = list(product(names, (draw_by_case, draw_whole)))
    parts = [partial(draw, results, name, folder / "figures") for name, draw in drawings]
    content, *drawn = run([partial(write_tables, results, folder / "tables"), *parts])
    figures: dict[str, list[Panel]] = {name: [] for name in names}
    for (name, _), panels in zip(drawings, drawn, strict=True):
        figures[name] += panels

    findings = content.pop("findings")
    best = {case.title for case in best_cases(results)}
    shown = [(title, answer) for title, finding in findings.items() for answer in finding.details.values()]
    unfit = [entry for entry in provenance["skipped"] if entry["dataset"]]
    shown += [(provenance["titles"][entry["dataset"]], entry["reason"]) for entry in unfit]
    repeated = {notice_on(title, text) for title, text in shown}
    write_page(
        folder / "report.html",
        "trainer.html" if content.get("openings") else f"{kind}.html",
        provenance=provenance,
        counts=run_counts(results),
        notices=[notice for notice in provenance["notices"] if notice not in repeated],
        figures=figures,
        best={title: finding for title, finding in findings.items() if title in best},
        others={title: finding for title, finding in findings.items() if title not in best},
        left_out=sentences.left_out(results),
        **content,
    )


def _users_text(results: Results) -> str:
    """All the names that a figure may show."""
    tasks = [*results.picks.get("task", []), *(name for order in results.matrices.get("order", []) for name in order)]
    tasks += [name for case in cases(results) for name in case.about.get("labels", ())]
    return "".join({*tasks, *results.provenance["titles"].values(), *results.summary.orderer, *results.summary.learner})


def _findings(results: Results) -> dict[str, Finding]:
    return {case.title: sentences.finding_of(case) for case in cases(results)}


def _retention(results: Results, folder: Path) -> dict[str, Any]:
    datasets = results.provenance["datasets"]
    tables = [retention_table(results, dataset) for dataset in datasets]
    save_tables(folder / "retention", *tables)
    titles, several = results.provenance["titles"], [name for name in datasets if len(datasets[name]["learners"]) > 1]
    metrics = [metric_named(about["metric"]) for about in datasets.values()]
    return {
        "findings": _findings(results),
        "has_classes": any(metric.chance == Chance.COMMONEST_CLASS for metric in metrics),
        "rankings": [(titles[name], ranking(results, name)) for name in several],
        "overview": overview_table(results),
        "tables": tables,
        "spreads": _spreads(results, folder),
    }


def _few_runs(results: Results, folder: Path) -> dict[str, Any]:
    retained = runs_table(results)
    by_strategy = list(filter(None, map(strategies_table, cases(results))))
    openings = {}
    if all(is_of_a_trainer(case.about) for case in cases(results)):
        openings = {case.title: opening_of(case) for case in cases(results)}
    save_tables(folder / "retention", retained, *by_strategy, *(opening.tasks for opening in openings.values()))
    several = len(learners_of(results)) > 1
    return {
        "findings": _findings(results),
        "has_strategies": bool(by_strategy),
        "openings": openings,
        "drawn": len(drawn_cases(results)),
        "retained": retained,
        "spreads": _spreads(results, folder),
        "ranking": several and f"{at_their_best(results)} {by_order(results)}",
    }


def _spreads(results: Results, folder: Path) -> list[Table]:
    tables = [variance_table(results), disparity_table(results)]
    save_tables(folder / "variance", tables[0], *[tables[1]] * bool(tables[1].groups))
    return tables
