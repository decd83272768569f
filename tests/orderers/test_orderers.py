"""Each orderer against its formula, and the contract that all of them keep."""

from itertools import pairwise, permutations

import numpy as np
import pytest

import taskorder as to
from taskorder.core.plugins import ORDERERS
from taskorder.core.problem import Problem
from taskorder.core.seeds import stream
from taskorder.data.splits import split_tasks
from taskorder.experiment.loop import learn_in_order
from taskorder.experiment.prepared_split import PreparedSplit
from taskorder.experiment.scenario import Scenario
from taskorder.orderers.base import Picker
from taskorder.orderers.dissimilarity import dissimilarity
from taskorder.orderers.registry import load
from taskorder.orderers.search.max_path import longest_path
from tests import plain
from tests.support import CELL, ELLA, engine_with, runs, toy

LOSSES = ["squared", "logistic"]
SCENARIOS = [Scenario(), Scenario(rounds=2), Scenario(rounds=2, batch=2)]


def follow(loss, scenario, name, expected, target=None):
    """Run the real loop, with the plain learner in step, and compare the scores before each pick."""
    stage = PreparedSplit(split_tasks(toy(loss, rows=80), (0,), False), scenario)
    learner, scores = ELLA.engine(CELL, Problem(loss, 4), (0,)), load(name).start().scores
    rival = plain.Plain(CELL, learner.components.T, {})
    if target:
        learner.receive(np.array([target]), stage.batch(learner, np.array([target])))

    def checked(view):
        if len(view.candidates) == len(view.batch):
            rival.fits = {t: plain.fit(rows, loss, CELL["ridge"]) for t, rows in view.tasks.items()}
        values = scores(view)
        np.testing.assert_allclose(values, expected(rival, view), rtol=1e-6, atol=1e-8)
        return values

    for task, _ in learn_in_order(learner, stage.arrivals(learner, np.arange(7)), Picker(name, checked), None, target):
        rival.learn(task, stream(0, learner.steps).standard_normal((3, 5)).T)
    assert learner.steps == 7 * scenario.rounds
    np.testing.assert_allclose(learner.components.T, rival.L, atol=1e-6)


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    "name", ["infomax", "diversity", "diversity_pp", "minimal_loss", "minimal_loss_pool", "lookahead"]
)
def test_scores_match_the_formula_at_every_step(name, loss, scenario):
    follow(loss, scenario, name, lambda rival, view: getattr(rival, name)(view.candidates))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_targeted_scores_match_the_formula(scenario):
    follow("squared", scenario, "targeted_infomax", lambda r, v: r.targeted_infomax(v.candidates, 11), 11)
    follow("squared", scenario, "lookahead", lambda r, v: r.lookahead(v.candidates, [11]), 11)
    follow("squared", scenario, "lookahead[targeted=false]", lambda r, v: r.lookahead(v.candidates), 11)


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("classes", "standardize"), [(3, True), (15, False)])
def test_qr_matches_the_formula(loss, scenario, classes, standardize):
    def expected(rival, view):
        first_round = {t: -(-len(view.tasks[t]) // 2) for t in view.candidates if t not in rival.learned}
        old = {t: first_round.get(t) or -(-sizes[t] // 2) for t in view.candidates}
        rows = list(view.tasks.values())
        return [plain.qr(rows, view.tasks[t], old[t], loss, classes, standardize) for t in view.candidates]

    sizes = [len(task) for task in split_tasks(toy(loss, rows=80), (0,), False).train]
    follow(loss, scenario, f"qr[classes={classes},standardize={standardize}]", expected)


def view_of(tasks, loss="squared"):
    return to.View(engine_with(tasks, loss), np.arange(len(tasks)), None, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("new", "label", "w"),
    [
        ([5, 7], 0, (5 - 2) ** 2 / 3),  # eq. 3.1: the old centroid is (2, 0), of two rows
        ([5, 7], 1, (7**2 + 7**2) / 7**2),  # eq. 3.2: old rows lie at +-1 across the centroid's span
        ([5, 0], 1, 0),  # eq. 3.2, within the span
    ],
)
def test_both_of_qrs_equations_by_hand(new, label, w):
    view = view_of([to.Task("a", [[2, 1], [2, -1], new], [0, 0, label])], "logistic")
    assert load("qr").definition(view, standardize=False) == pytest.approx([-w])


@pytest.mark.parametrize("loss", LOSSES)
def test_dissimilarity_uses_the_mean_over_all_shuffles(loss):
    tasks = [to.Task(t.name, t.X[:5], [0, 1, 1, 0, 1] if loss == "logistic" else t.y[:5]) for t in toy(tasks=3)]
    view = view_of(tasks, loss)

    def ratio(i, j):
        f = plain.with_bias(tasks[j].X) @ plain.fit(tasks[i], loss, CELL["ridge"])[0]
        ys = np.array(list(permutations(tasks[j].y)))
        losses = (f - ys) ** 2 if loss == "squared" else np.log1p(np.exp(f)) - ys * f
        return np.sqrt(losses[0].mean() / losses.mean())

    expected = np.array([[(ratio(i, j) + ratio(j, i)) / 2 * (i != j) for j in range(3)] for i in range(3)])
    np.testing.assert_allclose(dissimilarity(view, view.batch), expected, atol=1e-7)
    np.testing.assert_allclose(load("periphery_to_core").definition(view), expected.sum(axis=1), atol=1e-7)


@pytest.mark.parametrize("seed", range(5))
def test_max_path_is_near_the_longest(seed):
    points = np.random.default_rng(seed).normal(size=(7, 3))
    distance = np.linalg.norm(points[:, None] - points, axis=2)
    path = longest_path(distance)
    lengths = {p: sum(distance[step] for step in pairwise(p)) for p in permutations(range(7))}
    assert lengths[tuple(path)] >= 0.97 * max(lengths.values())


def order(orderer, tasks=None, **options):
    return to.order_tasks(tasks or toy(), orderer, to.ELLA(random_state=0), **options)


def test_simple_orderers_and_their_reverse(tmp_path):
    assert order("largest_first") == toy().names[::-1]
    assert order("largest_first[reverse=true]") == toy().names
    assert order("given[order=t5|t0|t9]")[:3] == ["t5", "t0", "t9"]
    (tmp_path / "order.txt").write_text("t3\nt1\n")
    assert order(f"given[file={tmp_path / 'order.txt'}]")[:2] == ["t3", "t1"]
    assert "t4" not in order("targeted_infomax", target="t4")


def test_lookahead_samples_above_its_limit():
    view = view_of(toy().tasks)
    scores = load("lookahead").definition
    assert np.isfinite(scores(view, sample=5)).sum() == 5
    assert np.array_equal(scores(view, sample=12), scores(view))
    assert sorted(order("lookahead[sample=3,reverse=true]")) == sorted(toy().names)


@pytest.mark.parametrize(("weights", "shares"), [([1, 0, 3], [0.25, 0, 0.75]), ([0, 0, 0], [1 / 3] * 3)])
def test_drawing_in_proportion(weights, shares):
    view, pick = view_of(toy(tasks=3).tasks), Picker("p", lambda view: weights, proportional=True)
    counts = np.bincount([pick(view)[0] for _ in range(4000)], minlength=3)
    np.testing.assert_allclose(counts / 4000, shares, atol=0.03)


def test_ties_are_seeded():
    orders = [to.order_tasks(toy(), lambda v: 0 * v.candidates, to.ELLA(random_state=s)) for s in (0, 0, 1)]
    assert orders[0] == orders[1] != orders[2]


@pytest.mark.parametrize("name", sorted(set(ORDERERS.built_in) - {"oracle"}))
def test_every_built_in_orderer_passes_the_public_check(name, short_screen):
    with_parameters = {"given": "given[order=3|1]", "rehearsal": "rehearsal[budget=40]"}
    to.check_orderer(with_parameters.get(name, name), needs_target=name.startswith("targeted"))


def test_a_class_is_made_anew_for_each_run():
    calls = []

    class Counting:
        count = 0

        def scores(self, view):
            self.count += 1
            calls.append(self.count)
            return view.candidates

    runs(toy(), Counting, repeats=2)
    assert calls == [1, 2, 3, 4, 5, 6] * 2


def nan_later(view):
    return np.full(len(view.candidates), np.nan if len(view.candidates) == 4 else 0)


def needing(needs):
    def scores(view):
        return view.candidates * view.learner.basis.sum()

    scores.needs = needs
    return scores


def meddling(view):
    view.learner._engine.sums.b[:] += 1
    return view.candidates


@pytest.mark.parametrize(
    ("orderer", "message"),
    [
        (nan_later, "'nan_later', at step 3, scored task .* as NaN"),
        (lambda view: [1.0], r"at step 1, gave scores of shape \(1,\)"),
        (lambda view: 1 / 0, "at step 1, failed: ZeroDivisionError.*test_orderers.py, line"),
        (lambda view: np.random.default_rng().random(len(view.candidates)), "other scores from the same seed"),
        (meddling, "changed the learner"),
        (lambda view: view.learner.basis.fill(0), "read-only"),
        (lambda view: view.learner.code([99]), "tasks that have arrived"),
        ("qrr", "Unknown orderer 'qrr'. Valid: .*infomax.*qr"),
        ("qr[klasses=2]", "Valid: reverse, classes, standardize"),
        ("qr[classes=many]", "must be a whole number"),
        ("qr[classes", "Cannot read the name"),
        ("oracle", "looks at test rows"),
        ("targeted_infomax", "needs a target"),
        ("absent.py", "does not exist"),
        (needing("much"), "Unknown need of orderer 'scores', 'much'. Valid: nothing, fits, loss, basis"),
        (needing("loss"), "failed: AttributeError.*no attribute 'basis'"),
    ],
)
def test_faults_are_named(orderer, message):
    with pytest.raises(to.TaskOrderError, match=message):
        to.check_orderer(orderer)


def test_an_installed_package_adds_an_orderer_by_entry_point(tmp_path, monkeypatch):
    (tmp_path / "plug.py").write_text("def shortest(view): return [-len(view.tasks[t]) for t in view.candidates]")
    info = tmp_path / "plug-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: plug\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[taskorder.orderers]\nshortest = plug:shortest\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert order("shortest") == toy().names


def test_rows_that_come_sorted_reach_the_orderer_shuffled():
    X, seen = np.random.default_rng(0).normal(size=(200, 2)), []
    tasks = to.TaskSet([to.Task(name, X, np.arange(200) // 100) for name in "abc"], "logistic")

    def watch(view):
        seen.extend(view.tasks[task].y[:100].mean() for task in view.candidates)
        return 0 * view.candidates

    to.order_tasks(tasks, watch, to.ELLA(loss="logistic", mu=0, random_state=0))
    assert 0.35 < min(seen) <= max(seen) < 0.65


def test_a_target_is_a_name_even_as_a_number():
    tasks = to.TaskSet([to.Task(i + 1, task.X, task.y) for i, task in enumerate(toy())], "squared")
    assert set(tasks.names) - set(to.order_tasks(tasks, "lookahead", to.ELLA(random_state=0), target=3)) == {"3"}


def test_a_named_tuple_takes_its_parameters(tmp_path):
    source = "import typing\nclass By(typing.NamedTuple):\n sign: int = 1\n def scores(self, view):\n  return "
    (tmp_path / "by.py").write_text(source + "[self.sign * len(view.tasks[t]) for t in view.candidates]")
    assert order(f"{tmp_path}/by.py:By[sign=-1]") == toy().names
