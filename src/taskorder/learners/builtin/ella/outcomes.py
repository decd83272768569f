"""What an orderer is told of the states that learning each candidate would give."""

from typing import NamedTuple, Protocol

from taskorder.core.arrays import Floats


class Outcomes(Protocol):
    """Each has a row for each candidate, and may be worked out only when it is read."""

    @property
    def bases(self) -> Floats:
        """L_t, as (candidates, d, k)."""

    @property
    def log_det(self) -> Floats:
        """log det (A / T + lambda I)."""

    @property
    def objective(self) -> Floats:
        """lambda |L_t|^2 + the mean loss of the tasks then learned, each with the code that it then has."""


class WhatIf(NamedTuple):
    """Outcomes that are all worked out at once."""

    bases: Floats
    log_det: Floats
    objective: Floats
