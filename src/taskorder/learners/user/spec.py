"""A user's class, or a scikit-learn estimator, as a learner."""

import inspect
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from taskorder.core.errors import TaskOrderError, describe, unknown
from taskorder.core.params import Params
from taskorder.core.plugins import signature
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key, stream
from taskorder.core.tasks import LOSSES
from taskorder.learners.base.learner import Learner
from taskorder.learners.user.isolation import seeded
from taskorder.learners.user.scikit import is_pipeline, last_step

if TYPE_CHECKING:
    from taskorder.learners.base.engine import Engine


class UserLearner(Learner):
    """A setting holds arguments of the class's `__init__`: those in the name, and those of its attribute `grid`."""

    is_users = True

    def __init__(self, name: str, fixed: Mapping[str, Any], definition: type) -> None:
        super().__init__(name, fixed)
        check_methods(name, definition)
        self.definition, (self.declared, takes_any, _) = definition, signature(definition)
        try:
            self.listed = {key: _options(values) for key, values in getattr(definition, "grid", {}).items()}
            self.axes = {key: list(map(_plain, values)) for key, values in self.listed.items()}
        except (AttributeError, TypeError, ValueError):
            raise TaskOrderError(
                f"The grid of learner '{name}' must map each argument to a list of numbers or words, as in "
                'grid = {"ridge": [0.1, 1, 10]}.'
            ) from None
        self.first = {key: values[0] for key, values in self.axes.items()} | self.fixed
        """A setting with which the class can be made."""
        for key in self.axes:
            if key not in self.declared and not takes_any:
                raise unknown(f"argument in the grid of {name},", key, self.declared)

    def model(self, params: Params, problem: Problem, random_state: int | None) -> Any:
        offered: dict[str, Any] = {"random_state": random_state}
        offered["classes"] = np.arange(problem.all_classes) if problem.loss == "logistic" else None
        if self.declared.get("loss") in (*LOSSES, None, inspect.Parameter.empty):  # SGDRegressor has a loss of its own
            offered["loss"] = problem.loss
        arguments = {key: value for key, value in offered.items() if key in self.declared}
        for key, value in params.items():  # as the class lists it: a tuple, say, and not the list that JSON makes of it
            arguments[key] = next((own for own in self.listed.get(key, []) if _plain(own) == value), value)
        try:
            with nullcontext() if random_state is None else seeded(random_state):
                return self.definition(**arguments)
        except Exception as error:
            raise TaskOrderError(f"Learner '{self.name}' failed to start: {describe(error)}") from error

    def engine(self, params: Params, problem: Problem, key: Key) -> "Engine":
        seed = int(stream(*key).integers(2**31))
        return engine_of(self.name, self.model(params, problem, seed), problem, key, seed)

    def unfit(self, problem: Problem) -> str:
        """A class that fixes its `loss` need not start with another."""
        fixed = "" if "loss" in self.declared else _other_loss(self.definition, problem)
        return fixed or unfit(self.model(self.default | self.first, problem, 0), problem)


class SubclassLearner(UserLearner):
    """A subclass of a built-in model. It is tuned like its parent, unless it lists a grid."""

    def __init__(self, name: str, fixed: Mapping[str, Any], definition: Any) -> None:
        super().__init__(name, fixed, definition)
        start, problem = self.first, Problem("squared")
        self.defaults = _plain(self.model(start, problem, 0)._params())
        for key in [key for key in self.defaults if key in self.declared and key not in start]:
            try:
                self.model(start | {key: self.defaults[key]}, problem, 0)
            except TaskOrderError:  # as after super().__init__(k=2, **kwargs)
                del self.declared[key]
        settled = {key: value for key, value in self.defaults.items() if key not in self.declared}
        self.parent: Learner = definition._kind(name, settled | self.fixed)
        self.offers = self.parent.offers
        self.takes_raw_data, self.configured = self.parent.takes_raw_data, self.parent.configured and not self.axes

    @property
    def modules(self) -> list[str]:
        return [*super().modules, *self.parent.modules]

    def model(self, params: Params, problem: Problem, random_state: int | None) -> Any:
        taken = {key: value for key, value in params.items() if key in self.declared or key not in self.defaults}
        model = super().model(taken, replace(problem, own={}), random_state)
        if "heads" in model._options:
            model.heads, model.classes = problem.heads, problem.labels
        if model.random_state is None:
            model.random_state = random_state
        return model

    def grid(self, config: Mapping[str, Any]) -> list[list[Params]]:
        return super().grid(config) if self.axes else self.parent.grid(config)

    def given(self, config: Mapping[str, Any], dataset: Mapping[str, Any]) -> Params | None:
        return super().given(config, dataset) if self.axes else self.parent.given(config, dataset)

    def preferred(self, param_grid: Sequence[Params], tasks: int | None, features: int) -> list[Params]:
        return self.parent.preferred(param_grid, tasks, features)

    def check(self, params: Params, tasks: int = 1, features: int = 0) -> None:
        self.parent.check(params, tasks, features)

    def caution(self, params: Params, features: int) -> str:
        return self.parent.caution(params, features)


def built_in_kind(definition: type) -> type[Learner] | None:
    """The built-in learner whose model this class is, or derives from."""
    kind = getattr(definition, "_kind", None)
    return kind if inspect.isclass(kind) and issubclass(kind, Learner) else None


def check_methods(name: str, definition: type) -> None:
    for method in () if is_pipeline(definition) else ("partial_fit", "predict"):
        if not hasattr(definition, method):
            raise TaskOrderError(f"Learner '{name}' has no method {method}. It needs partial_fit and predict.")
        named = signature(definition, method).defaults
        if "task" not in named and (near := [key for key in named if key.startswith("task")]):
            raise TaskOrderError(f"Learner '{name}' would never be told the task: in {method}, name '{near[0]}' task.")


def unfit(model: Any, problem: Problem) -> str:
    """Why a model cannot learn such tasks. Empty if it can."""
    from taskorder.learners.user.engine import odds_method, takes_task

    if not hasattr(model := last_step(model), "partial_fit"):
        return f"{type(model).__name__} has no partial_fit"
    if reason := _other_loss(model, problem):
        return reason
    if built_in := built_in_kind(type(model)):
        return built_in(type(model).__name__, {}).unfit(problem)
    if not _own_loss(model) and hasattr(model, "__sklearn_tags__"):
        kind = model.__sklearn_tags__().estimator_type
        if kind == {"squared": "classifier", "logistic": "regressor"}[problem.loss]:
            return f"it is a {kind}"
    if problem.heads == "task" and not problem.own and not takes_task(model):
        return "its predict takes no task, so it cannot keep a head for each"
    labels_will_do = problem.loss == "squared" or (problem.retention and not problem.own)
    return "" if labels_will_do or odds_method(model) else "it has no predict_proba"


def _own_loss(model: Any) -> str:
    own = getattr(model, "loss", None)
    return own if isinstance(own, str) and own in LOSSES else ""


def _other_loss(model: Any, problem: Problem) -> str:
    own = _own_loss(model)
    return f"it has loss='{own}', and they need loss='{problem.loss}'" if own not in ("", problem.loss) else ""


def engine_of(name: str, model: Any, problem: Problem, key: Key, seed: int) -> "Engine":
    """An engine that goes on from this model, and may change it. `key` seeds a built-in one, and `seed` others."""
    from taskorder.learners.user.engine import METHODS, SubclassEngine, UserEngine

    definition = type(model)
    if not built_in_kind(definition):
        return UserEngine(name, model, problem, seed)
    parent = next(base for base in definition.__mro__ if "_kind" in vars(base))
    if any(getattr(definition, method) is not getattr(parent, method) for method in METHODS):
        return SubclassEngine(name, model, replace(problem, own={}), seed)
    return model._released(problem, key)


def _options(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str) or not (options := list(values)):
        raise ValueError(values)
    return options


def _plain(value: Any) -> Any:
    """As it comes back from JSON."""
    return json.loads(json.dumps(value, default=lambda number: number.tolist(), allow_nan=False))
