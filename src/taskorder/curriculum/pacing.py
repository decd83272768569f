"""Pacing functions: the share of the items, easiest first, that is open at each step.

Each takes the steps i, the start share b, and the step `full` (aT) at which everything is to be open.
"""

import inspect
import math
from collections.abc import Callable

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.names import parse, typed
from taskorder.curriculum import STAGED


def _jumps(b: float, rate: float) -> int:
    return max(1, math.ceil(-math.log(b) / math.log(rate)))


def fixed_exponential(i: Floats, b: float, full: float, rate: float = 1.9, length: float = 0.0) -> Floats:
    """Hacohen and Weinshall (2019). With no `length`, the last jump comes at `full`."""
    return b * rate ** np.minimum(i // (length or full / _jumps(b, rate)), _jumps(b, rate))


def varied_exponential(i: Floats, b: float, full: float, rate: float = 1.9, thresholds: str = "") -> Floats:
    """The same, with jumps at the steps `thresholds`, as in 10|40|160. With none, each wait is twice the last."""
    steps = np.array(thresholds.split("|"), dtype=float) if thresholds else full / 2.0 ** np.arange(_jumps(b, rate))
    return b * rate ** (i[:, None] >= steps).sum(axis=1)


def single_step(i: Floats, b: float, full: float, step: float = 0.0) -> Floats:
    """Hacohen and Weinshall (2019)."""
    return np.where(i < (step or full), b, 1.0)


def root(i: Floats, b: float, full: float, p: float = 2.0) -> Floats:
    """Competence (Platanios et al., 2019)."""
    return (b**p + i / full * (1 - b**p)) ** (1 / p)


def linear(i: Floats, b: float, full: float) -> Floats:
    return root(i, b, full, p=1)


def quadratic(i: Floats, b: float, full: float) -> Floats:
    """This and the next two are from Wu et al. (2021)."""
    return b + (1 - b) * (i / full) ** 2


def exponential(i: Floats, b: float, full: float) -> Floats:
    return b + (1 - b) * np.expm1(10 * np.minimum(i / full, 1)) / np.expm1(10)


def logarithmic(i: Floats, b: float, full: float) -> Floats:
    return b + (1 - b) * (1 + 0.1 * np.log(i / full + np.exp(-10)))


_FUNCTIONS: tuple[Callable[..., Floats], ...] = (
    fixed_exponential, varied_exponential, single_step, root, linear, quadratic, exponential, logarithmic,
)  # fmt: skip
PACINGS = {function.__name__: function for function in _FUNCTIONS}


def shares(pacing: str, steps: int, /, **parameters: object) -> Floats:
    """The open share at each step. `pacing` may carry parameters, as in "root[p=3]". The last step is open in full.

    >>> shares("linear", 5).round(2).tolist()
    [0.2, 0.4, 0.6, 0.8, 1.0]
    """
    name, texts = parse(pacing)
    texts |= {key: str(value) for key, value in parameters.items()}
    if name not in PACINGS:
        raise unknown("pacing", name, [*PACINGS, f"and over examples alone {' or '.join(STAGED)}"])
    declared = {p.name: p.default for p in list(inspect.signature(PACINGS[name]).parameters.values())[3:]}
    declared |= {"start": 0.2, "end": 0.8}
    if strangers := sorted(texts.keys() - declared.keys()):
        raise unknown(f"parameter of {name},", strangers[0], declared)
    given = declared | {key: typed(key, text, declared[key]) for key, text in texts.items()}
    start, end = given.pop("start"), given.pop("end")
    valid = given.get("rate", 2) > 1 and given.get("p", 1) > 0 and given.get("length", 0) >= 0
    if not (valid and 0 < start <= 1 and 0 < end <= 1 and steps >= 1):
        raise TaskOrderError(f"Pacing '{pacing}' needs start and end in (0, 1], rate above 1, and the rest positive.")
    try:
        opened = PACINGS[name](np.arange(steps - 1.0), start, end * steps, **given)
    except ValueError:
        raise TaskOrderError(f"Pacing '{pacing}' needs its thresholds as numbers, such as 10|40|160.") from None
    return np.append(np.minimum(opened, 1), 1.0)
