"""All tables of docs/findings/."""

from pathlib import Path

from taskorder.report.tables import save_tables
from taskorder.store.results import load_results
from taskorder.studies import learners, retention
from taskorder.studies.paper import findings as paper


def write_findings(folders: list[Path], output: Path) -> None:
    """`folders` hold the results of the PRESETS, and are named after them."""
    presets = {folder.name: load_results(folder) for folder in folders}
    for study in (paper, learners, retention):
        for name, table in study.tables(presets).items():
            save_tables(output / name, table)
