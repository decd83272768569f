"""Make the result folder of `snakemake curriculum`. The output is its key."""

from pathlib import Path
from typing import Any

from taskorder.files import write_text
from taskorder.pipeline.jobs import require_unchanged
from taskorder.pipeline.plan import Plan
from taskorder.store.ownership import publishing
from taskorder.store.shards import read_shards
from taskorder.studies.curricula.gather import gather


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    plan = Plan(**job["plan"])
    require_unchanged(job["key"] == plan.key("curriculum"))
    lessons = (read_shards(work.series.among(inputs), work.series.identity) for work in plan.lessons)
    with publishing(plan.output / "curriculum") as draft:
        gather(draft, plan.config, lessons)
    write_text(output, job["key"])
