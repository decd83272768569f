"""The job that trains one lesson of `snakemake curriculum`. All that it imports is in the lesson's hash."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.datasets import load_digits

from taskorder.arrays import Floats, Ints
from taskorder.data import prepared
from taskorder.errors import TaskOrderError
from taskorder.experiment.examples import Classroom, Training, arms
from taskorder.experiment.intrinsic import intrinsic_order
from taskorder.names import parse
from taskorder.parquet import write_table
from taskorder.pipeline.blocks import Block


def train(output: Path, lesson: dict[str, Any]) -> None:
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
        return load_digits(return_X_y=True)
    tasks = prepared.load(Path(lesson["prepared"]))
    y = np.concatenate([task.y for task in tasks]).astype(int)
    if tasks.loss != "logistic" or np.bincount(y, minlength=2).min() < 10:
        raise TaskOrderError(f"'{lesson['dataset']}' lacks two classes of 10 rows. Remove it from curriculum.datasets.")
    return np.concatenate([task.X for task in tasks]), y
