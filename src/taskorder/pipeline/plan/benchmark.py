"""The run groups that the benchmark needs on one data set: the reference lines, and a case for each learner."""

from dataclasses import asdict, fields, replace
from itertools import product
from pathlib import Path
from typing import Any

from taskorder.analysis import paper
from taskorder.core.files import Damaged
from taskorder.core.fingerprint import code_hash, digest
from taskorder.core.names import slug
from taskorder.core.params import Params
from taskorder.core.problem import Problem
from taskorder.experiment.scenario import Scenario, standardises
from taskorder.orderers import RANDOM
from taskorder.pipeline.plan import costs
from taskorder.pipeline.plan.baseline import Baseline
from taskorder.pipeline.plan.config import Config
from taskorder.pipeline.plan.costs import Cost, Work
from taskorder.pipeline.plan.datasets import Dataset
from taskorder.pipeline.plan.groups import References, Simulation
from taskorder.pipeline.plan.hashes import step_hash
from taskorder.pipeline.plan.plugins import LoadedPlugins

AUTO_DRAWS = 30
"""With 100 pools, this leaves a saving on the paper's data sets less than 3 points of Random's noise.

With one draw, that noise has a standard deviation of 8 to 13 points.
"""


class Benchmark:
    def __init__(self, config: Config, plugins: LoadedPlugins, dataset: Dataset, baseline: Baseline) -> None:
        self.config, self.plugins, self.dataset, self.baseline = config, plugins, dataset, baseline
        earlier = baseline.provenance["datasets"].get(dataset.name, {})
        self.repeats = min(config["repeats"], dataset.entry.get("max_repeats") or config["repeats"])
        self.shared: dict[str, Any] = {"dataset": dataset.name, "seed": config["seed"]}
        self.shared |= {"prepared": str(dataset.prepared), "data_hash": dataset.key}
        self.references = self._references()
        lent = earlier.get("references", {}).get("runs")
        self.borrows_references = baseline.lends(self.references, dataset, lent)
        self.cases = [CasePlan(self, name, earlier.get("learners", {}).get(name, {})) for name in config["learners"]]

    def _references(self) -> Work:
        config = self.config
        retention = config["protocol"] == "retention"
        lines = References(
            **self.shared,
            code={"references": step_hash("references")},
            scenario=replace(
                self.scenario(takes_raw_data=not retention), rounds=1, batch=None, backward_transfer=False
            ),
            scales=sorted({self.scenario(takes_raw_data).scale for takes_raw_data in (False, True)}),
            tuning={key: config["tuning"][key] for key in ("splits", "repeats")},
        )
        held = config["tuning"]["splits"]
        if retention:  # they draw nothing from a repeat, and tune on the training rows
            lines = replace(lines, scales=[], tuning={})
            return Work(lines, config["splits"], 1, lambda: [costs.of_order_free(self.dataset.shape)])
        return Work(lines, config["splits"], self.repeats, lambda: [costs.of_references(self.dataset.shape, held)])

    @property
    def work(self) -> list[Work]:
        """All that is not taken from the baseline."""
        found = [] if self.borrows_references else [self.references]
        for case in self.cases:
            found += [*case.sweep, *(work for name, work in case.finals.items() if name not in case.borrowed)]
            found += case.extras.values()
        return found

    @property
    def lendable(self) -> list[Work]:
        """The run groups that a later run may borrow."""
        return [self.references, *(work for case in self.cases for work in case.finals.values())]

    def scenario(self, takes_raw_data: bool) -> Scenario:
        setting = (self.config | self.dataset.entry)["scale"]
        scale = standardises(setting, takes_raw_data, self.dataset.shipped)
        return replace(Scenario(**{field.name: self.config[field.name] for field in fields(Scenario)}), scale=scale)


class CasePlan:
    """One learner on one data set."""

    def __init__(self, benchmark: Benchmark, name: str, earlier: dict[str, Any]) -> None:
        config, plugins, dataset = benchmark.config, benchmark.plugins, benchmark.dataset
        self.benchmark, self.name, self.learner = benchmark, name, plugins.learners[name].learner
        self.scenario = benchmark.scenario(self.learner.takes_raw_data)
        if self.learner.is_line:
            self.scenario = replace(self.scenario, backward_transfer=False)
        self.grid, self.param_grid = self.learner.grid(config), self.learner.param_grid(config)
        given = self.learner.given(config, dataset.entry)
        self.given = earlier.get("cell") if given is None else given
        shards, tuning, own_hash = Path(config["shards"]), config["tuning"], plugins.learners[name].hash

        self.unfit = ""
        """Why it cannot learn these tasks, where that is known without reading them. It then has no work."""
        if dataset.shipped and not self.learner.is_users:
            self.unfit = self.learner.unfit(Problem(dataset.shipped.loss))
        self.choice: Path | None = None
        """The file of the chosen params, unless they are given."""
        self.sweep: list[Work] = []
        self.deciding: list[Work] = []
        """The part of the sweep that decides the choice."""
        if self.given is None and not self.unfit:
            judges = plugins.fitting(name, tuning["orderers"]) or [RANDOM]
            others = plugins.fitting(name, config["orderers"]) if config["hyperparameters"] == "sweep" else []
            swept = sorted({*judges, *others})
            last_only = tuning["measure"] == "last" and swept == [RANDOM] and not others  # no saving is asked for
            for orderer, param_grid in product(swept, self.grid):
                self.sweep.append(
                    self._work(orderer, "tuning", tuning["splits"], tuning["repeats"], param_grid, last_only)
                )
                self.deciding += self.sweep[-1:] if orderer in judges else []
            reads = [work.group.code["reads"] for work in self.deciding]
            code = step_hash("simulate"), own_hash, code_hash("experiment.choice"), reads
            scenario = asdict(replace(self.scenario, backward_transfer=False))
            key = digest(dataset.key, code, config["seed"], scenario, self.grid, tuning)
            self.choice = shards / f"chosen/{slug(dataset.name)}-{slug(name)}-{key}.json"

        param_grid = [] if self.given is None else [self.given]
        self.finals = {
            orderer: self._work(orderer, "final", config["splits"], benchmark.repeats, param_grid)
            for orderer in plugins.fitting(name, config["orderers"])
            if not self.unfit
        }
        stored = earlier.get("runs", {}) if param_grid else {}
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
            purpose: self._work(RANDOM, purpose, config["splits"], count, param_grid)
            for purpose, count in repeats.items()
            if count and not (self.unfit or self.learner.is_line)
        }
        """The run groups that no orderer steers, by their purpose."""

    @property
    def random_draws(self) -> int:
        """How many orders of each pool Random and its control learn."""
        setting = self.benchmark.config["random_draws"]
        if self.scenario.retention or self.learner.is_line:
            return 1
        if setting != "auto":
            return setting
        return AUTO_DRAWS if self.name == paper.LEARNER and self.benchmark.dataset.name in paper.DATASETS else 1

    def _work(
        self, orderer: str, purpose: str, splits: int, repeats: int, param_grid: list[Params], last_only: bool = False
    ) -> Work:
        learner, picker = self.benchmark.plugins.learners[self.name], self.benchmark.plugins.orderers[orderer]
        notes, changes = self.benchmark.plugins.reads(self.name, orderer)
        code = {"simulation": step_hash("simulate"), "learner": learner.hash, "orderer": picker.hash}
        is_random = picker.orderer.traits.role in ("baseline", "control")
        draws = self.random_draws if is_random and purpose == "final" else 1
        group = Simulation(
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
            cells=param_grid,
            choice="" if param_grid else str(self.choice),
            reads=notes,
            draws=draws,
        )

        def estimates() -> list[Cost]:
            try:
                options = [group.settled_params()]
            except (FileNotFoundError, Damaged):
                options = [[params] for params in self.param_grid]
            shape = self.benchmark.dataset.shape
            return [
                costs.of_simulation(shape, group, self.learner, picker.orderer, param_grid, repeats)
                for param_grid in options
            ]

        return Work(group, splits, repeats * draws, estimates)
