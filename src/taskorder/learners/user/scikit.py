"""What a scikit-learn estimator needs in order to learn a task as a user's own learner does."""

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any

from taskorder.core.arrays import Floats
from taskorder.core.plugins import signature


def is_estimator(model: Any) -> bool:
    return hasattr(model, "get_params")


def is_pipeline(definition: type) -> bool:
    """scikit-learn's own has no partial_fit, so its last step learns the tasks."""
    return not hasattr(definition, "partial_fit") and any(
        base.__module__ == "sklearn.pipeline" for base in definition.__mro__
    )


def last_step(model: Any) -> Any:
    return model.steps[-1][1] if is_pipeline(type(model)) else model


def transformed(model: Any, X: Floats, y: Any = None) -> Floats:
    """The rows as a pipeline's last step gets them.

    Its other steps are fitted on the first task and then stay, since what was learned would not suit a later fit.
    """
    if not is_pipeline(type(model)):
        return X
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    for step in (step for _, step in model.steps[:-1] if step not in (None, "passthrough")):
        try:
            check_is_fitted(step)
        except NotFittedError:
            if y is None:
                raise
            step.fit(X, y)
        X = step.transform(X)
    return X


def for_epochs(model: Any, epochs: Callable[[int], Any], loss: Callable[[], float]) -> Any:
    """scikit-learn's partial_fit is one epoch. A task gets as many as `fit` would give it, by the same settings.

    `epochs(n)` gives it the rows n times over. For a model that goes row by row, that saves most of the calls.
    """
    model = last_step(model)
    most = getattr(model, "max_iter", 1) if model.__class__.partial_fit.__module__.startswith("sklearn.") else 1
    returned = epochs(1)
    if most == 1:
        return returned
    from sklearn import config_context

    tolerance, patience = getattr(model, "tol", None), getattr(model, "n_iter_no_change", 5)
    best, stalled, size = math.inf, 0, 1 if hasattr(model, "batch_size") else patience
    with config_context(assume_finite=True, skip_parameter_validation=True):  # the first epoch has checked both
        for done in range(1, most, size):
            if tolerance is not None:
                now = loss()
                best, stalled = min(best, now), stalled + size if now > best - size * tolerance else 0
                if stalled >= patience:
                    break
            epochs(min(size, most - done))
    return returned


def arguments(model: Any, method: str) -> frozenset[str]:
    """Those that a method takes. Its `**kwargs` take the task, unless they are handed on to an estimator."""
    named, open_ended = _declared(model.__class__, method)
    if not open_ended:
        return named
    function = inspect.unwrap(getattr(model.__class__, method))
    code, parts = getattr(function, "__code__", None), getattr(model, "__dict__", {})
    if code and "task" in code.co_consts:  # it looks the task up itself
        return named | {"task"}
    inner = [parts["steps"][-1][1]] if is_estimator(model) and isinstance(parts.get("steps"), list) else parts.values()
    if held := [part for part in inner if is_estimator(part) and hasattr(type(part), "predict")]:
        return named.union(*(arguments(part, method) for part in held if hasattr(part, method)))
    by_convention = (inspect.getfullargspec(function).varkw or "").endswith("params")  # as in **fit_params
    return named if by_convention else named | {"task"}


@functools.lru_cache(maxsize=64)
def _declared(definition: Any, method: str) -> tuple[frozenset[str], bool]:
    found = signature(definition, method)
    return frozenset(found.defaults), found.open_ended
