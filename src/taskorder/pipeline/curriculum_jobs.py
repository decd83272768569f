"""The two steps of `snakemake curriculum`: train, then gather and draw."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from taskorder.analysis.curricula import against_controls, over_seeds
from taskorder.arrays import Floats, Ints
from taskorder.data import prepared
from taskorder.errors import TaskOrderError
from taskorder.files import Damaged
from taskorder.names import parse
from taskorder.parquet import read_table, write_table
from taskorder.pipeline.blocks import Block
from taskorder.pipeline.curriculum_plan import CurriculumPlan
from taskorder.pipeline.folder import write_folder


def train(output: Path, lesson: dict[str, Any]) -> None:
    from taskorder.experiment.examples import Classroom, Training, arms
    from taskorder.experiment.intrinsic import intrinsic_order

    (X, y), training, rows = _examples(lesson), Training(**lesson["training"]), []
    for seed in Block.parse(output.stem).splits:
        for noise in lesson.get("noise", [0.0]):
            room = Classroom(X, y, noise, training, (lesson["seed"], "curriculum", seed))
            if "scorer" in lesson:
                row = {"noise": noise, "scorer": lesson["scorer"], "pacing": lesson["pacing"], "seed": seed}
                rows += [
                    row | {"first": k, "score": v} for k, v in arms(room, lesson["scorer"], lesson["pacing"]).items()
                ]
                continue
            scorers = sorted({parse(scorer)[0] for scorer in lesson["scorers"]})
            for values in intrinsic_order(room, scorers, lesson["models"], lesson["epochs"]):
                rows.append(dict(zip(("seed", "measure", "name", "epoch", "value"), (seed, *values), strict=True)))
    write_table(output, pa.Table.from_pylist(rows), lesson=lesson, metric="AUC" if y.max() == 1 else "accuracy")


def _examples(lesson: dict[str, Any]) -> tuple[Floats, Ints]:
    if not lesson["prepared"]:
        from sklearn.datasets import load_digits

        return load_digits(return_X_y=True)
    tasks = prepared.load(Path(lesson["prepared"]))
    y = np.concatenate([task.y for task in tasks]).astype(int)
    if tasks.loss != "logistic" or np.bincount(y, minlength=2).min() < 10:
        raise TaskOrderError(f"'{lesson['dataset']}' lacks two classes of 10 rows. Remove it from curriculum.datasets.")
    return np.concatenate([task.X for task in tasks]), y


def gather(plan: CurriculumPlan) -> None:
    from taskorder.report.curricula import write_report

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
