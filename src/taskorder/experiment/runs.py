"""What one pass over the tasks gave."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from taskorder.arrays import Floats, Ints


class Run(NamedTuple):
    order: Ints
    """The tasks learned, as positions in the data set."""
    curve: Floats
    """The mean test score after each step, or after the last alone."""
    zero_codes: float = 0.0
    """The share of the scored tasks that have no model at all at the last step."""
    unscored: int = 0
    """How many tasks of the split have no test score."""
    backward_transfer: float | None = None
    labels: float | None = None
    """The share of the learned rows whose label was asked for, if the learner may go without some."""
    trainings: int = 0
    """How many task trainings the orderer asked for."""
    matrix: Floats | None = None
    """Under retention: each task's test score, before any is learned and after each step. Tasks stand in `order`."""
    names: Sequence[str] | None = None
    """Under retention: those of the tasks in `order`, since each split may have other tasks."""
    number: int = 0
    """Its place among the landscape's orders."""
    served: Mapping[int, float] | None = None
    """Under transfer: each scored task's test score at the last step, by its position in the data set."""
