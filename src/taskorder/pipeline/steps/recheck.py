"""Set the samples that were run again beside the baseline's. The output lists the run groups that came out the same."""

import json
from pathlib import Path
from typing import Any

from taskorder.core.files import write_text
from taskorder.pipeline.plan.hashes import require_unchanged
from taskorder.pipeline.plan.plan import Plan
from taskorder.store.samples import agree, read_samples, sample_of
from taskorder.store.shards import read_shards


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    plan, confirmed = Plan(**job), []
    require_unchanged(plan.rechecked == output)
    with plan.baseline.reading() as folder:
        stored = read_samples(folder)
    for settings, (group, splits, repeats, _) in plan.baseline.doubted.items():
        fresh = sample_of(read_shards(group.among(inputs), group.identity), splits, repeats)
        if fresh and agree(fresh, stored.get(settings, [])):
            confirmed.append(group.folder)
    write_text(output, json.dumps(confirmed))
