"""Rough time and memory of runs, from counts of operations. They size jobs, and change no number."""

from typing import NamedTuple

from taskorder.data.catalog import Shape
from taskorder.experiment.scenario import Scenario
from taskorder.names import parse

_WITHOUT_WHAT_IF = {"random", "random_control", "diversity", "diversity_pp", "qr", "largest_first", "given"}
_WHAT_IF_ONLY = {"infomax", "minimal_loss", "minimal_loss_pool"}
_RATE = 1e10  # multiplications a second in one core's matrix products


class Needs(NamedTuple):
    megabytes: int
    minutes: int


def run_seconds(shape: Shape, scenario: Scenario, orderer: str, k: int) -> float:
    """An orderer that is not known here counts as the dearest kind."""
    name, d, pool = parse(orderer)[0], shape.features + 1, scenario.pool_size(shape.tasks)
    candidates = min(pool, scenario.batch or pool) / 2
    factorise, code = 3e-5 + (k * d) ** 3 / 3 / _RATE, (k * d) ** 2 / 4 / _RATE + 1e-8 * k * k
    step = 5e-5 + factorise + 2 * shape.tasks * code + shape.rows * d / 4 / _RATE
    if name not in _WITHOUT_WHAT_IF:
        again = (1 - 1 / scenario.rounds) * 2 * factorise
        step += 3 * factorise + candidates * (d**3 / _RATE + 8 * code + again)
    if name not in _WITHOUT_WHAT_IF | _WHAT_IF_ONLY:
        step += (candidates * pool if name == "oracle" else min(candidates, 100) * min(pool, 100)) * code
    return pool * scenario.rounds * step


def needs(shape: Shape, scenario: Scenario, k: int, runs: int, seconds: float) -> Needs:
    """With room to spare: a slow node may take five times the estimate."""
    d, steps = shape.features + 1, shape.tasks * scenario.rounds
    numbers = 6 * shape.rows * d + 2 * (steps + 2 * shape.tasks) * d * d + 8 * (k * d) ** 2 + 4 * runs * steps
    return Needs(600 + 8 * numbers // 2**20, 5 + int(5 * seconds / 60))
