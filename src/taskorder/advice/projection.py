"""Many features are projected on a few principal components unasked, for speed, but only if little is lost."""

from dataclasses import replace

import numpy as np

from taskorder.advice.request import Request
from taskorder.core.plugins import ORDERERS
from taskorder.core.tasks import Task, pooled
from taskorder.data.scaling import Scaling, to_be_projected
from taskorder.data.splits import Split, split_tasks
from taskorder.learners.base.learner import Learner
from taskorder.orderers.base import Orderer

WIDE, COMPONENTS = 100, 32  # more features than the first are projected on as many as the second
AS_WELL = 0.03  # the share by which a ridge's error may grow
_RIDGES = np.logspace(-2, 6, 9)


def is_wide(request: Request) -> bool:
    """Under transfer, time grows with the cube of the features. Components that the user chose stay, however many."""
    tasks = request.tasks
    projected = tasks._components or (tasks._coding and tasks._coding.projection)
    return not (request.problem.retention or projected) and len(tasks.features) > WIDE


def needs_all_features(request: Request, learner: Learner, orderer: Orderer) -> bool:
    """A user's own code, or a whole setting of ELLA's, may be meant for the features as they are."""
    own = learner.is_users or not getattr(orderer.definition, "__module__", "").startswith(f"{ORDERERS.package}.")
    return own or (learner.configured and len(request.param_grid(learner)) == 1)


def reduced(request: Request, learner: Learner) -> Request:
    tasks, scale = request.tasks, request.scales(learner.takes_raw_data)
    count, features = min(COMPONENTS, sum(map(len, tasks))), f"{len(tasks.features):,} features"
    whole, projected = _errors(request, scale, count)
    if projected > (1 + AS_WELL) * whole:
        request.listener.say(
            f"All {features} are kept, which is slow: on {count} principal components, a ridge has "
            f"{projected / whole - 1:.0%} more error. To project them all the same, set components."
        )
        return request
    kept = Scaling.learn(tasks.tasks, None, scale, count).variance_kept(tasks.tasks)
    request.listener.say(
        f"For speed, the {features} are reduced to {count} principal components, as by --components {count}. These "
        f"hold {kept:.0%} of their variance, and a ridge does about as well on them. To keep all, give --no-reduce, "
        "or in Python reduce=False."
    )
    return replace(request, tasks=to_be_projected(tasks, count))


def _errors(request: Request, scale: bool, components: int) -> tuple[float, float]:
    """On all features and on the components, as root mean squares over the tuning splits.

    The components keep their own variances here, or the ridge would weigh them otherwise than it does the features.
    """
    whole, projected, count = [], [], request.tuning["splits"]
    for number in request.listener.track("Projecting", range(count), count):
        split = split_tasks(request.sample, (request.seed, "tuning", number), scale, request.heads)
        split = split.scaled(split.train)
        project = Scaling.learn(split.train, None, False, components)
        whole += _squares(split)
        projected += _squares(replace(split, train=project(split.train), test=project(split.test)))
    return float(np.sqrt(np.mean(whole or 0))), float(np.sqrt(np.mean(projected or 0)))


def _squares(split: Split) -> list[float]:
    """Each task's mean squared test error, under one ridge for all tasks and another for what that leaves of each."""
    from sklearn.linear_model import RidgeCV

    def targets(rows: Task) -> np.ndarray:
        return np.eye(split.problem.classes)[rows.y.astype(int)] if split.problem.many else rows.y

    every, squares = pooled(split.train), []
    common = RidgeCV(_RIDGES).fit(every.X, targets(every))
    for train, test in zip(split.train, split.test, strict=True):
        if len(test) and len(train) > 1:
            own = RidgeCV(_RIDGES).fit(train.X, targets(train) - common.predict(train.X))
            squares.append(float(np.mean((targets(test) - common.predict(test.X) - own.predict(test.X)) ** 2)))
    return squares
