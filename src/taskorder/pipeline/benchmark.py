"""The series that the benchmark needs on one data set: the reference lines, and a case for each learner."""

from dataclasses import asdict, fields, replace
from itertools import product
from pathlib import Path
from typing import Any

from taskorder.cells import Cell
from taskorder.experiment.scenario import Scenario, standardises
from taskorder.files import Damaged
from taskorder.fingerprint import code_hash, digest
from taskorder.names import slug
from taskorder.orderers import BASELINE
from taskorder.pipeline import costs
from taskorder.pipeline.baseline import Baseline
from taskorder.pipeline.cast import Cast
from taskorder.pipeline.config import Config
from taskorder.pipeline.costs import Cost, Work
from taskorder.pipeline.datasets import Dataset
from taskorder.pipeline.jobs import step_hash
from taskorder.pipeline.series import References, Simulation
from taskorder.problem import Problem


class Benchmark:
    def __init__(self, config: Config, cast: Cast, dataset: Dataset, baseline: Baseline) -> None:
        self.config, self.cast, self.dataset, self.baseline = config, cast, dataset, baseline
        earlier = baseline.provenance["datasets"].get(dataset.name, {})
        self.repeats = min(config["repeats"], dataset.entry.get("max_repeats") or config["repeats"])
        self.shared: dict[str, Any] = {"dataset": dataset.name, "seed": config["seed"]}
        self.shared |= {"prepared": str(dataset.prepared), "data_hash": dataset.key}
        self.references = None if config["protocol"] == "retention" else self._references()
        lent = earlier.get("references", {}).get("runs")
        self.borrows_references = self.references is not None and baseline.lends(self.references, dataset, lent)
        self.cases = [Case(self, name, earlier.get("learners", {}).get(name, {})) for name in config["learners"]]

    def _references(self) -> Work:
        config = self.config
        lines = References(
            **self.shared,
            code={"references": step_hash("references")},
            scenario=replace(self.scenario(takes_raw_data=True), rounds=1, batch=None, backward_transfer=False),
            scales=sorted({self.scenario(takes_raw_data).scale for takes_raw_data in (False, True)}),
            tuning={key: config["tuning"][key] for key in ("splits", "repeats")},
        )
        held = config["tuning"]["splits"]
        return Work(lines, config["splits"], self.repeats, lambda: [costs.of_references(self.dataset.shape, held)])

    @property
    def work(self) -> list[Work]:
        """All that is not taken from the baseline."""
        found = [self.references] if self.references and not self.borrows_references else []
        for case in self.cases:
            found += [*case.sweep, *(work for name, work in case.finals.items() if name not in case.borrowed)]
            found += case.extras.values()
        return found

    @property
    def lendable(self) -> list[Work]:
        """The series that a later run may borrow."""
        finals = [work for case in self.cases for work in case.finals.values()]
        return [self.references, *finals] if self.references else finals

    def scenario(self, takes_raw_data: bool) -> Scenario:
        setting = (self.config | self.dataset.entry)["scale"]
        scale = standardises(setting, takes_raw_data, self.dataset.shipped)
        return replace(Scenario(**{field.name: self.config[field.name] for field in fields(Scenario)}), scale=scale)


class Case:
    """One learner on one data set."""

    def __init__(self, benchmark: Benchmark, name: str, earlier: dict[str, Any]) -> None:
        config, cast, dataset = benchmark.config, benchmark.cast, benchmark.dataset
        self.benchmark, self.name, self.learner = benchmark, name, cast.learners[name].learner
        self.scenario = benchmark.scenario(self.learner.takes_raw_data)
        if self.learner.is_line:
            self.scenario = replace(self.scenario, backward_transfer=False)
        self.grid, self.cells = self.learner.grid(config), self.learner.cells(config)
        given = self.learner.given(config, dataset.entry)
        self.given = earlier.get("cell") if given is None else given
        shards, tuning, own_hash = Path(config["shards"]), config["tuning"], cast.learners[name].hash

        self.unfit = ""
        """Why it cannot learn these tasks, where that is known without reading them. It then has no work."""
        if dataset.shipped and not self.learner.is_adapted:
            self.unfit = self.learner.unfit(Problem(dataset.shipped.loss))
        self.choice: Path | None = None
        """The file of the chosen cell, unless the cell is given."""
        self.sweep: list[Work] = []
        self.deciding: list[Work] = []
        """The part of the sweep that decides the choice."""
        if self.given is None and not self.unfit:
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
            if not self.unfit
        }
        stored = earlier.get("runs", {}) if cells else {}
        self.borrowed = [
            orderer
            for orderer, work in self.finals.items()
            if benchmark.baseline.lends(work, dataset, stored.get(orderer))
        ]
        """The orderers whose curves are taken from the baseline."""
        repeats = {"spread": config["random_orders"] if config["random_orders"] > 1 else 0}
        if self.scenario.retention:
            repeats = {"landscape": benchmark.repeats if config["landscape"] else 0}
            repeats["joint"] = benchmark.repeats if self.learner.trains_jointly else 0
        self.extras = {
            purpose: self._work(BASELINE, purpose, config["splits"], count, cells)
            for purpose, count in repeats.items()
            if count and not (self.unfit or self.learner.is_line)
        }
        """The series that no orderer steers, by their purpose."""

    def _work(
        self, orderer: str, purpose: str, splits: int, repeats: int, cells: list[Cell], last_only: bool = False
    ) -> Work:
        learner, picker = self.benchmark.cast.learners[self.name], self.benchmark.cast.orderers[orderer]
        notes, changes = self.benchmark.cast.reads(self.name, orderer)
        code = {"simulation": step_hash("simulate"), "learner": learner.hash, "orderer": picker.hash}
        series = Simulation(
            **self.benchmark.shared,
            purpose=purpose,
            code=code | {"reads": changes},
            learner=self.name,
            orderer=orderer,
            sources={"learner": learner.plugin.source, "orderer": picker.plugin.source},
            scenario=self.scenario if purpose == "final" else replace(self.scenario, backward_transfer=False),
            last_only=last_only or self.learner.is_line,
            sampled=purpose == "tuning" and self.benchmark.config["tuning"]["sample"],
            budget=self.benchmark.config["landscape"] if purpose == "landscape" else 0,
            cells=cells,
            choice="" if cells else str(self.choice),
            reads=notes,
        )

        def estimates() -> list[Cost]:
            try:
                options = [series.settled_cells()]
            except (FileNotFoundError, Damaged):
                options = [[cell] for cell in self.cells]
            shape = self.benchmark.dataset.shape
            return [costs.of_simulation(shape, series, self.learner, picker.orderer, cells) for cells in options]

        return Work(series, splits, repeats, estimates)
