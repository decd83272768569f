"""Make the frames of a result folder. The output is its key."""

from itertools import chain
from pathlib import Path
from typing import Any

from taskorder.files import write_text
from taskorder.pipeline.gather import gather
from taskorder.pipeline.jobs import require_unchanged
from taskorder.pipeline.plan import FIGURES, TABLES, Plan
from taskorder.store.results import FRAMES


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    plan = Plan(**job["plan"])
    require_unchanged(job["key"] == plan.key("gather"))
    drawn = [plan.output / f"figures/{name}.{kind}" for name in chain(*FIGURES.values()) for kind in ("pdf", "png")]
    drawn += [plan.output / f"tables/{name}.{kind}" for name in chain(*TABLES.values()) for kind in ("tex", "md")]
    drawn += [plan.output / f"{name}.parquet" for name in FRAMES if name not in plan.frames]
    for path in (plan.key_file("figures"), plan.output / "report.html", *drawn):  # they show the earlier frames
        path.unlink(missing_ok=True)
    gather(plan.without_doubt(), inputs)
    write_text(output, job["key"])
