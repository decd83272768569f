"""A user's class, or a scikit-learn estimator, as a learner."""

import inspect
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from taskorder.cells import Cell
from taskorder.errors import TaskOrderError, describe, unknown
from taskorder.learners.contract import Learner
from taskorder.plugins import signature
from taskorder.seeds import Key, stream
from taskorder.tasks import CLASSES, LOSSES, Loss

if TYPE_CHECKING:
    from taskorder.learners.engine import Engine


class Adapted(Learner):
    """A cell holds arguments of the class's `__init__`: those in the name, and those of its attribute `grid`."""

    def __init__(self, name: str, parameters: Mapping[str, Any], definition: type) -> None:
        super().__init__(name, parameters)
        check_methods(name, definition)
        self.definition, (self.declared, takes_any, _) = definition, signature(definition)
        listed = getattr(definition, "grid", {})
        self.listed: dict[str, list[Any]] = {}
        try:
            for key, values in listed.items():
                self.listed[key] = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
            self.axes = {key: list(map(_plain, values)) for key, values in self.listed.items()}
        except (AttributeError, TypeError, ValueError):
            self.axes = {"": []}
        if not all(self.axes.values()):
            raise TaskOrderError(
                f"The grid of learner '{name}' must map each argument to a list of numbers or words, as in "
                'grid = {"ridge": [0.1, 1, 10]}.'
            )
        for key in self.axes:
            if key not in self.declared and not takes_any:
                raise unknown(f"argument in the grid of {name},", key, self.declared)

    def model(self, cell: Cell, loss: Loss, random_state: int | None) -> Any:
        offered: dict[str, Any] = {"random_state": random_state}
        offered["classes"] = np.array(CLASSES) if loss == "logistic" else None
        if self.declared.get("loss") in (*LOSSES, None, inspect.Parameter.empty):  # SGDRegressor has a loss of its own
            offered["loss"] = loss
        arguments = {key: value for key, value in offered.items() if key in self.declared}
        for key, value in cell.items():  # as the class lists it: a tuple, say, and not the list that JSON makes of it
            arguments[key] = next((own for own in self.listed.get(key, []) if _plain(own) == value), value)
        try:
            return self.definition(**arguments)
        except Exception as error:
            raise TaskOrderError(f"Learner '{self.name}' failed to start: {describe(error)}") from error

    def engine(self, cell: Cell, loss: Loss, features: int, key: Key) -> "Engine":
        seed = int(stream(*key).integers(2**31))
        return engine_of(self.name, self.model(cell, loss, seed), loss, features, key)

    def unfit(self, loss: Loss) -> str:
        first = {key: values[0] for key, values in self.axes.items()}
        return unfit(self.model(first | self.default, loss, 0), loss)


class Subclassed(Adapted):
    """A subclass of a built-in model. It is tuned like its parent, unless it lists a grid."""

    def __init__(self, name: str, parameters: Mapping[str, Any], definition: Any) -> None:
        super().__init__(name, parameters, definition)
        first = {key: values[0] for key, values in self.axes.items()}
        start = first | self.parameters
        self.defaults = _plain(self.model(start, "squared", 0)._cell())
        for key in [key for key in self.defaults if key in self.declared and key not in start]:
            try:
                self.model(start | {key: self.defaults[key]}, "squared", 0)
            except TaskOrderError:  # as after super().__init__(k=2, **kwargs)
                del self.declared[key]
        settled = {key: value for key, value in self.defaults.items() if key not in self.declared}
        self.parent: Learner = definition._kind(name, settled | self.parameters)
        self.offers = self.parent.offers
        self.takes_raw_data, self.configured = self.parent.takes_raw_data, self.parent.configured and not self.axes

    @property
    def modules(self) -> list[str]:
        return [*super().modules, *self.parent.modules]

    def model(self, cell: Cell, loss: Loss, random_state: int | None) -> Any:
        taken = {key: value for key, value in cell.items() if key in self.declared or key not in self.defaults}
        model = super().model(taken, loss, random_state)
        if model.random_state is None:
            model.random_state = random_state
        return model

    def grid(self, config: Mapping[str, Any]) -> list[list[Cell]]:
        return super().grid(config) if self.axes else self.parent.grid(config)

    def given(self, config: Mapping[str, Any], dataset: Mapping[str, Any]) -> Cell | None:
        return super().given(config, dataset) if self.axes else self.parent.given(config, dataset)

    def preferred(self, cells: Sequence[Cell], tasks: int, features: int) -> list[Cell]:
        return self.parent.preferred(cells, tasks, features)

    def check(self, cell: Cell, tasks: int = 1, features: int = 0) -> None:
        self.parent.check(cell, tasks, features)

    def caution(self, cell: Cell, features: int) -> str:
        return self.parent.caution(cell, features)


def built_in_kind(definition: type) -> type[Learner] | None:
    """The built-in learner whose model this class is, or derives from."""
    kind = getattr(definition, "_kind", None)
    return kind if inspect.isclass(kind) and issubclass(kind, Learner) else None


def check_methods(name: str, definition: type) -> None:
    for method in ("partial_fit", "predict"):
        if not hasattr(definition, method):
            raise TaskOrderError(f"Learner '{name}' has no method {method}. It needs partial_fit and predict.")
        named = signature(definition, method).defaults
        if "task" not in named and (near := [key for key in named if key.startswith("task")]):
            raise TaskOrderError(f"Learner '{name}' would never be told the task: in {method}, name '{near[0]}' task.")


def unfit(model: Any, loss: Loss) -> str:
    """Why a model cannot learn such tasks. Empty if it can."""
    from taskorder.learners.adapter import odds_method

    own = getattr(model, "loss", None)
    if isinstance(own, str) and own in LOSSES:
        if own != loss:
            return f"it has loss='{own}', and they need loss='{loss}'"
    elif hasattr(model, "__sklearn_tags__"):
        kind = model.__sklearn_tags__().estimator_type
        if kind == {"squared": "classifier", "logistic": "regressor"}[loss]:
            return f"it is a {kind}"
    return "it has no predict_proba" if loss == "logistic" and not odds_method(model) else ""


def engine_of(name: str, model: Any, loss: Loss, features: int, key: Key) -> "Engine":
    """An engine that goes on from this model, and may change it. Only a built-in one draws from `key`."""
    from taskorder.learners.adapter import METHODS, Adapter, Overriding

    definition = type(model)
    if not built_in_kind(definition):
        return Adapter(name, model, loss)
    parent = next(base for base in definition.__mro__ if "_kind" in vars(base))
    if any(getattr(definition, method) is not getattr(parent, method) for method in METHODS):
        return Overriding(name, model, loss)
    return model._released(features, key)


def _plain(value: Any) -> Any:
    """As it comes back from JSON."""
    return json.loads(json.dumps(value, default=lambda number: number.tolist(), allow_nan=False))
