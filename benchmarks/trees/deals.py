"""The recorded scores, as worlds that a study can run in."""

import functools
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

SCORES = Path(__file__).parent / "scores"
MODELS = {
    "t5_lora": "T5 with LoRA, instruction tasks",
    "minilm_clinc": "MiniLM, CLINC150",
    "minilm_banking": "MiniLM, Banking77",
    "dino_fashion": "DINOv2, Fashion",
    "dino_omniglot": "DINOv2, Omniglot",
}
HEADS = {"minilm_clinc": "class", "minilm_banking": "shared", "dino_fashion": "shared", "dino_omniglot": "class"}
"""Of the models that classify."""
SEEDS = (0, 1)
_PLANS = {"merged": "merge"}
"""The strategies that the files call otherwise."""


class Deal:
    """One draw of five tasks for one model. Orders go by the tasks' names."""

    def __init__(self, model, number, rows):
        self.model = model
        self.number = number
        self.tasks = tuple(rows.task.unique())
        keys = list(zip(rows.plan, rows.seed, rows.trained, rows.task, strict=True))
        self.scores = {split: dict(zip(keys, rows[split].tolist(), strict=True)) for split in ("validation", "test")}
        self.replayed = [tuple(order.split(">")) for order in rows.trained[rows.plan == "replay"].unique()]
        """The orders that were also learned with replay. Only their final scores are recorded."""

    def score(self, seed, order, split, task, strategy="sequence"):
        """Return a task's accuracy, or NaN if that was not recorded."""
        return self.scores[split].get((_PLANS.get(strategy, strategy), seed, ">".join(order), task), np.nan)

    def retained(self, seed, order=(), strategy="sequence", split="test"):
        return np.mean([self.score(seed, order, split, task, strategy) for task in self.tasks])

    def mean_order(self, seed):
        return np.mean([self.retained(seed, order) for order in permutations(self.tasks)])


@functools.cache
def deals_of(model):
    return [Deal(model, number, rows) for number, rows in pd.read_parquet(SCORES / f"{model}.parquet").groupby("deal")]
