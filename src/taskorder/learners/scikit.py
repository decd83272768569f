"""What a scikit-learn estimator needs in order to learn a task as a user's own learner does."""

import functools
import math
from collections.abc import Callable
from typing import Any

from taskorder.arrays import Floats
from taskorder.plugins import signature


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


def for_epochs(model: Any, epoch: Callable[[], Any], loss: Callable[[], float]) -> Any:
    """scikit-learn's partial_fit is one epoch. A task gets as many as `fit` would give it, by the same settings."""
    model = last_step(model)
    most = getattr(model, "max_iter", 1) if model.__class__.partial_fit.__module__.startswith("sklearn.") else 1
    if most == 1:
        return epoch()
    from sklearn import config_context

    returned, best, stalled, tolerance = epoch(), math.inf, 0, getattr(model, "tol", None)
    with config_context(assume_finite=True, skip_parameter_validation=True):  # the first epoch has checked both
        for _ in range(most - 1):
            if tolerance is not None:
                now = loss()
                best, stalled = min(best, now), stalled + 1 if now > best - tolerance else 0
                if stalled >= getattr(model, "n_iter_no_change", 5):
                    break
            epoch()
    return returned


def arguments(model: Any, method: str) -> frozenset[str]:
    """Those that a method takes by name. With `**kwargs`, an estimator takes those of the estimators that it holds."""
    named, open_ended = _declared(model.__class__, method)
    if not open_ended:
        return named
    held = [part for part in _parts(model) if is_estimator(part) and not isinstance(part, type)]
    if not (held or is_estimator(model)):
        return named | {"task"}
    return named.union(*(arguments(part, method) for part in held if hasattr(part, method)))


def _parts(model: Any) -> list[Any]:
    if is_estimator(model) and isinstance(steps := getattr(model, "steps", None), list):
        return [steps[-1][1]]
    return list(getattr(model, "__dict__", {}).values())


@functools.lru_cache(maxsize=64)
def _declared(definition: Any, method: str) -> tuple[frozenset[str], bool]:
    found = signature(definition, method)
    return frozenset(found.defaults), found.open_ended
