"""Properties of curricula, and each formula written out."""

import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import entropy

import taskorder as to
from taskorder.curriculum import SCORERS, WEIGHTINGS, scorers
from taskorder.curriculum.agreement import agreement, match_units
from taskorder.curriculum.pacing import PACINGS, shares
from taskorder.curriculum.weights import self_paced
from taskorder.experiment.curricula.training import Examples, Training
from tests.support import ROOT, toy

pacings, fractions, seeds = st.sampled_from(list(PACINGS)), st.floats(0.01, 1), st.integers(0, 2**32 - 1)


@given(st.integers(1, 500), fractions, fractions)
@pytest.mark.parametrize("pacing", PACINGS)
def test_pacing_never_shrinks_and_reaches_the_whole_set(pacing, steps, start, end):
    opened = shares(pacing, steps, start=start, end=end)
    assert (np.diff(opened) >= 0).all()
    assert opened[0] == pytest.approx(start if steps > 1 else 1)
    assert opened[min(math.floor(end * steps) + 1, steps - 1) :] == pytest.approx(1)


@pytest.mark.parametrize(
    ("pacing", "share"),
    [
        ("fixed_exponential[rate=1.5,length=15]", 0.2 * 1.5**2),
        ("varied_exponential[rate=1.5,thresholds=5|10|30|60]", 0.2 * 1.5**3),
        ("single_step[step=41]", 0.2),
        ("single_step[step=40]", 1),
        ("root[p=3]", (0.2**3 + 0.5 * (1 - 0.2**3)) ** (1 / 3)),
        ("linear", 0.6),
        ("quadratic", 0.4),
        ("exponential", 0.2 + 0.8 * (math.exp(5) - 1) / (math.exp(10) - 1)),
        ("logarithmic", 0.2 + 0.8 * (1 + 0.1 * math.log(0.5 + math.exp(-10)))),
    ],
)
def test_each_pacing_half_way(pacing, share):
    assert shares(pacing, 100)[40] == pytest.approx(share)


@given(seeds, pacings, st.booleans())
def test_a_fixed_scorer_and_a_pacing_meet_definition_1(seed, pacing, classification):
    rng = np.random.default_rng(seed)
    y, difficulty = rng.integers(3, size=40), rng.integers(10, size=40)
    sampler = to.CurriculumSampler(y, y, scorer=difficulty, pacing=pacing, steps=30, classification=classification)
    weights = []
    for rows in sampler:
        weights.append(sampler.weights)
        assert weights[-1][rows].all()
    assert (np.diff(entropy(weights, axis=1)) >= -1e-12).all()
    assert (np.diff(weights, axis=0) >= 0).all()
    assert (weights[-1] == 1).all()
    for members in [y == label for label in range(3)] if classification else [y >= 0]:
        opened = weights[0] > 0
        assert (opened & members).sum() == math.ceil(members.sum() / 5)
        assert difficulty[opened & members].max() <= difficulty[~opened & members].min()


def test_self_paced_weights():
    losses = np.array([0.1, 0.3, 0.9])
    assert self_paced(losses, 0.4, "hard").tolist() == [1, 1, 0]
    assert self_paced(losses, 0.4, "linear") == pytest.approx([0.75, 0.25, 0])
    assert self_paced(losses, 0.4, "logarithmic") == pytest.approx(np.log([0.7, 0.9, 1]) / np.log(0.6))


@pytest.mark.parametrize(("pacing", "second"), [("one_pass", {5, 6, 7, 8, 9}), ("baby_steps", set(range(10)))])
def test_staged_schedules_move_on_when_a_stage_stops_improving(pacing, second):
    y, seen = np.zeros(10), []
    sampler = to.CurriculumSampler(y, y, scorer=range(10), pacing=pacing, steps=6, stages=2, batch_size=200)
    for rows, loss in zip(sampler, [3, 2, 2, 2, 2, 2], strict=True):
        seen.append(set(rows))
        sampler.report(loss)
    assert seen == [set(range(5))] * 4 + [second] * 2


def test_predefined_scorers_find_what_they_are_for():
    rng = np.random.default_rng(0)
    y = np.repeat([0.0, 1], 100)
    X = rng.normal(size=(200, 8)) + 6 * y[:, None]
    X[3] = -8
    assert scorers.mahalanobis(X, y, True).argmax() == scorers.density(X, y, True).argmax() == 3
    y[150] = 0
    assert scorers.noise(X, y, True).argmax() == 150
    images = np.array([[0.0, 0, 0, 0], [1, 1, 1, 1], [0, 0, 1, 1], [0, 0.3, 0.6, 1]])
    assert scorers.entropy(images, y[:4], True) == pytest.approx(np.log([1, 1, 2, 4]))


@given(arrays(bool, st.tuples(st.integers(2, 5), st.integers(1, 20))))
def test_agreement_is_never_below_its_bound(right):
    found = agreement(right)
    assert 1 >= found["agreement"] >= found["lower bound"] - 1e-12


def test_agreement_of_independent_models_is_what_independent_errors_give():
    found = agreement(np.random.default_rng(0).random((3, 100_000)) < 0.8)
    assert [found["agreement"], found["independent errors"]] == pytest.approx([0.8**3 / (1 - 0.2**3)] * 2, abs=0.01)


@given(seeds)
def test_matching_recovers_a_permutation_of_a_networks_own_units(seed):
    rng = np.random.default_rng(seed)
    units, order = np.maximum(rng.normal(size=(80, 6)) @ rng.normal(size=(6, 12)), 0), rng.permutation(12)
    partners, correlations = match_units(units[:, order], 3 * units)
    assert list(partners) == list(order)
    assert correlations == pytest.approx(1)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize("scorer", SCORERS)
def test_any_scorer_is_an_orderer(scorer, weighting):
    pacing = list(PACINGS)[SCORERS.index(scorer)]
    to.check_orderer(f"curriculum[scorer={scorer},pacing={pacing},weighting={weighting}]")


def test_over_tasks_only_open_ones_are_drawn(tmp_path):
    (file := tmp_path / "scores.csv").write_text("task,score\n" + "".join(f"t{i},{i}\n" for i in range(12)))
    for reverse in (False, True):
        name = f"curriculum[file={file},pacing=single_step,start=0.25,end=1,reverse={reverse}]"
        order, easiest = to.order_tasks(toy(), name, to.ELLA(random_state=0)), toy().names[:: -1 if reverse else 1]
        assert (set(order[:3]), order[3:]) == (set(easiest[:3]), easiest[3:])


def test_every_arm_gets_the_same_number_of_updates_and_the_teacher_has_rows_of_its_own():
    X, y = np.random.default_rng(0).normal(size=(400, 3)), np.arange(400) % 2
    room = Examples(X, y, 0.2, Training(updates=25, batch_size=8, hidden=4), (0,))
    students = [room.student(room.difficulty(s), s, p, 1) for s, p in [("teacher", "root"), ("self_paced", "one_pass")]]
    assert {model._optimizer.t for model in [*students, room.plain(room.train, "student")]} == {25}
    assert len({value for rows in (room.train, room.aside, room.test) for value in rows[0][:, 0]}) == 400


def test_the_example_in_the_docs_runs():
    namespace = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/reference/curricula.md").read_text(), re.S)[1], namespace)
    assert namespace["model"].score(namespace["X"], namespace["y"]) > 0.8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.arange(8) / 7}, "classification=False"),
        ({"X": np.full((8, 2), np.nan)}, "missing or infinite"),
        ({"steps": 200 / 32}, "whole numbers"),
        ({"pacing": "babysteps"}, "baby_steps"),
    ],
)
def test_the_sampler_names_bad_input(change, message):
    with pytest.raises(to.TaskOrderError, match=message):
        to.CurriculumSampler(**{"X": np.eye(8), "y": np.arange(8) % 2, "steps": 5} | change)
