"""What the benchmark knows of a learner before it runs: its grid, its limits, its costs and what it offers.

Every cluster job plans again, so this imports no numerical library.
"""

import functools
import importlib
import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from taskorder.core.errors import TaskOrderError
from taskorder.core.params import Params, combinations
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key
from taskorder.data.catalog import Shape

if TYPE_CHECKING:
    from taskorder.learners.base.engine import Engine as Engine  # a built-in learner names it from here
    from taskorder.learners.base.roles import TrainingCount

NEEDS = {"nothing": "nothing", "fits": "single-task fits", "loss": "losses", "basis": "a basis"}
"""What an orderer may need of a learner, by the word that it declares."""

ZERO_CODES = "Every code is zero, so nothing is learned. Lower mu, or let it be tuned."

RATE = 1e10
"""Multiplications a second in one core's matrix products."""


class Costs(NamedTuple):
    """Rough seconds for one of each, and memory. They size jobs, and change no result."""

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
    """A learner under a name. `fixed` are those in the name, and are not tuned."""

    model_class = ""
    """The name of its estimator, in the model.py beside it."""
    defaults: Mapping[str, Any] = {}
    options: Mapping[str, Any] = {}
    """Further parameters with their defaults. They are in a setting only where they are named or tuned."""
    axes: Mapping[str, Sequence[Any]] = {}
    """The values to try for each hyperparameter that is tuned."""
    offers: Sequence[str] = ("nothing", "fits", "loss")
    has_kernels = False
    solves_equations = False
    """Whether a training solves for all weights at once, so that its work grows with the cube of the features."""
    is_users = False
    """Whether it is a user's class, whose methods are called one by one."""
    takes_many_classes = True
    is_line = False
    """Whether it is fitted once on the whole pool. It is then a reference line, and no orderer runs on it."""
    is_order_free = False
    """Whether it ends the same after any order, so that no search is worth its trainings."""
    control = ""
    """If it asks for only some labels, the name of the learner that asks for all. The two run side by side."""
    trains_jointly = False
    """Whether its engine can learn all tasks at once, which is its reference line under retention."""
    configured = False
    """Whether the config's `params` and `grid` are this learner's."""
    takes_raw_data = False
    """Whether `scale: auto` leaves the shipped data sets as they are."""

    def __init__(self, name: str, fixed: Mapping[str, Any]) -> None:
        self.name, self.fixed = name, dict(fixed)

    @abstractmethod
    def engine(self, params: Params, problem: Problem, key: Key) -> "Engine":
        """The learner before its first task. `key` names the stream of its random draws."""

    def start(self, params: Params, problem: Problem, key: Key) -> "Engine":
        """An engine that can make another of its kind, under another seed."""
        engine = self.engine(params, problem, key)
        engine.restart, engine.spent = functools.partial(self.start, params, problem), self.spent
        return engine

    @functools.cached_property
    def spent(self) -> "TrainingCount":
        """The trainings of all engines that it has started."""
        from taskorder.learners.base.roles import TrainingCount

        return TrainingCount()

    def costs(self, params: Params, shape: Shape) -> Costs:
        """A guess, for a learner whose methods run in Python."""
        return Costs(step=5e-4, score=1e-3, trial=1e-3, loss=1e-3, read=3e-4, numbers=10**8)

    def model(self, params: Params, problem: Problem, random_state: int | None) -> Any:
        """The learner as a user holds it: an object with `partial_fit` and `predict`."""
        definition = getattr(importlib.import_module(f"{type(self).__module__}.model"), self.model_class)
        offered = {"loss": problem.loss, "heads": problem.heads, "classes": problem.labels}
        taken = {key: value for key, value in offered.items() if key in inspect.signature(definition).parameters}
        return definition(**params, **taken, random_state=random_state)

    @property
    def default(self) -> Params:
        return {**self.defaults, **self.fixed}

    def settings(self, params: Params) -> Params:
        """A value for every parameter."""
        return {**self.defaults, **self.options, **params}

    @property
    def modules(self) -> list[str]:
        """Those of this package that run it."""
        return [type(self).__module__]

    def listed_params(self) -> list[Params]:
        free = {key: values for key, values in self.axes.items() if key not in self.fixed}
        return [self.default | params for params in combinations(free)]

    def grid(self, config: Mapping[str, Any]) -> list[list[Params]]:
        """The settings to try, in groups whose runs are kept together."""
        return [self.listed_params()]

    def param_grid(self, config: Mapping[str, Any]) -> list[Params]:
        return [params for group in self.grid(config) for params in group]

    def given(self, config: Mapping[str, Any], dataset: Mapping[str, Any]) -> Params | None:
        """The setting to use on an entry of `datasets`, or None if it is to be tuned."""
        if config["hyperparameters"] == "fixed":
            return self.default
        param_grid = self.listed_params()
        return param_grid[0] if len(param_grid) == 1 else None

    def preferred(self, param_grid: Sequence[Params], tasks: int | None, features: int) -> list[Params]:
        """The settings that tuning may choose, at least one. A tie goes to the earlier.

        `tasks` is None under retention, where a model need not be small enough to serve new tasks.
        """
        return list(param_grid)

    def check(self, params: Params, tasks: int = 1, features: int = 0) -> None:  # noqa: B027
        """Refuse a setting that makes no sense, or that is too large for the data."""

    def check_used(self, name: str, used: bool, fix: str) -> None:
        if name in self.fixed and not used:
            raise TaskOrderError(f"{name} has no effect here. Give {fix} too.")

    def columns(self, params: Params) -> dict[str, Any]:
        """The part of a setting that frames and shards also give in columns of its own."""
        return {key: params[key] for key in self.defaults} if self.configured else {}

    def unfit(self, problem: Problem) -> str:
        """Why it cannot learn such tasks, as in "it has no predict_proba". Empty if it can."""
        if problem.many and not self.takes_many_classes:
            return f"it takes two classes, and they have {problem.classes}. 'network' and 'linear' take any number"
        return ""

    def require(self, problem: Problem) -> None:
        if reason := self.unfit(problem):
            raise TaskOrderError(cannot_learn(self.name, reason))

    def caution(self, params: Params, features: int) -> str:
        """Why savings at this setting may mean little. Usually empty."""
        return ""


def sharing(param_grid: list[Params], tasks: int | None, features: int) -> list[Params]:
    """A basis that spans all weights shares nothing, and one of many columns to few tasks shares little."""
    for most in (features, features if tasks is None else max(1, tasks // 4)):
        param_grid = [params for params in param_grid if params["k"] <= most] or param_grid
    return param_grid


def cannot_learn(learner: str, reason: str) -> str:
    return f"Learner '{learner}' cannot learn these tasks: {reason}."


def only_a_line(learner: str) -> str:
    return (
        f"'{learner}' learns all tasks at once, so it has no order. It is a reference line of the transfer protocol: "
        "list it beside another learner."
    )
