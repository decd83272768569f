"""What a config asks for: its series of every kind, their shards, and the files made from them.

Every cluster job parses the Snakefile again, so planning compiles nothing and reads no data.
"""

import functools
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from statistics import median

from taskorder.errors import TaskOrderError
from taskorder.fingerprint import PACKAGE, code_hash, content_hash, digest
from taskorder.pipeline import costs, lessons
from taskorder.pipeline.benchmark import Benchmark
from taskorder.pipeline.blocks import Block, cover, finished
from taskorder.pipeline.cast import Cast
from taskorder.pipeline.config import Config
from taskorder.pipeline.costs import Work
from taskorder.pipeline.datasets import Dataset
from taskorder.store.results import read_provenance

CHANGED = "The code, the data or the config changed while the workflow ran. Run it again."


class Plan:
    """`missing` names the data sets that cannot be had."""

    def __init__(self, config: Config, missing: Iterable[str] = ()) -> None:
        self.config, self.missing = config, sorted(missing)
        self.output, self.shards = Path(config["output"]), Path(config["shards"])
        self.datasets = [Dataset(entry) for entry in config["datasets"] if entry["name"] not in self.missing]
        self.baseline = read_provenance(Path(config["baseline"])) if config["baseline"] else {"datasets": {}}
        self.cast = Cast(config)
        earlier = self.baseline["datasets"]
        self.benchmarks = [Benchmark(config, self.cast, d, earlier.get(d.name, {})) for d in self.datasets]
        self.cases = [case for benchmark in self.benchmarks for case in benchmark.cases]
        self.runs = [work for benchmark in self.benchmarks for work in benchmark.work]
        self.lessons = list(lessons.lessons(config, self.datasets))
        self._work = {work.series.folder: work for work in (*self.runs, *self.lessons)}

    def check(self) -> None:
        """What need be checked only once, and not in every job."""
        name, count = Counter(entry["name"] for entry in self.config["datasets"]).most_common(1)[0]
        if count > 1:
            raise TaskOrderError(f"The data set '{name}' is listed {count} times. Give each entry its own name.")
        self.cast.check()
        lessons.check(self.config)

    @property
    def job(self) -> str:
        return json.dumps({"config": self.config, "missing": self.missing}, sort_keys=True)

    @property
    def figures(self) -> list[str]:
        names = ["figure1", "curves", "picks"]
        if self.config["random_orders"] > 1:
            names.append("spread")
        if self.config["hyperparameters"] == "sweep" and any(case.sweep for case in self.cases):
            names.append("grid")
        return names

    def key(self, step: str) -> str:
        """A hash of all that the step "gather", "figures" or "curriculum" depends on."""
        work, modules = {
            "gather": (self.runs, ["pipeline.gather"]),
            "figures": (self.runs, ["pipeline.gather", "report.benchmark"]),
            "curriculum": (self.lessons, ["pipeline.plan", "studies.curricula.gather"]),
        }[step]
        pages = "" if step == "gather" else content_hash(PACKAGE / "report/templates")
        return digest(self.job, [each.series.folder for each in work], self.baseline, code_hash(*modules), pages)

    def find(self, folder: str) -> Work:
        if folder not in self._work:
            raise TaskOrderError(CHANGED)
        return self._work[folder]

    def shard_files(self, wanted: Iterable[Work]) -> list[Path]:
        files = []
        for series, splits, repeats, estimates in wanted:
            folder = self.shards / series.folder
            size = max(1, int(self.config["job_seconds"] / median(cost.seconds for cost in estimates())))
            files += [folder / f"{block}.parquet" for block in cover(splits, repeats, finished(folder), size)]
        return files

    def needs(self, folder: str, block: str) -> costs.Needs:
        splits, repeats = Block.parse(block)
        return costs.needs(self.find(folder).costs(), len(splits) * len(repeats))

    @functools.cached_property
    def gathering(self) -> costs.Needs:
        """It holds one series at a time."""
        numbers = [0, *(work.splits * work.repeats * work.costs()[0].kept for work in self.runs)]
        return costs.Needs(800 + 50 * max(numbers) // 2**20, 10 + sum(numbers) // 10**7)
