"""A cell: one setting of a learner's hyperparameters, as a mapping that the learner defines."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import product
from numbers import Integral, Real
from typing import Any

from taskorder.errors import TaskOrderError, unknown

Cell = dict[str, Any]


def combinations(axes: Mapping[str, Sequence[Any]]) -> list[Cell]:
    """Every cell of a grid. The first axis varies fastest.

    >>> [list(cell.values()) for cell in combinations({"a": [1, 2], "b": [3, 4]})]
    [[1, 3], [2, 3], [1, 4], [2, 4]]
    """
    return [dict(zip(axes, values[::-1], strict=True)) for values in product(*reversed(list(axes.values())))]


def distinct(cells: Sequence[Cell]) -> list[Cell]:
    return [cell for i, cell in enumerate(cells) if cell not in cells[:i]]


def check_positive(cell: Cell, *names: str, or_zero: bool = False) -> None:
    for name in names:
        value = cell[name]
        if not (isinstance(value, Real) and 0 <= float(value) < math.inf and (value or or_zero)):
            raise TaskOrderError(f"{name} must be a positive number, not {value!r}.")


def check_counts(cell: Cell, *names: str, least: int = 1) -> None:
    for name in names:
        if not isinstance(cell[name], Integral) or cell[name] < least:
            raise TaskOrderError(f"{name} must be a whole number of at least {least}, not {cell[name]!r}.")


def check_choices(cell: Cell, **valid: Collection[str]) -> None:
    for name, words in valid.items():
        if not isinstance(cell[name], str) or cell[name] not in words:
            raise unknown(name, cell[name], words)


def cell_text(cell: Cell) -> str:
    """
    >>> cell_text({"k": 2, "lam": math.exp(-5)}), cell_text({})
    ('k = 2, lambda = e^-5', 'its defaults')
    """
    return ", ".join(f"{axis_text(key)} = {value_text(value)}" for key, value in cell.items()) or "its defaults"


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
