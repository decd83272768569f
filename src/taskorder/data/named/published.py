"""The data sets that are downloaded, from their raw files."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd

from taskorder.core.tasks import Task, TaskSet
from taskorder.data.tables.files.matlab import from_arrays, read_cells, read_variables

GARMENTS = ("T-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot")


def read(name: str, *paths: Path) -> TaskSet:
    if name == "split_fashion":
        return _fashion(*paths)
    return _survey(*paths) if name == "computer_survey" else read_cells(paths[0])


def source(name: str, *paths: Path) -> tuple[pd.DataFrame | Path, dict[str, str], str]:
    """Of a data set of texts or images: what to read as a user's data, the options for that, and a note."""
    if name == "omniglot":
        return paths[0], {}, "These are 5 of Omniglot's 50 alphabets, so figures on them are not those of the full set."
    note = (
        "The published training and test sets are joined and split again, so these are not figures on the "
        "published test set."
    )
    if name == "clinc150":
        return _clinc(*paths), {"task": "task", "target": "target", "text": "text"}, note
    table = pd.concat([pd.read_csv(path, keep_default_na=False) for path in paths], ignore_index=True)
    return table.rename(columns={"category": "target"}), {"target": "target", "text": "text"}, note


def _clinc(data: Path, domains: Path) -> pd.DataFrame:
    """Without the requests that are out of scope."""
    parts, intents = json.loads(data.read_bytes()), json.loads(domains.read_bytes())
    table = pd.DataFrame([*parts["train"], *parts["val"], *parts["test"]], columns=["text", "target"])
    return table.assign(task=table.target.map({intent: domain for domain in intents for intent in intents[domain]}))


def _survey(path: Path) -> TaskSet:
    variables = read_variables(path)  # every respondent rated the same 20 computers
    ratings, design = variables["likeBuy"].astype(float), variables["designMarix"].astype(float)
    return from_arrays([design] * len(ratings), list(ratings), "squared", [])


def _fashion(images: Path, labels: Path) -> TaskSet:
    """One table, from two gzipped IDX files. Each feature is the mean of 2 by 2 pixels."""
    pixels = np.frombuffer(gzip.decompress(images.read_bytes()), np.uint8, offset=16)
    y = np.frombuffer(gzip.decompress(labels.read_bytes()), np.uint8, offset=8)
    X = pixels.reshape(len(y), 14, 2, 14, 2).mean(axis=(2, 4)).reshape(len(y), -1) / 255
    note = "These are Fashion-MNIST's 10,000 test images at 14 by 14, so figures on them are not those of the full set."
    return TaskSet([Task("fashion", X, y)], "logistic", notes=[note], classes=GARMENTS)
