"""A class order that puts classes with alike means in one task, after Masana et al. (2020).

With `reverse`, it puts them in different tasks. It makes the same groups whatever the learner.
"""

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.data.regrouping import Group, Regrouping
from taskorder.orderers.base import View, declare


def class_order(groups: Regrouping, engine: object, rng: np.random.Generator, reverse: bool = False) -> list[Group]:
    """From random groups, it swaps two classes while that lowers the distances between the means within tasks."""
    dealt = [groups.groups[task] for task in next(groups.random_orders(rng))]
    pinned, dealt = dealt[: len(groups.first)], dealt[len(groups.first) :]
    classes, owners = np.concatenate(dealt), np.repeat(np.arange(len(dealt)), list(map(len, dealt)))
    known = groups.means()
    means = np.array([known.get(each, np.mean(list(known.values()), axis=0)) for each in classes.tolist()])
    distances = (-1 if reverse else 1) * np.array([np.linalg.norm(means - mean, axis=1) for mean in means])
    while True:
        together = owners[:, None] == owners
        joining = distances @ together  # from each class to all in the task of each other
        leaving = joining - joining.diagonal()[:, None]
        changes = np.where(together, 0, leaving + leaving.T - 2 * distances)
        if changes.min() >= -1e-9 * np.abs(distances).max():
            return pinned + [tuple(classes[owners == task].tolist()) for task in range(len(dealt))]
        pair = np.array(np.unravel_index(changes.argmin(), changes.shape))
        owners[pair] = owners[pair[::-1]]


@declare(needs="nothing", work="little", whole_order=True, class_order=class_order)
def scores(view: View, reverse: bool = False) -> Floats:
    """The groups come in random order."""
    return view.rng.random(len(view.candidates))
