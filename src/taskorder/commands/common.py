"""What `order` and `compare` share: the data, the learners and the progress bar."""

import functools
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from threadpoolctl import threadpool_limits

from taskorder.arrays import Ints
from taskorder.cells import Cell, cell_text
from taskorder.data import load as shipped
from taskorder.data.catalog import CATALOG, SHIPPED_OPTIONS
from taskorder.data.heads import pose
from taskorder.data.tables.read import unprojected
from taskorder.errors import TaskOrderError
from taskorder.experiment.scenario import Scenario, standardises
from taskorder.experiment.tuning import Tuner
from taskorder.learners.contract import Learner
from taskorder.learners.registry import load
from taskorder.names import split_list
from taskorder.pipeline.config import defaults, finite
from taskorder.problem import Problem
from taskorder.seeds import stream
from taskorder.tasks import Task, TaskSet

AUTO, AUTO_AMONG = "auto", ("ella", "random_effects")
QUICK_BASIS = 800  # unless k is given, the grid keeps (features + 1) * k below this, for speed
TUNING_TASKS, TUNING_ROWS = 200, 1_000


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def is_named(source: str) -> bool:
    return source in CATALOG and not Path(source).exists()


def read(source: str, reading: dict[str, Any]) -> TaskSet:
    given = {key: value for key, value in reading.items() if value is not None}
    if is_named(source):
        if strangers := [key for key in given if key not in SHIPPED_OPTIONS]:
            raise TaskOrderError(f"'{source}' is a shipped data set, and takes no --{strangers[0]}.")
        return shipped.unprojected(source, **given)
    given |= {key: split_list(given[key]) for key in ("features", "exclude", "categorical") if key in given}
    tasks = unprojected(source, **given)
    say("\n".join(tasks.notes))
    return tasks


def grid(tasks: TaskSet, k: int | None, **penalties: str | None) -> dict[str, Any]:
    """ELLA's default grid, with each value that the user gave in the place of its axis."""
    try:
        given = {name: finite(text) for name, text in penalties.items() if text is not None}
    except ValueError:
        raise TaskOrderError("--ridge, --mu and --lam take numbers, such as 0.01 or e^-5.") from None
    full, most = defaults()["grid"], max(1, QUICK_BASIS // (tasks._width + 1))
    pairs = {(given.get("mu", pair["mu"]), given.get("lam", pair["lam"])) for pair in full["penalties"]}
    return {
        "k": [each for each in full["k"] if each <= most] if k is None else [k],
        "ridge": [given["ridge"]] if "ridge" in given else full["ridge"],
        "penalties": [{"mu": mu, "lam": lam} for mu, lam in sorted(pairs)],
    }


@dataclass(frozen=True)
class Request:
    """The options that both commands have. `ella` holds --k, --ridge, --mu and --lam."""

    source: str
    tasks: TaskSet
    ella: dict[str, Any]
    scale: bool | None
    seed: int
    protocol: str = "transfer"
    heads: str = "shared"

    @functools.cached_property
    def problem(self) -> Problem:
        return pose(self.tasks, self.heads, self.protocol)[1]

    @property
    def preset(self) -> str:
        """Whose settings stand for all that no option gives."""
        return "retention" if self.problem.retention else "quick"

    def scenario(self, learner: Learner) -> Scenario:
        return Scenario(scale=self.scales(learner), protocol=self.protocol, heads=self.heads)

    @functools.cached_property
    def grid(self) -> dict[str, Any]:
        return grid(self.tasks, **self.ella)

    def learners(self, names: Sequence[str]) -> list[Learner]:
        """Checked against the options. `auto` stands for all that it chooses among."""
        found = [load(each) for name in names for each in (AUTO_AMONG if name == AUTO else [name])]
        given = [flag for flag, value in self.ella.items() if value is not None]
        if given and not any(learner.configured for learner in found):
            raise TaskOrderError(f"--{given[0]} is ELLA's. Give another learner's in its name, as in NAME[tau=0.1].")
        for learner in found:
            for cell in self.cells(learner):
                learner.check(cell, len(self.tasks), self.tasks._width)
        if self.problem.retention and all(learner.configured for learner in found):
            say("ELLA keeps a model for each task, so it forgets little. For one model, choose the learner network.")
        return found

    def cells(self, learner: Learner) -> list[Cell]:
        return learner.cells({"grid": self.grid})

    def scales(self, learner: Learner) -> bool:
        setting = "auto" if self.scale is None else self.scale
        return standardises(setting, learner.takes_raw_data, CATALOG[self.source] if is_named(self.source) else None)

    def tune(self, learners: Sequence[Learner]) -> tuple[Learner, Cell]:
        """The one that tunes best, and its cell, by the workflow's rule and on its tuning splits."""
        shape = len(self.tasks), self.tasks._width
        options = {learner: learner.preferred(self.cells(learner), *shape) for learner in learners}
        if len(learners) == 1 and len(options[learners[0]]) == 1:
            return learners[0], options[learners[0]][0]
        settings = {key: defaults(self.preset)["tuning"][key] for key in ("splits", "repeats", "measure")}
        runs, sample, choices = settings["splits"] * settings["repeats"], self._sample(), {}
        with progress() as bar, threadpool_limits(1):
            job = bar.add_task("Choosing hyperparameters", total=runs * sum(map(len, options.values())))
            for learner, cells in options.items():
                tuner = Tuner(sample, self.scenario(learner), self.seed, **settings)
                choices[learner] = tuner.choose(learner, cells, lambda: bar.advance(job))
        best = max(choices, key=lambda learner: choices[learner].performance)
        if len(learners) > 1:
            say(f"{best.name} tunes best, of {', '.join(learner.name for learner in learners)}.")
        return best, choices[best].cell

    def say_choice(self, learner: Learner, cell: Cell, whose: str = "") -> None:
        data = ", on standardised data" if self.scales(learner) else ""
        say(f"Chose {cell_text(cell)}{whose}, of {len(self.cells(learner))} cells{data}.")

    def _sample(self) -> TaskSet:
        """Large data are cut down, so that the time does not grow with them."""
        if len(self.tasks) <= TUNING_TASKS and max(map(len, self.tasks)) <= TUNING_ROWS:
            return self.tasks
        rng = stream(self.seed, "tuning", "sample")
        some = [self.tasks[int(i)] for i in sorted(rng.permutation(len(self.tasks))[:TUNING_TASKS])]
        if self.tasks.dealt:  # each class must keep some rows, and all tasks must stay
            return self.tasks._holding(task[_of_each_class(task, rng)] for task in self.tasks)
        return self.tasks._holding(task[rng.permutation(len(task))[:TUNING_ROWS]] for task in some)


def _of_each_class(task: Task, rng: np.random.Generator) -> Ints:
    groups = [rng.permutation(np.flatnonzero(task.y == label)) for label in np.unique(task.y)]
    return np.concatenate([group[: max(4, TUNING_ROWS // len(groups))] for group in groups])


@contextmanager
def progress() -> Iterator[Progress]:
    """Drawn on standard error, if that is a terminal."""
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as bar:
        yield bar
