"""The network's hyperparameters."""

from typing import NamedTuple

RATES = {"sgd": 0.1, "adam": 0.01}
"""Each optimizer's rate, unless one is given."""


class Settings(NamedTuple):
    method: str
    hidden: int
    steps: int
    batch: int
    optimizer: str
    rate: float
    strength: float
    memory: int
