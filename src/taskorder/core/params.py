"""One setting of a learner's hyperparameters. The config and the stored frames call it a cell."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import product
from numbers import Integral, Real
from typing import Any

from taskorder.core.errors import TaskOrderError, unknown

Params = dict[str, Any]


def combinations(axes: Mapping[str, Sequence[Any]]) -> list[Params]:
    """Every setting of a grid. The first axis varies fastest.

    >>> [list(params.values()) for params in combinations({"a": [1, 2], "b": [3, 4]})]
    [[1, 3], [2, 3], [1, 4], [2, 4]]
    """
    return [dict(zip(axes, values[::-1], strict=True)) for values in product(*reversed(list(axes.values())))]


def distinct(param_grid: Sequence[Params]) -> list[Params]:
    return [params for i, params in enumerate(param_grid) if params not in param_grid[:i]]


def check_positive(params: Params, *names: str, or_zero: bool = False) -> None:
    for name in names:
        value = params[name]
        if not (isinstance(value, Real) and 0 <= float(value) < math.inf and (value or or_zero)):
            raise TaskOrderError(f"{name} must be a positive number, not {value!r}.")


def check_counts(params: Params, *names: str, least: int = 1) -> None:
    for name in names:
        if not isinstance(params[name], Integral) or params[name] < least:
            raise TaskOrderError(f"{name} must be a whole number of at least {least}, not {params[name]!r}.")


def check_choices(params: Params, **valid: Collection[str]) -> None:
    for name, words in valid.items():
        if not isinstance(params[name], str) or params[name] not in words:
            raise unknown(name, params[name], words)


def params_text(params: Params) -> str:
    """
    >>> params_text({"k": 2, "lam": math.exp(-5)}), params_text({})
    ('k = 2, lambda = e^-5', 'its defaults')
    """
    return ", ".join(f"{axis_text(key)} = {value_text(value)}" for key, value in params.items()) or "its defaults"


def axis_text(key: str) -> str:
    """Python keeps the word lambda for itself."""
    return "lambda" if key == "lam" else key


def value_text(value: Any) -> str:
    """A penalty appears as the literature writes it.

    >>> value_text(math.exp(-5)), value_text(1.0), value_text(0.25), value_text("l2")
    ('e^-5', '1', '0.25', 'l2')
    """
    if not isinstance(value, float):
        return str(value)
    exponent = round(math.log(value)) if 0 < value < math.inf else 0
    return f"e^{exponent}" if exponent and math.isclose(value, math.exp(exponent)) else f"{value:g}"
