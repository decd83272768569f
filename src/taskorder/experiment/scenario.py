"""How tasks and their rows reach the learner, and what is scored."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Scenario:
    """The config's keys of the same names."""

    held_out: float = 0.5
    rounds: int = 1
    batch: int | None = None
    targeted: bool = False
    scale: bool = False
    backward_transfer: bool = False

    def pool_size(self, tasks: int) -> int:
        """The pool's share is rounded up, but a positive `held_out` holds at least one task out."""
        size = math.ceil(round(tasks * (1 - self.held_out), 9))
        return min(size, tasks - 1) if self.held_out else size


def standardises(setting: bool | str, takes_raw_data: bool, shipped: bool) -> bool:
    """What a `scale` of true, false or "auto" means for a learner on a data set."""
    return not (takes_raw_data and shipped) if setting == "auto" else bool(setting)
