"""A class within a budget."""

import pickle
from itertools import permutations
from typing import ClassVar

import numpy as np
import pytest

import taskorder as to
from taskorder.data.splits import Parts
from tests.support import classified, toy


class Drifting:
    """It predicts a running mean of the targets, and notes every training."""

    grid: ClassVar = {"pace": [0.1, 0.5]}
    calls: ClassVar = []

    def __init__(self, random_state=None, pace=0.5):
        self.seed, self.pace, self.mean, self.order = random_state, pace, 0.0, ()

    def partial_fit(self, X, y, task):
        self.mean, self.order = self.mean + self.pace * (y.mean() - self.mean), (*self.order, task)
        self.calls.append((self.seed, *self.order))

    def predict(self, X, task):
        return np.full(len(X), self.mean)


def advise(learner=Drifting, tasks=None, **options):
    Drifting.calls.clear()
    return to.advise(tasks or toy(tasks=4), learner, **{"scale": False} | options)


@pytest.mark.parametrize("orderer", ["rehearsal", "rehearsal[budget=12]", "max_path", "random"])
@pytest.mark.parametrize("budget", [4, 7, 12, 33, 64, 150])
def test_the_budget_is_a_hard_cap_and_no_prefix_is_trained_twice(orderer, budget):
    advice = advise(orderer=orderer, budget=budget)
    assert budget - 8 < len(set(Drifting.calls)) == len(Drifting.calls) == advice.trainings <= budget
    assert (0, *advice.order) in Drifting.calls


def test_with_enough_budget_the_order_is_the_best_on_validation_and_its_scores_are_from_the_test_rows():
    advice, parts = advise(budget=64), Parts.of(toy(tasks=4), 0, "shared")

    def scores(order, rows):
        model = Drifting()
        for task in order:
            model.partial_fit(None, parts.train[task].y, task)
        return [-np.sqrt(np.mean((rows[task].y - model.mean) ** 2)) for task in order], model.mean

    best = max(permutations(range(4)), key=lambda order: sum(scores(order, parts.validation)[0]))
    assert advice.order == [f"t{task}" for task in best]
    assert advice.scores == pytest.approx(scores(best, parts.test)[0])
    model = pickle.loads(pickle.dumps(advice)).model
    assert model.predict(parts.test[0].X[:1], task="t0") == pytest.approx(scores(best, parts.test)[1])


def test_the_three_parts_share_no_row():
    parts = Parts.of(tasks := classified(), 0, "shared")
    for whole, *own in zip(tasks, parts.train, parts.validation, parts.test, strict=True):
        assert sorted(np.concatenate([part.X[:, 0] for part in own])) == sorted(whole.X[:, 0])
        assert list(map(len, own)) == [30, 15, 15]


@pytest.mark.parametrize("learner", ["auto", "ella"])
def test_a_built_in_learner(learner):
    advice = advise(learner, classified(classes=2), budget=12, scale=None)
    assert advice.trainings <= 12
    assert (
        advice.model.score(
            *(getattr(classified(classes=2)[advice.order[-1]], part) for part in "Xy"), task=advice.order[-1]
        )
        > 0.7
    )


class Sharing(Drifting):
    def __deepcopy__(self, memo):
        return self


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 3}, "at least 4"),
        ({"budget": 12.5}, "whole number"),
        ({"budget": 12, "protocol": "transfer"}, "retention"),
        ({"budget": 12, "orderer": "lookahead"}, "cannot be planned"),
        ({"budget": 12, "tasks": toy(tasks=4, rows=2)}, "too few rows"),
    ],
)
def test_a_refusal_costs_no_training(options, message):
    with pytest.raises(to.TaskOrderError, match=message):
        advise(**options)
    assert Drifting.calls == []


def test_copies_that_are_none_are_found_at_once():
    with pytest.raises(to.TaskOrderError, match="changed when its copy learned"):
        advise(Sharing, budget=40)
    assert len(Drifting.calls) == 2


def test_order_within_a_budget_and_its_dry_run(command, tmp_path):
    options = ["order", "split_digits", "--protocol=retention", "--learner=linear", "--budget=17"]
    printed, said = command(*options, "--dry-run")
    advice = to.advise(to.load_dataset("split_digits"), "linear", protocol="retention", budget=17)
    assert (printed, f" {advice.trainings} trainings" in said) == ("", True)
    assert [line.split(",")[1] for line in command(*options)[0].splitlines()[1:]] == advice.order
    assert list(tmp_path.iterdir()) == []
