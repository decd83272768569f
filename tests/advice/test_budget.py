"""A class within a budget."""

import pickle
import re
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
        self.calls.append((self.seed, self.pace, *self.order))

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
    assert tuple(advice.order) in [call[2:] for call in Drifting.calls if call[0] == 0]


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


def test_by_default_a_class_is_tuned_searched_and_checked_within_a_modest_budget():
    tasks = toy(tasks=4)
    advice = advise(tasks=tasks, protocol="retention")
    assert 44 < len(Drifting.calls) == advice.trainings <= (11 + 2) * 4
    assert {call[1] for call in Drifting.calls[:8]} == {0.1, 0.5} and len({call[1] for call in Drifting.calls[8:]}) == 1
    assert advice.verdicts.runs > advice.verdicts.orders > 3
    model = Drifting(pace=Drifting.calls[-1][1])
    for name in advice.order:
        model.partial_fit(None, tasks[name].y, name)
    assert advice.model.predict(tasks[0].X[:1], task="t0") == pytest.approx(model.mean)


@pytest.mark.parametrize(("budget", "paces"), [(12, {0.5}), (28, {0.1, 0.5}), (64, {0.5})])
def test_tuning_takes_only_what_the_search_can_spare(budget, paces):
    advise(budget=budget)
    assert {call[1] for call in Drifting.calls} == paces


def test_tuning_takes_the_setting_that_validates_best():
    tasks = to.TaskSet([to.Task(task.name, task.X, task.y + 100) for task in toy(tasks=4)], "squared")
    for grid in ([0.1, 1], [1, 0.1]):
        advise(type("Tuned", (Drifting,), {"grid": {"pace": grid}}), tasks, protocol="retention")
        assert Drifting.calls[-1][1] == 1


class LastFit:
    def partial_fit(self, X, y, task):
        self.weights = np.linalg.lstsq(X, y)[0]

    def predict(self, X, task):
        return X @ self.weights


def linear_tasks(seed, weights, rows=40):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(len(weights), rows, 3))
    return to.TaskSet(
        [to.Task(f"t{i}", X[i], X[i] @ own + rng.normal(size=rows)) for i, own in enumerate(weights)], "squared"
    )


def test_within_the_default_budget_lucky_rows_and_chance_give_no_verdict_but_a_true_effect_does():
    def verdicts(weights, rows=40):
        return [
            to.advise(linear_tasks(seed, weights, rows), LastFit, protocol="retention", scale=False).verdicts
            for seed in range(10)
        ]

    assert not any(each.order == "yes" for tasks in (2, 5) for each in verdicts(np.ones((tasks, 3))))
    assert sum(each.reason == "chance" for each in verdicts(np.zeros((5, 3)))) >= 9
    assert sum(each.order == "yes" for each in verdicts(np.outer([1, 2, 4, 8, 16], np.ones(3)), rows=1000)) >= 9


def test_a_class_on_tasks_of_too_few_rows_still_gets_an_order_within_a_few_trainings():
    advice = advise(tasks=toy(tasks=6, rows=2), protocol="retention")
    assert (len(advice.order), advice.verdicts.reason) == (6, "untested")
    assert len(Drifting.calls) == advice.trainings <= 4 * 6 + 6


def test_order_tasks_gives_a_class_three_trainings_for_each_task():
    for orderer, most in (("rehearsal", 15), ("rehearsal[budget=325]", 325)):
        Drifting.calls.clear()
        (model := Drifting()).random_state = 0
        to.order_tasks(toy(tasks=5), orderer, model, protocol="retention")
        assert most - 2 < len(Drifting.calls) - 5 <= most


@pytest.mark.parametrize(
    ("stand_in", "trusted"), [("linear[pull=0.001]", True), (f"{__name__}:Drifting[pace=0]", False)]
)
def test_the_answer_says_whether_a_stand_in_was_trusted(stand_in, trusted):
    tasks = linear_tasks(0, np.random.default_rng(1).normal(size=(5, 3)) * 5)
    for learner, budget in ((LastFit, 15), ("linear[pull=0.01]", None)):
        orderer = f"rehearsal[stand_in={stand_in},budget=15]"
        said = str(to.advise(tasks, learner, orderer, protocol="retention", budget=budget))
        assert ("followed its proxy" in said, "ignored its proxy" in said) == (trusted, not trusted)


@pytest.mark.parametrize(("budget", "is_rough"), [(20, True), (128, False)])
def test_a_gain_over_few_random_orders_is_called_rough(budget, is_rough):
    advice = advise(f"{__name__}:Drifting[pace=0.5]", budget=budget)
    assert advice.verdicts.gain is not None
    assert ("rough" in str(advice)) == is_rough


def test_the_cost_of_a_class_is_said_first_and_a_dry_run_stops_there(command):
    options = ["order", "split_digits", "--protocol=retention", "--learner=sklearn.naive_bayes:GaussianNB"]
    (printed, cost), said = command(*options, "--dry-run"), command(*options)[1]
    assert (printed, "55" in cost, said.startswith(cost)) == ("", True, True)


@pytest.mark.parametrize(("orderer", "budget"), [("rehearsal[reverse=true]", 16), ("rehearsal", 64), ("max_path", 4)])
def test_the_budget_that_the_answer_suggests_buys_a_gain_under_a_second_seed(orderer, budget):
    first = advise(orderer=orderer, budget=budget)
    second = advise(orderer=orderer, budget=int(re.search(r"give --budget (\d+)", str(first))[1]))
    assert first.verdicts.gain is None
    assert None not in (second.verdicts.gain, second.verdicts.seed_spread)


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
        advise(Sharing, budget=16)
    assert len(Drifting.calls) == 2


def test_order_within_a_budget_and_its_dry_run(command, tmp_path):
    options = ["order", "split_digits", "--protocol=retention", "--learner=linear", "--budget=17"]
    printed, said = command(*options, "--dry-run")
    advice = to.advise(to.load_dataset("split_digits"), "linear", protocol="retention", budget=17)
    assert (printed, " 17 trainings" in said, advice.trainings <= 17) == ("", True, True)
    assert [line.split(",")[1] for line in command(*options)[0].splitlines()[1:]] == advice.order
    assert list(tmp_path.iterdir()) == []
