"""Standardising, and projecting on principal components. Both are learned from training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from taskorder.core.arrays import Floats, location_and_scale
from taskorder.core.errors import TaskOrderError
from taskorder.core.tasks import Loss, Task, TaskSet

_NO_VARIANCE = 1e-10  # as a share of the first component's: what is left is rounding


@dataclass(frozen=True)
class Scaling:
    """Of the features, and of a regression target. `axes` are features by components."""

    centre: Floats
    scale: Floats
    origin: float
    unit: float
    axes: Floats | None = None

    @classmethod
    def learn(
        cls, tasks: Sequence[Task], loss: Loss | None, standardise: bool = True, components: int | None = None
    ) -> "Scaling":
        """With `standardise`, that is done before the projection and after it. With no `loss`, targets stay."""
        X, targets = np.concatenate([task.X for task in tasks]), np.concatenate([task.y for task in tasks])
        centre, scale = location_and_scale(X)
        if not standardise:
            scale = np.ones_like(scale)
        origin, unit = location_and_scale(targets) if standardise and loss == "squared" else (0.0, 1.0)
        axes = _axes((X - centre) / scale, components, standardise) if components else None
        return cls(centre, scale, float(origin), float(unit), axes)

    def __call__(self, tasks: Sequence[Task]) -> list[Task]:
        return [t._as(t.name, self._features(t.X), (t.y - self.origin) / self.unit) for t in tasks]

    def of_set(self, tasks: TaskSet) -> TaskSet:
        scaled = tasks._holding(self(tasks.tasks))
        scaled._components = None
        if self.axes is not None:
            scaled.features = tuple(f"component {j + 1}" for j in range(self.axes.shape[1]))
        return scaled

    def variance_kept(self, tasks: Sequence[Task]) -> float:
        """The share of these rows' variance that the components hold."""
        X = (np.concatenate([task.X for task in tasks]) - self.centre) / self.scale
        kept = X if self.axes is None else X @ np.linalg.qr(self.axes[:, self.axes.any(axis=0)])[0]
        return float((kept**2).sum() / (X**2).sum()) if X.any() else 1.0

    def _features(self, X: Floats) -> Floats:
        scaled = (X - self.centre) / self.scale
        return scaled if self.axes is None else scaled @ self.axes


def to_be_projected(tasks: TaskSet, components: int | None) -> TaskSet:
    """The same tasks, of which a learner will get that many components."""
    if components is None:
        return tasks
    most = min(len(tasks.features), sum(map(len, tasks)))
    if isinstance(components, bool) or not isinstance(components, Integral) or not 0 < components <= most:
        raise TaskOrderError(f"'components' is {components!r}. For these data, give a whole number from 1 to {most}.")
    marked = tasks._holding(tasks)
    marked._components = int(components)
    marked.notes += (f"The features are projected on {components} principal components.",)
    return marked


def _axes(X: Floats, components: int, standardise: bool) -> Floats:
    """A component in which the rows do not vary is always 0."""
    from sklearn.decomposition import PCA

    axes = np.zeros((X.shape[1], components))
    if X.any():
        found = PCA(min(components, len(X)), random_state=0).fit(X)
        varies = found.explained_variance_ > _NO_VARIANCE * found.explained_variance_[0]
        kept = found.components_[varies].T
        axes[:, : kept.shape[1]] = kept / (X @ kept).std(axis=0) if standardise else kept
    return axes
