"""From the shards of `snakemake curriculum` to its result folder and page."""

import pandas as pd

from taskorder.analysis.curricula import against_controls, over_seeds
from taskorder.errors import TaskOrderError
from taskorder.files import Damaged
from taskorder.parquet import read_table
from taskorder.pipeline.curriculum_plan import CurriculumPlan
from taskorder.pipeline.folder import write_folder
from taskorder.report.curricula import write_report


def gather(plan: CurriculumPlan) -> None:
    parts: dict[bool, list[pd.DataFrame]] = {True: [], False: []}
    datasets, config = {}, plan.plan.config
    for folder, lesson in plan.lessons.items():
        name, frames = lesson["dataset"], []
        for path in plan.shard_files(folder):
            table, about = read_table(path)
            if about.get("lesson") != lesson:
                raise Damaged([path])
            frames.append(table.to_pandas().assign(dataset=name))
        frame = pd.concat(frames).drop_duplicates(frames[0].columns.difference(["score", "value"]))
        parts["scorer" in lesson].append(frame[frame.seed < config["splits"]].sort_values("seed", kind="stable"))
        dataset = plan.datasets[name]
        datasets[name] = {"title": dataset.title if dataset else "Digits", "metric": about["metric"]}
        datasets[name]["data_hash"] = dataset.key if dataset else "bundled with scikit-learn"
    if not datasets:
        raise TaskOrderError(
            "None of curriculum.datasets is available. List them under 'datasets' too, or add 'digits'."
        )
    runs, intrinsic = pd.concat(parts[True]), over_seeds(pd.concat(parts[False]))
    missing = [name for name in plan.settings["datasets"] if name not in datasets]
    provenance = {"config": config, "code": {"curriculum": plan.code}, "datasets": datasets, "missing": missing}
    write_folder(plan.output, {"summary": against_controls(runs), "runs": runs, "intrinsic": intrinsic}, provenance)
    write_report(plan.output)
