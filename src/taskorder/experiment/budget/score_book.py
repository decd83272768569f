"""The scores that a study has recorded so far."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.objective import Objective
from taskorder.experiment.budget.recipes import Recipe, Steps
from taskorder.learners.base.prefix_tree import prefixes_of
from taskorder.orderers.search.searches import Scores


class ScoreBook:
    """Each task's score after each path of steps. Only the first seed has validation scores, since it alone chooses.

    `counted` returns the tasks that must have a score after a path.
    """

    def __init__(self, first_seed: int, counted: Callable[[Steps], Sequence[int]]) -> None:
        self.first_seed = first_seed
        self.counted = counted
        self.validation: dict[Steps, Scores] = {}
        """By path."""
        self.test: dict[tuple[int, Steps], Scores] = {}
        """By seed and path."""

    def has_diverged(self, seed: int, steps: Steps) -> bool:
        """Return whether a task that counts has a score that is not finite."""
        recorded = [self.test[seed, steps]] if (seed, steps) in self.test else []
        if seed == self.first_seed:
            recorded.append(self.validation[steps])
        return not all(math.isfinite(scores[task]) for scores in recorded for task in self.counted(steps))

    def until_divergence(self, seed: int, steps: Steps) -> Steps:
        """Return the shortest start of a diverged path that has diverged."""
        return next(prefix for prefix in prefixes_of(steps) if self.has_diverged(seed, prefix))

    def ranked(self, recipes: Iterable[Recipe], objective: Objective) -> list[Recipe]:
        """Return those that have been scored, from the best on the validation rows. Any that diverged come last."""

        def loss(recipe: Recipe) -> float:
            if self.has_diverged(self.first_seed, recipe.steps):
                return math.inf
            return -objective.value(self.validation[recipe.steps])

        return sorted((recipe for recipe in recipes if recipe.steps in self.validation), key=loss)

    def matrix(self, seed: int, recipe: Recipe) -> Floats:
        """Return the test scores before any task and after each step, with a column for each task in the order."""
        rows = [self.test[seed, prefix] for prefix in [(), *prefixes_of(recipe.steps)]]
        matrix = np.array([[scores.get(task, np.nan) for task in recipe.order] for scores in rows])
        return np.where(np.isfinite(matrix), matrix, np.nan)
