"""What the benchmark knows of a learner before it runs: its grid, its limits, its costs and what it offers.

Every cluster job plans again, so this imports no numerical library.
"""

import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from taskorder.cells import Cell, combinations
from taskorder.errors import TaskOrderError

if TYPE_CHECKING:
    from taskorder.data.catalog import Shape
    from taskorder.learners.engine import Engine, Tally
    from taskorder.problem import Problem
    from taskorder.seeds import Key

NEEDS = {"nothing": "nothing", "fits": "single-task fits", "loss": "losses", "basis": "a basis"}
"""What an orderer may need of a learner, by the word that it declares."""

ZERO_CODES = "Every code is zero, so nothing is learned. Lower mu, or let it be tuned."

RATE = 1e10
"""Multiplications a second in one core's matrix products."""


class Costs(NamedTuple):
    """Rough seconds for one of each, and memory. They size jobs, and change no number."""

    step: float
    """Learning a task."""
    score: float
    """Scoring a held-out task."""
    trial: float
    """Finding what learning a candidate would give."""
    loss: float
    """A task's loss after such a trial."""
    read: float
    """Predicting a task's rows, as the learner stands."""
    numbers: int
    """How many are held in memory, beside the rows."""


class Learner(ABC):
    """A learner under a name. `parameters` are those in the name, and are not tuned."""

    defaults: Mapping[str, Any] = {}
    options: Mapping[str, Any] = {}
    """Further parameters with their defaults. They are in a cell only where they are named or tuned."""
    axes: Mapping[str, Sequence[Any]] = {}
    """The values to try for each hyperparameter that is tuned."""
    offers: Sequence[str] = ("nothing", "fits", "loss")
    has_kernels = False
    is_adapted = False
    """Whether it is a user's class, whose methods are called one by one."""
    takes_many_classes = True
    is_line = False
    """Whether it is fitted once on the whole pool. It is then a reference line, and no orderer runs on it."""
    control = ""
    """If it asks for only some labels, the name of the learner that asks for all. The two run side by side."""
    trains_jointly = False
    """Whether its engine can learn all tasks at once, which is its reference line under retention."""
    configured = False
    """Whether the config's `cell` and `grid` are this learner's."""
    takes_raw_data = False
    """Whether `scale: auto` leaves the shipped data sets as they are."""

    def __init__(self, name: str, parameters: Mapping[str, Any]) -> None:
        self.name, self.parameters = name, dict(parameters)

    @abstractmethod
    def engine(self, cell: Cell, problem: "Problem", key: "Key") -> "Engine":
        """The learner before its first task. `key` names the stream of its random draws."""

    def start(self, cell: Cell, problem: "Problem", key: "Key") -> "Engine":
        """An engine that can make another of its kind, under another seed."""
        engine = self.engine(cell, problem, key)
        engine.anew, engine.spent = functools.partial(self.start, cell, problem), self.spent
        return engine

    @functools.cached_property
    def spent(self) -> "Tally":
        """The trainings of all engines that it has started."""
        from taskorder.learners.engine import Tally

        return Tally()

    def costs(self, cell: Cell, shape: "Shape") -> Costs:
        """A guess, for a learner whose methods run in Python."""
        return Costs(step=5e-4, score=1e-3, trial=1e-3, loss=1e-3, read=3e-4, numbers=10**8)

    def model(self, cell: Cell, problem: "Problem", random_state: int | None) -> Any:
        """The learner as a user holds it: an object with `partial_fit` and `predict`."""
        raise NotImplementedError

    @property
    def default(self) -> Cell:
        return {**self.defaults, **self.parameters}

    def settings(self, cell: Cell) -> Cell:
        """A value for every parameter."""
        return {**self.defaults, **self.options, **cell}

    @property
    def modules(self) -> list[str]:
        """Those of this package that run it."""
        return [type(self).__module__]

    def listed_cells(self) -> list[Cell]:
        free = {key: values for key, values in self.axes.items() if key not in self.parameters}
        return [self.default | cell for cell in combinations(free)]

    def grid(self, config: Mapping[str, Any]) -> list[list[Cell]]:
        """The cells to try, in groups whose runs are kept together."""
        return [self.listed_cells()]

    def cells(self, config: Mapping[str, Any]) -> list[Cell]:
        return [cell for group in self.grid(config) for cell in group]

    def given(self, config: Mapping[str, Any], dataset: Mapping[str, Any]) -> Cell | None:
        """The cell to use on an entry of `datasets`, or None if it is to be tuned."""
        if config["hyperparameters"] == "fixed":
            return self.default
        cells = self.listed_cells()
        return cells[0] if len(cells) == 1 else None

    def preferred(self, cells: Sequence[Cell], tasks: int | None, features: int) -> list[Cell]:
        """The cells that tuning may choose, at least one. A tie goes to the earlier.

        `tasks` is None under retention, where a model need not be small enough to serve new tasks.
        """
        return list(cells)

    def check(self, cell: Cell, tasks: int = 1, features: int = 0) -> None:  # noqa: B027
        """Refuse a cell that makes no sense, or that is too large for the data."""

    def check_used(self, name: str, used: bool, fix: str) -> None:
        if name in self.parameters and not used:
            raise TaskOrderError(f"{name} has no effect here. Give {fix} too.")

    def columns(self, cell: Cell) -> dict[str, Any]:
        """The part of a cell that frames and shards also give in columns of its own."""
        return {key: cell[key] for key in self.defaults} if self.configured else {}

    def unfit(self, problem: "Problem") -> str:
        """Why it cannot learn such tasks, as in "it has no predict_proba". Empty if it can."""
        if problem.many and not self.takes_many_classes:
            return f"it takes two classes, and they have {problem.classes}. 'network' and 'linear' take any number"
        return ""

    def require(self, problem: "Problem") -> None:
        if reason := self.unfit(problem):
            raise TaskOrderError(cannot_learn(self.name, reason))

    def caution(self, cell: Cell, features: int) -> str:
        """Why savings at this cell may mean little. Usually empty."""
        return ""


def sharing(cells: list[Cell], tasks: int | None, features: int) -> list[Cell]:
    """A basis that spans all weights shares nothing, and one of many columns to few tasks shares little."""
    for most in (features, features if tasks is None else max(1, tasks // 4)):
        cells = [cell for cell in cells if cell["k"] <= most] or cells
    return cells


def cannot_learn(learner: str, reason: str) -> str:
    return f"Learner '{learner}' cannot learn these tasks: {reason}."


def only_a_line(learner: str) -> str:
    return (
        f"'{learner}' learns all tasks at once, so it has no order. It is a reference line of the transfer protocol: "
        "list it beside another learner."
    )
