"""The perceptrons' hyperparameters."""

from typing import NamedTuple

LEARNED = ("logdet", "von_neumann", "covariance")
"""The relations that are learned."""


class Settings(NamedTuple):
    relations: str
    labels: str
    eta: float
    burn_in: int
    step: str
    C: float
    tasks: int | None
    """K, at the least. With None, K counts all the tasks received."""
