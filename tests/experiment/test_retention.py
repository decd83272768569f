"""The retention protocol: its matrix and measures, the landscape, and the orderers that serve it."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

import taskorder as to
from taskorder.analysis.landscape import by_split, chosen_by_other_seeds, mean_variances, reversed_share
from taskorder.analysis.matrices import MEASURES
from taskorder.core.seeds import stream
from taskorder.data.splits import split_tasks
from taskorder.experiment import retention
from taskorder.experiment.prepared_split import PreparedSplit
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.simulate import simulate
from taskorder.learners.registry import from_class, load
from taskorder.orderers.registry import load as load_orderer
from tests.support import classified, runs, toy

pytestmark = pytest.mark.filterwarnings("ignore:divide by zero")  # GaussianNB, on a class that it has not met

SMALL = "network[hidden=8,steps=10"
RETENTION = Scenario(protocol="retention")


def one_run(tasks, orderer, learner, **scenario):
    learner = load(learner) if isinstance(learner, str) else from_class("own", learner, {})
    return runs(tasks, orderer, repeats=1, learner=learner, protocol="retention", **scenario)[0]


def mean_retained(tasks, learner, purpose="final", splits=3, **scenario):
    learner, scenario = load(learner), replace(RETENTION, **scenario)
    block = simulate(
        tasks, learner, load_orderer("random"), scenario, [learner.default], 0, purpose, range(splits), [0]
    )
    return np.mean([run.curve[-1] for *_, run in block])


class Nearest:
    """It has no predict_proba, knows nothing of a task before it is learned, and counts its trainings."""

    trainings = 0

    def __init__(self):
        self.centres, self.seen = {}, set()

    def partial_fit(self, X, y, task):
        Nearest.trainings += 1
        self.seen.add(task)
        self.centres |= {label: (self.centres.get(label, 0) + X[y == label].mean(axis=0)) / 2 for label in set(y)}

    def predict(self, X, task):
        assert task in self.seen
        distances = [((X - centre) ** 2).sum(axis=1) for centre in self.centres.values()]
        return np.array(list(self.centres))[np.argmin(distances, axis=0)]


def test_the_measures_are_those_of_their_papers():
    T, matrix = 4, np.random.default_rng(0).random((5, 4))
    before, R = matrix[0], matrix[1:]
    expected = {
        "retained": np.mean([R[T - 1, j] for j in range(T)]),
        "forgetting": np.mean([max(R[i, j] for i in range(j, T - 1)) - R[T - 1, j] for j in range(T - 1)]),
        "backward_transfer": np.mean([R[T - 1, j] - R[j, j] for j in range(T - 1)]),
        "forward_transfer": np.mean([R[j - 1, j] - before[j] for j in range(1, T)]),
    }
    for name, measure in MEASURES.items():
        assert measure(np.array([matrix, matrix])) == pytest.approx([expected[name]] * 2)
    curve = retention._recorded(PreparedSplit.of(toy(), (0,), RETENTION), np.arange(T), matrix).curve
    assert curve == pytest.approx([R[i, : i + 1].mean() for i in range(T)])


@pytest.mark.parametrize("heads", ["shared", "task", "class"])
def test_the_matrix_is_that_of_a_plain_loop_over_a_scikit_learn_estimator(heads):
    tasks = classified(own=True)
    run, split = one_run(tasks, "random", GaussianNB, heads=heads), split_tasks(tasks, (0, "final", 0), False, "class")
    model, expected, modulus = GaussianNB(), [], 3 if heads == "shared" else 12

    def accuracy(rows):
        allowed = np.unique(rows.y).astype(int) if heads == "task" else np.arange(modulus)
        return np.mean(allowed[model.predict_proba(rows.X)[:, allowed].argmax(axis=1)] == rows.y % modulus)

    for task in run.order:
        model.partial_fit(split.train[task].X, split.train[task].y % modulus, classes=np.arange(modulus))
        expected.append([accuracy(split.test[each]) for each in run.order])
    learned = np.tri(4, dtype=bool)
    np.testing.assert_allclose(run.matrix[1:][learned], np.array(expected)[learned])
    untrained = [np.mean(split.test[each].y % (12 if heads == "class" else 3) == 0) for each in run.order]
    np.testing.assert_allclose(run.matrix[0], untrained)  # it gives the first label
    before = [expected[step - 1][step] for step in (1, 2, 3)]
    assert MEASURES["forward_transfer"](run.matrix) == pytest.approx(np.mean(before) - np.mean(untrained[1:]))


@pytest.mark.parametrize("name", ["ella[k=2]", "random_effects", "linear"])
@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_a_built_in_learner_is_scored_by_its_own_predict(name, loss):
    tasks, learner = toy(loss, tasks=4), load(name)
    (run,) = runs(tasks, "random", learner.default, repeats=1, learner=learner, protocol="retention")
    split, model = split_tasks(tasks, (0, "final", 0), scale=False), to.make_learner(name, loss=loss, random_state=0)
    for task in (split.train[t] for t in run.order):
        model.partial_fit(task.X, task.y, task=task.name)
    errors = [model.predict(split.test[t].X, task=f"t{t}") - split.test[t].y for t in run.order]
    expected = [np.mean(each == 0) if loss == "logistic" else -np.sqrt(np.mean(each**2)) for each in errors]
    np.testing.assert_allclose(run.matrix[-1], expected)
    assert np.isnan(run.matrix[1, 1:]).all() == name.startswith("ella")


@pytest.mark.parametrize("heads", ["shared", "task", "class"])
@pytest.mark.parametrize(
    "name",
    [
        *(f"{SMALL},method={each}]" for each in ("finetune", "l2", "ewc", "replay")),
        f"{SMALL},optimizer=adam]",
        "linear",
        "own",
    ],
)
def test_sharing_prefixes_changes_no_number(name, heads):
    """A regression's scores show every bit of the weights."""
    tasks = toy(tasks=4) if heads != "class" and name != "own" else classified(own=True)
    learner = from_class("own", GaussianNB, {}) if name == "own" else load(name)
    stage, orders = PreparedSplit.of(tasks, (0,), replace(RETENTION, heads=heads)), list(permutations(range(4)))
    for shared in list(retention.landscape(stage, learner, learner.default, (1,), orders))[::5]:
        given = load_orderer(f"given[order={'|'.join(shared.names)}]")
        alone = retention.run(stage, learner, given, learner.default, (1,), stream(0))
        np.testing.assert_array_equal(shared.matrix, alone.matrix)


def test_the_120_orders_of_five_tasks_take_325_trainings_and_more_tasks_are_sampled():
    learner, before = from_class("own", Nearest, {}), Nearest.trainings
    orders = retention.landscape_orders(5, 325, stream(0))
    found = list(retention.landscape(PreparedSplit.of(classified(5), (0,), RETENTION), learner, {}, (0,), orders))
    assert (len({tuple(run.names) for run in found}), Nearest.trainings - before) == (120, 325)
    assert len(set(retention.landscape_orders(6, 325, stream(0)))) == 54


@pytest.mark.parametrize(
    "name",
    [
        "max_residual",
        "max_residual[by=error]",
        "max_path",
        "rehearsal",
        "rehearsal[budget=20,rows=0.5,stand_in=linear]",
    ],
)
def test_test_rows_change_no_order(name):
    learner, (split, other) = load(f"{SMALL}]"), (split_tasks(classified(seed=s), (0,), False) for s in (0, 1))
    stages = PreparedSplit(split, RETENTION), PreparedSplit(replace(split, test=other.test), RETENTION)
    first, second = (retention.run(s, learner, load_orderer(name), learner.default, (1,), stream(0)) for s in stages)
    assert list(first.order) == list(second.order)
    assert not np.allclose(first.matrix, second.matrix)


def retained_on_training_rows(tasks, order, model):
    for name in order:
        model.partial_fit(tasks[name].X, tasks[name].y, task=name)
    return -np.mean([np.sqrt(np.mean((model.predict(task.X) - task.y) ** 2)) for task in tasks])


@pytest.mark.parametrize(("name", "extreme"), [("rehearsal", max), ("rehearsal[reverse=true]", min)])
def test_rehearsal_finds_the_best_and_the_worst_of_all_orders(name, extreme):
    tasks, model = toy(tasks=4), to.make_learner("linear[pull=1]")
    expected = extreme(
        permutations(tasks.names), key=lambda order: retained_on_training_rows(tasks, order, clone(model))
    )
    assert to.order_tasks(tasks, name, model, protocol="retention") == list(expected)
    stand_in = name.replace("rehearsal", "rehearsal[stand_in=linear[pull=1]]").replace("][", ",")
    assert to.order_tasks(tasks, stand_in, to.ELLA(), protocol="retention") == list(expected)


def test_with_more_tasks_rehearsal_beats_max_path_and_gains_from_its_budget():
    tasks, model = toy(tasks=9), to.make_learner("linear[pull=1]", random_state=0)
    orders = [
        to.order_tasks(tasks, name, model) for name in ("max_path", *(f"rehearsal[budget={n}]" for n in (1, 40, 400)))
    ]
    start, unrehearsed, some, more = (retained_on_training_rows(tasks, order, clone(model)) for order in orders)
    assert start < unrehearsed <= some <= more


@pytest.mark.parametrize("budget", [5, 60, 300])
def test_with_20_tasks_rehearsal_keeps_to_its_budget_and_reports_what_it_spent(budget):
    before, run = Nearest.trainings, one_run(classified(20, rows=12), f"rehearsal[budget={budget}]", Nearest)
    assert run.trainings == Nearest.trainings - before - 2 * 20 <= budget
    assert run.trainings > budget / 2 or budget < 20


def test_rehearsal_has_a_seed_of_its_own_and_takes_a_share_of_the_rows():
    given = set()

    class Watching(Nearest):
        def __init__(self, random_state):
            super().__init__()
            self.seed = random_state

        def partial_fit(self, X, y, task):
            given.add((self.seed, *np.bincount(y)))
            super().partial_fit(X, y, task)

    one_run(classified(), "rehearsal[rows=0.3]", Watching)
    assert sorted(counts for _, *counts in given) == [[3, 3, 3], [10, 10, 10]]
    assert len({seed for seed, *_ in given}) == 2


def test_max_residual_takes_the_task_that_is_fitted_worst():
    tasks, model = toy(tasks=6), to.make_learner("linear[pull=0.5]")
    order, waiting, fitted = to.order_tasks(tasks, "max_residual", model), list(tasks), lambda X: 0
    for name in order:
        task = max(waiting, key=lambda task: np.mean((fitted(task.X) - task.y) ** 2))
        assert task.name == name
        waiting.remove(task)
        fitted = model.partial_fit(task.X, task.y, task=name).predict


def test_the_three_kinds_of_head_show_the_published_pattern():
    tasks, heads = to.load_dataset("split_digits"), ("task", "shared", "class")
    tuned, ewc, replay = (
        [mean_retained(tasks, f"network[method={method}]", heads=each) for each in heads]
        for method in ("finetune", "ewc,strength=10", "replay")
    )
    joint = [mean_retained(tasks, "network", "joint", heads=each) for each in heads]
    for task, shared, one_for_all in (tuned, ewc):
        assert task > 0.94 > 0.9 > shared > 0.55 > 0.25 > one_for_all > 0.15
    assert replay[1] > tuned[1] + 0.05 and replay[2] > 0.75
    assert min(joint) > 0.88


def test_the_variance_is_split_into_order_and_seed():
    rng = np.random.default_rng(0)
    retained = 2 * rng.normal(size=(300, 1, 40)) + rng.normal(size=(300, 3, 1)) + 3 * rng.normal(size=(300, 3, 40))
    found = mean_variances(by_split(retained + 50 * rng.normal(size=(300, 1, 1))))
    assert found == pytest.approx({"order": 4, "seed": 10}, rel=0.05)


def test_the_best_order_is_chosen_without_its_own_seed():
    assert chosen_by_other_seeds(np.array([[[9, 0, 0], [0, 2, 1], [0, 0, 2.0]]])).tolist() == [[2, 0, 0]]


def test_an_order_reverses_two_learners_only_if_it_does_so_under_every_seed():
    ahead = np.array([[[5, 5, -1, -1], [5, 5, 1, -1.0]]])
    assert reversed_share({"one": ahead, "other": 0 * ahead}) == 0.25


@pytest.mark.parametrize(
    ("orderer", "learner", "options", "message"),
    [
        ("random", "network[rate=1000]", {}, r"diverged on task 't\d' at the rate 1000. Lower it"),
        ("random", "network[method=magic]", {}, "Unknown method 'magic'. Valid: finetune, l2, ewc, replay"),
        ("random", "network[strength=3]", {}, "strength has no effect here. Give method=l2 or ewc too"),
        ("rehearsal[rows=50]", "linear", {}, "rows must be a share"),
        ("rehearsal[stand_in=lin]", "linear", {}, "Unknown learner 'lin'"),
        ("best_order", "linear", {}, "only in the benchmark. Use 'rehearsal'"),
        ("random", "linear", {"target": "t0"}, "every task counts"),
        ("random", "linear", {"heads": "many"}, "Unknown kind of heads 'many'. Valid: shared, task, class"),
    ],
)
def test_bad_input_gets_a_short_message(orderer, learner, options, message):
    with pytest.raises(to.TaskOrderError, match=message):
        to.order_tasks(toy(tasks=3), orderer, to.make_learner(learner), protocol="retention", **options)


def test_a_prediction_that_is_no_label_is_named():
    class Amounts(Nearest):
        def predict(self, X, task):
            return np.full(len(X), 0.4)

    with pytest.raises(
        to.TaskOrderError, match=r"at step 1, on task 't\d': predict gave 0.4. Return labels from 0 to 2"
    ):
        one_run(classified(), "random", Amounts)


@pytest.mark.parametrize("rate", [10, 100])
def test_a_network_whose_units_have_all_died_has_diverged(rate):
    with pytest.raises(to.TaskOrderError, match=r"diverged .* as in network\[rate=0.1\]"):
        mean_retained(to.load_dataset("split_digits"), f"network[rate={rate}]")


def test_a_learner_that_is_not_told_the_task_cannot_keep_heads_apart():
    with pytest.raises(to.TaskOrderError, match="takes no task, so it cannot keep a head for each"):
        to.order_tasks(classified(), "random", GaussianNB(), protocol="retention", heads="task")
