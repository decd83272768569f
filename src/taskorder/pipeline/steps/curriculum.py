"""Make the result folder of `snakemake curriculum`. The output is its key."""

from pathlib import Path
from typing import Any

from taskorder.core.files import write_text
from taskorder.pipeline.collect.curricula import gather
from taskorder.pipeline.plan.hashes import require_unchanged
from taskorder.pipeline.plan.plan import Plan
from taskorder.store.ownership import publishing
from taskorder.store.shards import read_shards


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    plan = Plan(**job["plan"])
    require_unchanged(job["key"] == plan.key("curriculum"))
    curricula = (read_shards(work.group.among(inputs), work.group.identity) for work in plan.curricula)
    with publishing(plan.output / "curriculum") as draft:
        gather(draft, plan.config, curricula)
    write_text(output, job["key"])
