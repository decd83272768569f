"""Draw a result folder's figures, tables and page. The output is their key."""

from pathlib import Path
from typing import Any

from taskorder.files import write_text
from taskorder.pipeline.jobs import require_unchanged, step_hash
from taskorder.report.benchmark import write_report


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    (gathered,) = inputs
    require_unchanged((gathered.read_text(), step_hash("figures")) == (job["gathered"], job["code"]))
    write_report(Path(job["folder"]), job["figures"])
    write_text(output, job["key"])
