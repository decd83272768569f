"""What the orders of some tasks cost, in task trainings."""

import math

_MOST = 20  # more tasks have more orders than any budget reaches


def trainings_for_all(tasks: int) -> int:
    """One for each prefix of an order.

    >>> trainings_for_all(5)
    325
    """
    return sum(math.perm(min(tasks, _MOST), length) for length in range(1, min(tasks, _MOST) + 1))


def orders_within(tasks: int, budget: int) -> tuple[int, bool]:
    """How many orders a budget allows, though at least two, and whether those are all.

    >>> orders_within(5, 325), orders_within(5, 324), orders_within(10, 1000)
    ((120, True), (64, False), (100, False))
    """
    every = math.factorial(min(tasks, _MOST))
    count = every if trainings_for_all(tasks) <= budget else max(2, budget // tasks)
    return count, count == every
