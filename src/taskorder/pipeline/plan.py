"""What a config asks for: its series, their shards, and the files made from them.

Every cluster job parses the Snakefile again, so planning imports no numerical library.
"""

import functools
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields, replace
from itertools import product
from pathlib import Path
from typing import Any

from taskorder.data.catalog import CATALOG
from taskorder.ella.cell import Cell
from taskorder.errors import TaskOrderError
from taskorder.experiment.scenario import Scenario
from taskorder.files import Damaged
from taskorder.names import slug
from taskorder.orderers.registry import locate
from taskorder.pipeline import costs
from taskorder.pipeline.blocks import Block, cover, finished
from taskorder.pipeline.config import PACKAGE, Config, grid_cells
from taskorder.pipeline.datasets import Dataset
from taskorder.pipeline.fingerprint import code_hash, content_hash, digest, orderer_hash, simulation_hash
from taskorder.pipeline.series import Series
from taskorder.results import read_provenance

CHANGED = "The code, the data or the config changed while the workflow ran. Run it again."


class Plan:
    """`missing` names the data sets that cannot be had."""

    def __init__(self, config: Config, missing: Iterable[str] = ()) -> None:
        self.config, self.missing = config, sorted(missing)
        self.output, self.shards = Path(config["output"]), Path(config["shards"])
        self.datasets = [Dataset(entry) for entry in config["datasets"] if entry["name"] not in self.missing]
        self.simulation_hash = simulation_hash()
        self.compiled = self.shards / f"compiled/{self.simulation_hash}"
        self.baseline = read_provenance(Path(config["baseline"])) if config["baseline"] else {"datasets": {}}
        self.choices: dict[str, Path] = {}
        """The file of the chosen cell, for each data set that is tuned."""
        self.borrowed: list[Series] = []
        """Series whose curves are taken from the baseline."""
        self.series = {series.folder: series for dataset in self.datasets for series in self._series(dataset)}

    @property
    def job(self) -> str:
        return json.dumps({"config": self.config, "missing": self.missing}, sort_keys=True)

    @property
    def figures(self) -> list[str]:
        names = ["figure1", "curves", "picks"] + ["spread"] * (self.config["random_orders"] > 1)
        return names + ["grid"] * bool(self.choices and self.config["hyperparameters"] == "sweep")

    def key(self, step: str) -> str:
        """A hash of all that the step "gather" or "figures" depends on."""
        parts = [self.job, list(self.series), self.baseline, code_hash("pipeline.gather")]
        if step == "figures":
            parts += [code_hash("report.benchmark"), content_hash(PACKAGE / "report/templates")]
        return digest(parts)

    def find(self, folder: str) -> Series:
        if folder not in self.series:
            raise TaskOrderError(CHANGED)
        return self.series[folder]

    def dataset(self, name: str) -> Dataset:
        return next(dataset for dataset in self.datasets if dataset.name == name)

    def tuning_series(self, dataset: str) -> list[Series]:
        """Those that decide the choice of a cell."""
        wanted = [(dataset, "tuning", orderer) for orderer in self.config["tuning"]["orderers"]]
        return [s for s in self.series.values() if (s.dataset, s.purpose, s.orderer) in wanted]

    def counts(self, series: Series) -> tuple[int, int]:
        """How many splits, and how many repeats of each."""
        config = self.config
        if series.purpose == "tuning":
            return config["tuning"]["splits"], config["tuning"]["repeats"]
        if series.purpose == "spread":
            return config["splits"], config["random_orders"]
        most: int = self.dataset(series.dataset).entry.get("max_repeats") or config["repeats"]
        return config["splits"], min(config["repeats"], most)

    def shard_files(self, wanted: Iterable[Series]) -> list[Path]:
        files = []
        for series in wanted:
            folder = self.shards / series.folder
            size = max(1, int(self.config["job_seconds"] / self._seconds(series, unknown_k=4)))
            files += [folder / f"{block}.parquet" for block in cover(*self.counts(series), finished(folder), size)]
        return files

    def needs(self, folder: str, block: str) -> costs.Needs:
        series, (splits, repeats), largest = (self.find(folder), Block.parse(block), max(self.config["grid"]["k"]))
        shape, ks, runs = (self.dataset(series.dataset).shape, self._ks(series, largest), len(splits) * len(repeats))
        seconds = runs * self._seconds(series, largest)
        return costs.needs(shape, series.scenario, max(ks), runs * len(ks), seconds)

    @functools.cached_property
    def gathering(self) -> costs.Needs:
        """It holds one series at a time."""
        steps = [0]
        for series in self.series.values():
            splits, repeats = self.counts(series)
            tasks = self.dataset(series.dataset).shape.tasks
            steps.append(splits * repeats * max(1, len(series.cells)) * tasks * series.scenario.rounds)
        return costs.Needs(800 + 50 * max(steps) // 2**20, 10 + sum(steps) // 10**7)

    def _ks(self, series: Series, unknown_k: int) -> list[int]:
        try:
            return [cell.k for cell in series.settled_cells()]
        except (FileNotFoundError, Damaged):
            return [unknown_k]

    def _seconds(self, series: Series, unknown_k: int) -> float:
        shape = self.dataset(series.dataset).shape
        return sum(costs.run_seconds(shape, series.scenario, series.orderer, k) for k in self._ks(series, unknown_k))

    def _series(self, dataset: Dataset) -> Iterator[Series]:
        config = self.config
        scale = dataset.entry.get("scale", config["scale"])
        settings = {field.name: config[field.name] for field in fields(Scenario)}
        settings["scale"] = dataset.name not in CATALOG if scale == "auto" else scale
        scenario = Scenario(**settings)
        plain = replace(scenario, backward_transfer=False)

        def series(orderer: str, purpose: str, cells: Iterable[Cell], choice: Path | str = "") -> Series:
            source = locate(orderer, config["custom_orderers"])
            return Series(
                dataset=dataset.name,
                orderer=orderer,
                purpose=purpose,
                seed=config["seed"],
                scenario=scenario if purpose == "final" else plain,
                cells=tuple(cells),
                choice=str(choice),
                prepared=str(dataset.prepared),
                source=source,
                data_hash=dataset.key,
                simulation_hash=self.simulation_hash,
                orderer_hash=orderer_hash(orderer, source),
            )

        earlier = self.baseline["datasets"].get(dataset.name, {})
        cells, choice = self._given_cells(dataset, earlier), ""
        if not cells:
            grid, tuning = config["grid"], config["tuning"]
            listed = [asdict(cell) for group in grid_cells(grid) for cell in group]
            key = digest(dataset.key, self.simulation_hash, config["seed"], asdict(plain), listed, tuning)
            self.choices[dataset.name] = self.shards / f"chosen/{slug(dataset.name)}-{key}.json"
            choice = str(self.choices[dataset.name])
            swept = {*tuning["orderers"], *(config["orderers"] if config["hyperparameters"] == "sweep" else ())}
            for orderer, group in product(sorted(swept), grid_cells(grid)):
                yield series(orderer, "tuning", group)
        for orderer in config["orderers"]:
            final = series(orderer, "final", cells, choice)
            if cells and earlier.get("runs", {}).get(orderer) == self.runs_hash(final):
                self.borrowed.append(final)
            else:
                yield final
        if config["random_orders"] > 1:
            yield series("random", "spread", cells, choice)

    def _given_cells(self, dataset: Dataset, earlier: dict[str, Any]) -> list[Cell]:
        if self.config["hyperparameters"] == "fixed" or "cell" in dataset.entry:
            return [Cell(**self.config["cell"] | dataset.entry.get("cell", {}))]
        return [Cell(**earlier["cell"])] if earlier else []

    def runs_hash(self, series: Series) -> str:
        """Equal for two series that give the same curves, however their cell was chosen."""
        cells = [asdict(cell) for cell in series.settled_cells()]
        return digest(series.identity | {"cells": cells, "choice": ""}, self.counts(series))
