"""The series that the benchmark needs on one data set: the reference lines, and a case for each learner."""

from dataclasses import asdict, fields, replace
from itertools import product
from pathlib import Path
from typing import Any

from taskorder.cells import Cell
from taskorder.data.catalog import CATALOG
from taskorder.experiment.scenario import Scenario, standardises
from taskorder.files import Damaged
from taskorder.fingerprint import code_hash, digest
from taskorder.names import slug
from taskorder.orderers import BASELINE
from taskorder.pipeline import costs
from taskorder.pipeline.cast import Cast
from taskorder.pipeline.config import Config
from taskorder.pipeline.costs import Cost, Work
from taskorder.pipeline.datasets import Dataset
from taskorder.pipeline.jobs import step_hash
from taskorder.pipeline.reads import Reads
from taskorder.pipeline.series import References, Simulation


def runs_hash(work: Work) -> str:
    """Equal for two series that give the same curves, however their cell was chosen."""
    series = work.series
    settled = {"cells": series.settled_cells(), "choice": ""} if isinstance(series, Simulation) else {}
    return digest(series.identity | settled, work.splits, work.repeats)


def lent_as(work: Work) -> str:
    """The hash under which a result folder lends these curves. None fits if they rest on other files."""
    return "" if isinstance(work.series, Simulation) and Reads(work.series.reads).noted() else runs_hash(work)


class Benchmark:
    """`earlier` is what a baseline's provenance says of the data set."""

    def __init__(self, config: Config, cast: Cast, dataset: Dataset, earlier: dict[str, Any]) -> None:
        self.config, self.cast, self.dataset = config, cast, dataset
        self.repeats = min(config["repeats"], dataset.entry.get("max_repeats") or config["repeats"])
        self.shared: dict[str, Any] = {"dataset": dataset.name, "seed": config["seed"]}
        self.shared |= {"prepared": str(dataset.prepared), "data_hash": dataset.key}
        lines = References(
            **self.shared,
            code={"references": step_hash("references")},
            scenario=replace(self.scenario(takes_raw_data=True), rounds=1, batch=None, backward_transfer=False),
            scales=sorted({self.scenario(takes_raw_data).scale for takes_raw_data in (False, True)}),
            tuning={key: config["tuning"][key] for key in ("splits", "repeats")},
        )
        self.references = Work(lines, config["splits"], self.repeats, lambda: [costs.of_references(dataset.shape)])
        self.borrows_references = earlier.get("references", {}).get("runs") == runs_hash(self.references)
        self.cases = [Case(self, name, earlier.get("learners", {}).get(name, {})) for name in config["learners"]]

    @property
    def work(self) -> list[Work]:
        """All that is not taken from the baseline."""
        found = [] if self.borrows_references else [self.references]
        for case in self.cases:
            found += [*case.sweep, *(work for name, work in case.finals.items() if name not in case.borrowed)]
            found += [case.spread] if case.spread else []
        return found

    def scenario(self, takes_raw_data: bool) -> Scenario:
        setting = (self.config | self.dataset.entry)["scale"]
        scale = standardises(setting, takes_raw_data, shipped=self.dataset.name in CATALOG)
        return Scenario(**{field.name: self.config[field.name] for field in fields(Scenario)} | {"scale": scale})


class Case:
    """One learner on one data set."""

    def __init__(self, benchmark: Benchmark, name: str, earlier: dict[str, Any]) -> None:
        config, cast, dataset = benchmark.config, benchmark.cast, benchmark.dataset
        self.benchmark, self.name, self.learner = benchmark, name, cast.learners[name].learner
        self.scenario = benchmark.scenario(self.learner.takes_raw_data)
        self.grid = self.learner.grid(config)
        given = self.learner.given(config, dataset.entry)
        self.given = earlier.get("cell") if given is None else given
        shards, tuning, own_hash = Path(config["shards"]), config["tuning"], cast.learners[name].hash

        self.choice: Path | None = None
        """The file of the chosen cell, unless the cell is given."""
        self.sweep: list[Work] = []
        self.deciding: list[Work] = []
        """The part of the sweep that decides the choice."""
        if self.given is None:
            judges = cast.fitting(name, tuning["orderers"]) or [BASELINE]
            others = cast.fitting(name, config["orderers"]) if config["hyperparameters"] == "sweep" else []
            swept = sorted({*judges, *others})
            last_only = tuning["measure"] == "last" and swept == [BASELINE] and not others  # no saving is asked for
            for orderer, cells in product(swept, self.grid):
                self.sweep.append(self._work(orderer, "tuning", tuning["splits"], tuning["repeats"], cells, last_only))
                self.deciding += self.sweep[-1:] if orderer in judges else []
            reads = [work.series.code["reads"] for work in self.deciding]
            code = step_hash("simulate"), own_hash, code_hash("analysis.choice"), reads
            scenario = asdict(replace(self.scenario, backward_transfer=False))
            key = digest(dataset.key, code, config["seed"], scenario, self.grid, tuning)
            self.choice = shards / f"chosen/{slug(dataset.name)}-{slug(name)}-{key}.json"

        cells = [] if self.given is None else [self.given]
        self.finals = {
            orderer: self._work(orderer, "final", config["splits"], benchmark.repeats, cells)
            for orderer in cast.fitting(name, config["orderers"])
        }
        stored = earlier.get("runs", {}) if cells else {}
        self.borrowed = [
            orderer for orderer, work in self.finals.items() if stored and stored.get(orderer) == runs_hash(work)
        ]
        """The orderers whose curves are taken from the baseline."""
        self.spread: Work | None = None
        if config["random_orders"] > 1:
            self.spread = self._work(BASELINE, "spread", config["splits"], config["random_orders"], cells)

    def _work(
        self, orderer: str, purpose: str, splits: int, repeats: int, cells: list[Cell], last_only: bool = False
    ) -> Work:
        learner, picker = self.benchmark.cast.learners[self.name], self.benchmark.cast.orderers[orderer]
        built_in = learner.plugin.is_built_in and picker.plugin.is_built_in
        notes = "" if built_in else f"{self.benchmark.config['shards']}/reads/{learner.hash}-{picker.hash}"
        code = {"simulation": step_hash("simulate"), "learner": learner.hash, "orderer": picker.hash}
        series = Simulation(
            **self.benchmark.shared,
            purpose=purpose,
            code=code | {"reads": Reads(notes).changes()},
            learner=self.name,
            orderer=orderer,
            sources={"learner": learner.plugin.source, "orderer": picker.plugin.source},
            scenario=self.scenario if purpose == "final" else replace(self.scenario, backward_transfer=False),
            last_only=last_only,
            cells=cells,
            choice="" if cells else str(self.choice),
            reads=notes,
        )

        def estimates() -> list[Cost]:
            try:
                options = [series.settled_cells()]
            except (FileNotFoundError, Damaged):
                options = [[cell] for group in self.grid for cell in group]
            shape, traits = self.benchmark.dataset.shape, picker.orderer.traits
            return [costs.of_simulation(shape, series.scenario, self.learner, traits, o, last_only) for o in options]

        return Work(series, splits, repeats, estimates)
