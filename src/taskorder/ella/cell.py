"""A cell of the hyperparameter grid."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from taskorder.errors import TaskOrderError


@dataclass(frozen=True, order=True)
class Cell:
    """k components; ridge on single-task fits; mu on codes; lam on the basis."""

    k: int
    ridge: float
    mu: float
    lam: float

    def __post_init__(self) -> None:
        if not isinstance(self.k, Integral) or self.k < 1:
            raise TaskOrderError(f"k must be a whole number of at least 1, not {self.k!r}.")
        for name in ("ridge", "mu", "lam"):
            value = getattr(self, name)
            if not (isinstance(value, Real) and 0 <= float(value) < math.inf and (value or name == "mu")):
                raise TaskOrderError(f"{name} must be a positive number, not {value!r}.")

    def __str__(self) -> str:
        return f"k = {self.k}, ridge = {power(self.ridge)}, mu = {power(self.mu)}, lambda = {power(self.lam)}"


def power(value: float) -> str:
    """A penalty as the literature writes it.

    >>> power(math.exp(-5)), power(1.0), power(0.25)
    ('e^-5', '1', '0.25')
    """
    exponent = round(math.log(value)) if value > 0 else 0
    return f"e^{exponent}" if exponent and math.isclose(value, math.exp(exponent)) else f"{value:g}"
