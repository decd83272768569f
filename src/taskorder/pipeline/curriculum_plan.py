"""What `snakemake curriculum` asks for. Its shards are named and reused like the benchmark's."""

import functools
import json
from itertools import product
from pathlib import Path
from typing import Any

from taskorder.names import slug
from taskorder.pipeline.blocks import cover, finished
from taskorder.pipeline.config import PACKAGE
from taskorder.pipeline.costs import Needs
from taskorder.pipeline.fingerprint import code_hash, content_hash, digest
from taskorder.pipeline.plan import Plan

SEEDS_PER_JOB = 10


class CurriculumPlan:
    """A lesson is one scorer and pacing on one data set, over every noise level and seed."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.settings, self.output = plan, plan.config["curriculum"], plan.output / "curriculum"
        self.shards = plan.shards / "curriculum"
        listed = {dataset.name: dataset for dataset in plan.datasets}
        self.datasets = {name: listed.get(name) for name in self.settings["datasets"] if name in ("digits", *listed)}
        self.code = code_hash("pipeline.lessons")

    @functools.cached_property
    def lessons(self) -> dict[str, dict[str, Any]]:
        """By folder."""
        s, lessons = self.settings, {}
        pairs = [("none", "none"), *product(["random", *s["scorers"]], s["pacings"])]
        kinds = [{"scorer": scorer, "pacing": pacing, "noise": sorted(set(s["noise"]))} for scorer, pacing in pairs]
        kinds.append({"scorers": sorted(s["scorers"]), "models": s["models"], "epochs": s["epochs"]})
        for (name, dataset), kind in product(self.datasets.items(), kinds):
            lesson = kind | {
                "dataset": name,
                "prepared": str(dataset.prepared) if dataset else "",
                "seed": self.plan.config["seed"],
                "training": {key: s[key] for key in ("updates", "batch_size", "hidden")},
                "code": self.code,
            }
            label = slug(f"{kind['scorer']}_{kind['pacing']}" if "scorer" in kind else "intrinsic")
            lessons[f"{slug(name)}/{label}-{digest(lesson)}"] = lesson
        return lessons

    def job(self, folder: str) -> str:
        return json.dumps(self.lessons[folder], sort_keys=True)

    def shard_files(self, folder: str) -> list[Path]:
        blocks = cover(self.plan.config["splits"], 1, finished(self.shards / folder), SEEDS_PER_JOB)
        return [self.shards / folder / f"{block}.parquet" for block in blocks]

    def needs(self, folder: str) -> Needs:
        dataset, s = self.datasets[self.lessons[folder]["dataset"]], self.settings
        rows, features = (dataset.shape.rows, dataset.shape.features) if dataset else (1_797, 64)
        updates = 3 * len(s["noise"]) * s["updates"] + s["models"] * s["epochs"] * rows // s["batch_size"]
        return Needs(600 + 50 * rows * (features + s["models"] * s["hidden"]) // 2**20, 10 + updates // 1_000)

    @property
    def key(self) -> str:
        code = code_hash("pipeline.curriculum_gather"), content_hash(PACKAGE / "report/templates")
        return digest(self.plan.job, list(self.lessons), code)
