"""How one model is made under a strategy, and the path of steps that stands for it in a prefix tree.

A step is a number. One from 0 on learns that task. The negative ones are a `Move`, or learn a task with replay.
"""

from enum import IntEnum
from typing import NamedTuple

from taskorder.core.strategies import FINISHING, OldRows, Strategy
from taskorder.learners.base.prefix_tree import Order

Steps = tuple[int, ...]
"""A path in the tree. Under the strategy `sequence`, it is the order itself."""


class Move(IntEnum):
    """A step that concerns all tasks. Each is the last of its path, and has the name of its strategy."""

    MIXED = -1
    MERGED = -2
    AVERAGED = -3
    REVIEWED = -4


_REPLAYED = min(Move) - 1
"""The step that learns task 0 with replay. Those of the other tasks count down from it."""


class Recipe(NamedTuple):
    """A strategy, with the order that it trains or finishes.

    >>> recipe = Recipe(Strategy.REVIEWED, (2, 0, 1), replays=True)
    >>> recipe.name, recipe.steps, Recipe.of(recipe.steps) == recipe
    ('replay+reviewed', (2, -5, -6, -4), True)
    """

    strategy: Strategy
    order: Order = ()
    replays: bool = False
    """Whether the order is learned with replay."""

    @classmethod
    def in_order(cls, order: Order, replays: bool) -> "Recipe":
        return cls(Strategy.REPLAY if replays else Strategy.SEQUENCE, order, replays)

    @classmethod
    def of(cls, steps: Steps) -> "Recipe":
        """Return the recipe of a path."""
        if steps and _REPLAYED < steps[-1] < 0:
            return cls.of(steps[:-1])._replace(strategy=Strategy[Move(steps[-1]).name])
        order = tuple(step if step >= 0 else _REPLAYED - step for step in steps)
        return cls.in_order(order, replays=order != steps)

    @property
    def steps(self) -> Steps:
        """Its path. A first task has nothing to replay, so all strategies share that step."""
        steps = self.order
        if self.replays:
            steps = (*steps[:1], *(_REPLAYED - task for task in steps[1:]))
        if self.strategy.name in Move.__members__:
            steps = (*steps, Move[self.strategy.name].value)
        return steps

    @property
    def name(self) -> str:
        """The strategy, and before it replay, if it finishes an order that had that."""
        if self.replays and self.strategy in FINISHING:
            return f"{Strategy.REPLAY}+{self.strategy}"
        return self.strategy.value

    @property
    def old_rows(self) -> OldRows:
        if self.strategy == Strategy.MIXED:
            return OldRows.ALL
        if self.replays or self.strategy == Strategy.REVIEWED:
            return OldRows.FEW
        return OldRows.NONE
