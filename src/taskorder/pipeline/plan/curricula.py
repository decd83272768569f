"""The run groups that `snakemake curriculum` needs."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

from taskorder.core.errors import unknown
from taskorder.core.names import parse
from taskorder.curriculum import SCORERS, STAGED, WEIGHTINGS
from taskorder.curriculum.pacing import shares
from taskorder.data.catalog import CATALOG, Shape
from taskorder.pipeline.plan import costs
from taskorder.pipeline.plan.config import Config
from taskorder.pipeline.plan.costs import Cost, Work
from taskorder.pipeline.plan.datasets import Dataset
from taskorder.pipeline.plan.groups import CurriculumRuns
from taskorder.pipeline.plan.hashes import step_hash

DIGITS, DIGITS_SHAPE = "digits", Shape(1, 64, 1_797)


def curricula(config: Config, datasets: list[Dataset]) -> Iterator[Work]:
    """For each data set that can be had: every curriculum and its controls, and the intrinsic order."""
    settings = config["curriculum"]
    available: dict[str, Dataset | None] = {DIGITS: None, **{dataset.name: dataset for dataset in datasets}}
    pairs = [("none", "none"), *product(["random", *settings["scorers"]], settings["pacings"])]
    noise, scorers = sorted(set(settings["noise"])), sorted(settings["scorers"])
    kinds: list[dict[str, Any]] = [{"curriculum": {"scorer": s, "pacing": p, "noise": noise}} for s, p in pairs]
    kinds.append({"intrinsic": {"scorers": scorers, "models": settings["models"], "epochs": settings["epochs"]}})
    for name, kind in product([name for name in settings["datasets"] if name in available], kinds):
        dataset = available[name]
        runs = CurriculumRuns(
            **kind,
            dataset=name,
            seed=config["seed"],
            prepared=str(dataset.prepared) if dataset else "",
            data_hash=dataset.key if dataset else "bundled with scikit-learn",
            code={"curriculum": step_hash("train")},
            training={key: settings[key] for key in ("updates", "batch_size", "hidden")},
        )
        yield Work(runs, config["splits"], 1, partial(_costs, dataset, runs))


def _costs(dataset: Dataset | None, runs: CurriculumRuns) -> list[Cost]:
    return [costs.of_curriculum(dataset.shape if dataset else DIGITS_SHAPE, runs)]


def check(config: Config) -> None:
    settings = config["curriculum"]
    known = dict.fromkeys([DIGITS, *CATALOG, *(entry["name"] for entry in config["datasets"])])
    for name in settings["datasets"]:
        if name not in known:
            raise unknown("data set in curriculum.datasets,", name, known)
    for pacing in settings["pacings"]:
        if pacing not in STAGED:
            shares(pacing, settings["updates"])
    for scorer in settings["scorers"]:
        name, parameters = parse(scorer)
        if name not in SCORERS:
            raise unknown("scorer", name, SCORERS)
        if parameters not in [{}, *({"weighting": each} for each in WEIGHTINGS)]:
            raise unknown("scorer", scorer, [f"{name}[weighting={each}]" for each in WEIGHTINGS])
