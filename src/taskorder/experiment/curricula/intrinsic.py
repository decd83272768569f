"""The order in which independently seeded networks learn examples when no curriculum guides them."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy.stats import kendalltau
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from taskorder.core.arrays import Floats
from taskorder.core.seeds import stream
from taskorder.curriculum.agreement import agreement, learned_at, match_units
from taskorder.experiment.curricula.training import Examples


def intrinsic_order(
    examples: Examples, scorers: Sequence[str], models: int, epochs: int
) -> Iterator[tuple[str, str, int, float]]:
    """Rows of (measure, name, epoch, value), all on the training examples. Epoch 0 stands for none."""
    X, y = examples.train
    networks = [examples.network("intrinsic", i) for i in range(models)]
    right = np.zeros((models, epochs, len(y)), dtype=bool)
    for epoch in range(epochs):
        for i, network in enumerate(networks):
            right[i, epoch] = _one_epoch(examples, network, i, epoch).predict(X) == y
        yield from (("agreement", name, epoch + 1, value) for name, value in agreement(right[:, epoch]).items())
    when = np.mean([learned_at(each) for each in right], axis=0)

    for scorer in scorers:  # from models of their own, or the correlation would be built in
        if scorer == "self_paced":
            difficulty = examples.losses(_one_epoch(examples, examples.network("early"), models, 0))
        else:
            difficulty = examples.difficulty(scorer)
        yield "tau", scorer, 0, kendalltau(when, difficulty).statistic

    easy = cross_val_predict(LogisticRegression(max_iter=1000), X, y, cv=3) == y  # on its own rows it can get all right
    if easy.any() and not easy.all():
        yield "shallow", "right", 0, when[easy].mean()
        yield "shallow", "wrong", 0, when[~easy].mean()
        yield "shallow", "difference", 0, when[~easy].mean() - when[easy].mean()

    trained = [np.maximum(X @ network.coefs_[0] + network.intercepts_[0], 0) for network in networks]
    shape = (models, *networks[0].coefs_[0].shape)
    untrained = list(np.maximum(X @ stream(*examples.key, "untrained").standard_normal(shape), 0))
    yield "units", "trained", 0, _likeness(trained)
    yield "units", "untrained", 0, _likeness(untrained)


def _one_epoch(examples: Examples, network: Any, model: int, epoch: int) -> Any:
    X, y = examples.train
    order = stream(*examples.key, "epoch", model, epoch).permutation(len(y))
    return network.partial_fit(X[order], y[order], classes=examples.classes)


def _likeness(activations: list[Floats]) -> float:
    return float(np.mean([match_units(one, other)[1].mean() for one, other in combinations(activations, 2)]))
