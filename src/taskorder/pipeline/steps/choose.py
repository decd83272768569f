"""Choose one learner's cell on one data set, from its sweep."""

from pathlib import Path
from typing import Any

from taskorder.pipeline.jobs import require_unchanged
from taskorder.pipeline.plan import Plan
from taskorder.pipeline.reading import preferred_cell, read_all
from taskorder.pipeline.series import write_choice


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    cases = [case for case in Plan(**job).cases if case.choice == output]
    require_unchanged(bool(cases))
    write_choice(output, preferred_cell(cases[0], read_all(cases[0].deciding, inputs)))
