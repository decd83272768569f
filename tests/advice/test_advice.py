"""`advise`: its answers, its model, and its agreement with the benchmark."""

import copy
import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import SGDClassifier, SGDRegressor

import taskorder as to
from taskorder.advice.benchmark import SmallBenchmark
from taskorder.advice.listener import Listener
from taskorder.advice.request import Request
from taskorder.advice.setup import Setup
from taskorder.advice.tuning import Tuning
from taskorder.analysis.orders import top_of_orders
from taskorder.data.protocols import AS_LABELS
from taskorder.experiment.simulate import simulate
from taskorder.learners.base.moments import Moments
from taskorder.orderers.registry import resolve
from taskorder.orderers.search.given import listed
from taskorder.store.spreadsheet import csv_text
from tests import truth
from tests.learners.test_user import Means
from tests.support import EFFECTS, ROOT, classified, toy

ELLA, RANDOM_EFFECTS = "ella[k=2,ridge=1,mu=0.01,lam=0.01]", "random_effects[nu=1,tau=0.1]"


@pytest.fixture
def untested(monkeypatch):
    """Where only the order or the model is looked at, the benchmark would only cost time."""

    def refuse(*arguments):
        raise to.TaskOrderError("Left out.")

    monkeypatch.setattr("taskorder.advice.advise._benchmarked", refuse)


@pytest.mark.parametrize("kind", ["unrelated", "informative"])
def test_the_verdicts_are_right_where_the_truth_is_known(kind):
    advice = to.advise(truth.table(kind, 0))
    assert truth.is_right(kind, advice.verdicts), advice
    assert advice.order[0].startswith("rich") if kind == "informative" else advice.enough is None


@pytest.mark.parametrize(
    ("kind", "sizes"),
    [("identical", {}), ("subjects", {}), ("walks", {}), ("staggered", {}), ("wide", {"tasks": 6, "features": 104})],
)
def test_tables_that_invite_a_wrong_answer(kind, sizes):
    tasks = to.read_tasks(truth.generated(kind, 0, **sizes), **truth.options(kind))
    advice = to.advise(tasks, RANDOM_EFFECTS, "largest_first") if sizes else to.advise(tasks)
    assert truth.is_right(kind, advice.verdicts), advice


def test_a_better_learner_is_named_and_a_bad_orderer_is_called_so():
    found = to.advise(truth.table("informative", 0), ELLA, "largest_first[reverse=true]").verdicts
    assert (found.better_learner, found.order, found.reason) == ("random_effects", "yes", "loss")


def test_a_learner_that_shares_nothing_is_told_that_any_order_will_do():
    advice = to.advise(toy("logistic"), "perceptron[relations=none,C=1]", "largest_first")
    assert (advice.verdicts.order, advice.enough) == ("no", None)
    assert advice.verdicts.bound == pytest.approx(0, abs=1e-12)


def test_the_small_benchmark_runs_what_the_workflow_would():
    setup = Setup(Request(), toy())
    tuning = Tuning(setup)
    orderer = resolve("lookahead")
    found = SmallBenchmark(tuning, EFFECTS, orderer)
    for repeats in (1, 3):
        found.extend(repeats)
    where = setup.scenario(EFFECTS), [tuning.params(EFFECTS)], 0, "final", [3], range(3)
    runs = [run for *_, run in simulate(setup.tested, EFFECTS, orderer, *where)]
    assert found.evidence.curves["lookahead"][3] == pytest.approx(np.mean([run.curve for run in runs], axis=0))
    assert found.evidence.other_rows["lookahead"][3] == pytest.approx(np.mean([run.other_rows for run in runs]))


def test_an_orderer_sees_no_test_row_of_the_small_benchmark():
    seen = []

    def spy(view):
        seen.append({task.name: len(task) for task in view.tasks.values()})
        return np.zeros(len(view.candidates))

    tasks = to.TaskSet([task[:41] for task in toy(rows=41)], "squared")  # 21 training rows, and 20 test rows
    found = SmallBenchmark(Tuning(Setup(Request(goal="t3"), tasks)), EFFECTS, resolve(spy))
    found.extend(1)
    assert np.isfinite(found.evidence.other_rows["spy"]).all()
    assert {size for sizes in seen for size in sizes.values()} == {21}
    assert all(len(sizes) == 12 for sizes in seen)


@pytest.mark.parametrize(
    ("resampled", "firm", "reached"),
    [(["abcd"] * 8 + ["cdab"] * 2, "ab", 4), ([f"a{other}b" for other in "cdefg"], "a", 6), (["ab", "cd"], "", 4)],
)
def test_firmness(resampled, firm, reached):
    assert top_of_orders("ab", resampled) == (2, list(firm), reached)


def test_a_tiny_task_comes_last_unless_an_orderer_is_named(untested):
    rng = np.random.default_rng(0)
    tasks = to.TaskSet([*toy(), to.Task("tiny", X := rng.normal(size=(2, 4)), X.sum(axis=1))], "squared")
    assert to.advise(tasks, ELLA, "lookahead").order[-1] != "tiny"
    assert to.advise(tasks, ELLA).order[-1] == "tiny"


def test_data_too_small_to_test_still_get_an_order_and_a_model():
    for tasks in (toy(tasks=2), to.TaskSet([task[:1] for task in toy()], "squared")):
        advice = to.advise(tasks, ELLA)
        assert sorted(advice.order) == sorted(tasks.names)
        assert (advice.verdicts.order, advice.verdicts.reason) == ("unclear", "untested")
        assert np.isfinite(advice.model.predict(tasks[0].X, task="t0")).all()


def test_wide_data_are_reduced_with_a_note_but_not_for_the_users_own_code(untested):
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(4, 101))
    made = [to.Task(t.name, t.X @ mixing + 0.1 * rng.normal(size=(len(t), 101)), t.y) for t in toy(tasks=4)]
    tasks = to.TaskSet(made, "squared")
    advice = to.advise(tasks, RANDOM_EFFECTS)
    assert advice.model.predict(tasks[0].X, task="t0").shape == tasks[0].y.shape
    others = to.advise(tasks, RANDOM_EFFECTS, reduce=False), to.advise(tasks, ELLA)
    assert [each.model._engine.problem.features for each in (advice, *others)] == [32, 101, 101]
    table = pd.concat(pd.DataFrame(task.X).add_prefix("x").assign(y=task.y, t=task.name) for task in tasks)
    assert "reduced" not in str(to.advise(to.read_tasks(table, "t", "y", components=101), RANDOM_EFFECTS))

    def by_the_last_feature(view):
        return [view.tasks[task].X[:, 100].mean() for task in view.candidates]

    by_the_last_feature.needs = "nothing"
    order = to.advise(tasks, RANDOM_EFFECTS, by_the_last_feature).order
    assert order == sorted(tasks.names, key=lambda name: -tasks[name].X[:, 100].mean())


def test_where_the_score_still_improves_all_tasks_are_needed():
    advice = to.advise(truth.table("identical", 0, tasks=4), RANDOM_EFFECTS)
    assert advice.enough == 4


def test_identical_tasks_with_many_rows_gain_nothing_by_sharing():
    rng = np.random.default_rng(0)
    made = [to.Task(n, X := rng.normal(size=(900, 2)), X.sum(axis=1) + rng.normal(size=900)) for n in range(12)]
    assert to.advise(to.TaskSet(made, "squared"), RANDOM_EFFECTS).verdicts.sharing == "no"


def test_the_model_knows_numbered_tasks_and_refuses_other_labels_than_class_numbers(untested):
    rows = [pd.DataFrame(task.X).add_prefix("x").assign(y=task.y + 1, t=n) for n, task in enumerate(toy("logistic"))]
    table = pd.concat(rows)
    advice, X = to.advise(to.read_tasks(table, "t", "y"), RANDOM_EFFECTS), table.iloc[:, :4]
    expected = advice.model.predict_proba(X, task=table.t.astype(str))
    assert not np.allclose(advice.model.predict_proba(X, task=None), expected)
    for model in (advice.model, clone(advice.model), pickle.loads(saved := pickle.dumps(advice)).model):
        for names in (table.t, table.t.astype(float)):
            assert model.predict_proba(X, task=names) == pytest.approx(expected, abs=1e-6)
    assert X.to_numpy()[5].tobytes() not in saved
    for method, y in product(("score", "transfer"), (table.y, table.y.map({1: "no", 2: "yes"}))):
        with pytest.raises(to.TaskOrderError, match=r"by their numbers.*0 for '1.*1 for '2"):
            getattr(advice.model, method)(X, y, task="0")
    with pytest.raises(to.TaskOrderError, match="like=tasks"):
        advice.model.predict(X.assign(x0="weekend"), task="0")


def test_under_retention_the_network_gains_and_the_worst_order_loses():
    tasks = to.load_dataset("split_digits")
    best, worst = (to.advise(tasks, orderer=each, protocol="retention") for each in (None, "rehearsal[reverse=true]"))
    assert (best.verdicts.learner, best.verdicts.order, best.enough) == ("network", "yes", None)
    assert (worst.verdicts.order, worst.verdicts.reason) == ("yes", "loss")
    assert worst.verdicts.gain_high < -0.02 < 0.02 < best.verdicts.gain_low
    assert f"loses {-100 * worst.verdicts.gain:.1f} points" in str(worst)
    last = tasks[best.order[-1]]
    assert best.model.score(last.X, last.y, task=last.name) > 0.9


def test_under_retention_ella_gets_a_basis_that_holds_all_tasks():
    found = to.advise(
        to.load_dataset("split_digits"), "ella[lam=0.007,mu=0.007,ridge=1]", protocol="retention"
    ).verdicts
    assert (found.score > 0.95, found.order, found.bound < 0.005) == (True, "no", True)


def test_under_retention_lucky_rows_are_no_gain():
    found = to.advise(truth.table("identical", 0, tasks=5), "linear[pull=0]", protocol="retention").verdicts
    assert (found.gain_low > 0, found.order != "yes", found.reason) == (True, True, "alike")


def test_auto_fits_the_data_the_protocol_and_the_orderer(untested):
    assert to.advise(classified()).verdicts.learner in ("linear", "network")
    assert to.advise(toy(tasks=4), orderer="diversity").verdicts.learner == "ella"


@pytest.mark.parametrize("first", [0, 1])
def test_under_retention_small_whole_numbers_are_labels(untested, first):
    rows = [pd.DataFrame(task.X).assign(y=task.y + first, t=task.name) for task in classified(classes=10, rows=200)]
    tasks, amounts = (to.read_tasks(pd.concat(rows), "t", "y", loss=loss) for loss in (None, "squared"))
    advice = to.advise(tasks, "linear[pull=0]", "random", protocol="retention")
    last = tasks[advice.order[-1]]
    assert (advice.verdicts.metric, set(advice.model.predict(last.X)) <= set(last.y)) == ("accuracy", True)
    assert advice.model.score(last.X, last.y) > 0.4
    assert AS_LABELS in advice.notes
    assert to.advise(tasks, RANDOM_EFFECTS, "random", protocol="retention").verdicts.metric == "minus RMSE"
    for same, protocol in ((amounts, "retention"), (tasks, "transfer")):
        assert to.advise(same, "linear[pull=0]", "random", protocol=protocol).verdicts.metric == "minus RMSE"


def test_the_limit_on_tasks_holds_under_retention():
    many = to.TaskSet([to.Task(number, [[0], [1]], [0, 1]) for number in range(1001)], "squared")
    with pytest.raises(to.TaskOrderError, match="1,001, and the limit is 1,000"):
        to.advise(many, protocol="retention")
    with pytest.raises(to.TaskOrderError, match="1,001, and the limit is 1,000"):
        to.order_tasks(many, "random", to.make_learner("linear"), protocol="retention")


@pytest.mark.parametrize(
    ("protocol", "orderer"), [("retention", "rehearsal"), ("retention", "lookahead"), ("transfer", "lookahead")]
)
def test_the_count_of_trainings_is_that_of_the_calls(protocol, orderer):
    calls = []

    class Counting(Means):
        def partial_fit(self, X, y, task):
            calls.append(task)
            super().partial_fit(X, y, task)

    advice = to.advise(toy(tasks=4), Counting, orderer, protocol=protocol)
    assert advice.trainings == len(calls) > 40
    assert f" {len(calls):,} trainings" in str(advice)


def test_the_order_is_told_before_it_is_tested(monkeypatch):
    events = []
    monkeypatch.setattr(Listener, "ordered", lambda self, order, scores: events.append(order))
    monkeypatch.setattr(SmallBenchmark, "_run_repeat", lambda *arguments: events.append("run") or 1 / 0)
    with pytest.raises(ZeroDivisionError):
        to.advise(toy(tasks=3), RANDOM_EFFECTS)
    assert (sorted(events[0]), events[1:]) == (["t0", "t1", "t2"], ["run"])


def test_the_model_matches_names_and_refuses_what_it_cannot_place(untested):
    shops = pd.read_csv(ROOT / "examples/shops.csv").drop(columns="day")
    model, X = (
        to.advise(to.read_tasks(shops, "shop", "sales"), RANDOM_EFFECTS).model,
        shops.drop(columns=["shop", "sales"]),
    )
    expected = model.predict(X, task="shop 01")
    for spelling in ("Shop 01", " shop\u00a001 ", "SHOP 01"):
        assert np.array_equal(model.predict(X, task=spelling), expected)
    assert not np.allclose(model.predict(X, task=None), expected)
    with pytest.raises(to.TaskOrderError, match="nearest is 'shop 01'"):
        model.predict(X, task="shop_01")
    with pytest.raises(to.TaskOrderError, match="which task"):
        model.predict(X)
    with pytest.raises(to.TaskOrderError, match="has not learned"):
        model.predict(X.iloc[:, ::-1].add_suffix(" 2025"), task="shop 01")
    assert np.array_equal(model.predict(X.set_axis(shops.shop.rename("task"))), model.predict(X, task=shops.shop))


@pytest.mark.parametrize("learner", [ELLA, RANDOM_EFFECTS, "linear[pull=1]"])
def test_a_pickle_is_the_same_whatever_a_tiny_task_held(untested, learner):
    def model(seed):
        first, second, third = toy(seed=seed).tasks[:3]
        tasks = to.TaskSet([*toy(), to.Task("tiny", first.X[:2], first.y[:2])], "squared")
        made = to.advise(tasks, learner, f"given[order=tiny|{'|'.join(toy().names)}]").model
        return made.partial_fit(second.X[:1], second.y[:1], "one").transfer(third.X[:2], third.y[:2], "two")

    one, other, X = model(1), model(2), toy()[0].X
    assert pickle.dumps(one) == pickle.dumps(other)
    loaded = pickle.loads(pickle.dumps(one))
    for name in ("tiny", "one", "two"):
        assert not np.allclose(one.predict(X, task=name), other.predict(X, task=name))
        with pytest.warns(match=name):
            assert np.allclose(loaded.predict(X, task=name), one.predict(X, task=None))
    assert np.allclose(loaded.predict(X, task="t3"), one.predict(X, task="t3"))


def test_a_model_of_tiny_tasks_alone_is_not_pickled(untested):
    with pytest.raises(to.TaskOrderError, match="give their rows away"):
        pickle.dumps(to.advise(to.TaskSet([task[:2] for task in toy()], "squared"), RANDOM_EFFECTS).model)


@pytest.mark.parametrize("learner", [ELLA, RANDOM_EFFECTS])
def test_the_model_is_the_learner_trained_by_hand_on_standardised_data(untested, learner):
    *old, new = (to.Task(task.name, 50 * task.X + 7, 1000 * task.y - 300) for task in toy())
    advice, X, y = (
        to.advise(to.TaskSet(old, "squared"), learner),
        *(np.concatenate([getattr(t, a) for t in old]) for a in "Xy"),
    )

    def scaled(task):
        return (task.X - X.mean(axis=0)) / X.std(axis=0), (task.y - y.mean()) / y.std()

    plain = to.make_learner(learner, random_state=0)
    for name in advice.order:
        plain.partial_fit(*scaled(old[int(name[1:])]), task=name)
    expected = plain.transfer(*scaled(new[:3]), task="z").predict(scaled(new)[0], task="z") * y.std() + y.mean()
    assert advice.model.transfer(new.X[:3], new.y[:3], task="z").predict(new.X, task="z") == pytest.approx(expected)

    unknown = advice.model.transfer(new.X[:0], new.y[:0], task="none").predict(new.X, task="none")
    mean = np.mean([plain.predict(scaled(new)[0], task=task.name) for task in old], axis=0) * y.std() + y.mean()
    assert np.abs(unknown - mean).mean() < 0.1 * y.std()


def test_the_designs_example_with_a_later_table(untested):
    shops = pd.read_csv(ROOT / "examples/shops.csv")
    tasks = to.read_tasks(shops[shops.shop != "shop 01"], task="shop", target="sales")
    (new,) = to.read_tasks(shops[shops.shop == "shop 01"].iloc[:, ::-1], like=tasks)
    model = to.advise(tasks, learner="random_effects").model
    without = model.score(new.X[12:], new.y[12:], task=None)
    assert model.transfer(new.X[:12], new.y[:12], task="z").score(new.X[12:], new.y[12:], task="z") > max(without, 0.5)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
@pytest.mark.parametrize("learner", [ELLA, RANDOM_EFFECTS, "network[steps=5]", "linear[pull=1]"])
def test_a_pickle_holds_no_rows_and_goes_on_alike(untested, learner, loss):
    *old, new = toy(loss, tasks=5, rows=2000)
    model = to.advise(to.TaskSet(old, loss), learner, "random").model
    saved = pickle.dumps(model)
    assert len(saved) < old[0].X.nbytes / 3
    loaded, ask = pickle.loads(pickle.dumps(pickle.loads(saved))), "predict" if loss == "squared" else "predict_proba"
    for each in (model, loaded):
        each.transfer(new.X[:9], new.y[:9], task="new")
    assert model._scaled(new).X[3].tobytes() not in pickle.dumps(model)
    for task in ("t1", "new", None):
        assert getattr(loaded, ask)(new.X, task=task) == pytest.approx(getattr(model, ask)(new.X, task=task), abs=1e-6)
    ours, theirs = (getattr(each.partial_fit(new.X, new.y, "more"), ask)(new.X, "more") for each in (loaded, model))
    assert ours == pytest.approx(theirs, abs=1e-6)


@pytest.mark.parametrize("learner", [ELLA, RANDOM_EFFECTS])
def test_a_pickled_regression_takes_more_rows_exactly_and_a_classification_says_why_not(untested, learner):
    more = toy(seed=1)[0]
    model = to.advise(toy(), learner).model
    first, second = (m.partial_fit(more.X, more.y, task="t2") for m in (pickle.loads(pickle.dumps(model)), model))
    assert first.predict(more.X, task="t2") == pytest.approx(second.predict(more.X, task="t2"))
    model = to.advise(toy("logistic"), learner).model
    with pytest.raises(to.TaskOrderError, match="saved without the rows of task 't2'"):
        pickle.loads(pickle.dumps(model)).partial_fit(more.X, more.y > 0, task="t2")
    before = model.predict_proba(more.X, task="t2")
    assert not np.allclose(
        copy.deepcopy(model).partial_fit(more.X, more.y > 0, "t2").predict_proba(more.X, "t2"), before
    )
    assert np.array_equal(model.predict_proba(more.X, task="t2"), before)


@pytest.mark.parametrize("rows", [1, 2, 5, 6, 7, 40])
def test_made_up_rows_have_the_moments_of_the_true_ones(rows):
    true = toy()[0][:rows]
    made = pickle.loads(pickle.dumps(Moments.of(true)))
    ours, theirs = (np.column_stack([task.X, task.y, np.ones(rows)]) for task in (made, true))
    assert ours.T @ ours == pytest.approx(theirs.T @ theirs)
    assert rows < 3 or not np.allclose(ours, theirs)


def test_a_users_class_is_tuned_and_trained(untested):
    *old, new = toy()
    model = to.advise(to.TaskSet(old, "squared"), SGDRegressor, "largest_first").model
    without = model.score(new.X, new.y, task=None)
    assert model.transfer(new.X, new.y, task="z").score(new.X, new.y, task="z") > without > 0


@pytest.mark.parametrize("heads", ["shared", "task", "class"])
@pytest.mark.parametrize("learner", ["network", SGDClassifier])
def test_the_model_gives_each_task_its_own_classes(untested, learner, heads):
    tasks = classified(own=True)
    advice = to.advise(tasks, learner, "random", protocol="retention", heads=heads)
    last = tasks[advice.order[-1]]
    assert advice.model.score(last.X, last.y, task=last.name) > 0.7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tasks": [1]}, "Give a TaskSet"),
        ({"learner": to.ELLA()}, "a name or a class"),
        ({"learner": "go_mtl"}, "has no order"),
        ({"target": "t99"}, "Unknown task"),
        ({"protocol": "keep"}, "Unknown protocol"),
        ({"orderer": "oracle"}, "looks at test rows"),
        ({"scale": "no"}, "True, False or None"),
        ({"seed": None}, "whole number"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(to.TaskOrderError, match=message):
        to.advise(**{"tasks": toy()} | arguments)


@pytest.mark.parametrize(("separator", "encoding", "end"), [(",", "utf-8", "\n"), (";", "utf-8-sig", "\r\n")])
def test_given_takes_the_printed_order_back(tmp_path, separator, encoding, end):
    names = ["007", "=1+1", 'a "b"', "two\nlines", "-5", "日本", "rank", *(["x,y"] * (separator == ","))]
    text = csv_text(pd.DataFrame({"rank": range(1, len(names) + 1), "task": names, "score": 0.5}))
    (file := tmp_path / "order.csv").write_text(text.replace(",", separator) + "\n", encoding, newline=end)
    assert listed(file=str(file)) == names
    file.write_text("rank,task,score\n2,a,0\n1,b,0\n")
    with pytest.raises(to.TaskOrderError, match="ranks must rise"):
        listed(file=str(file))
    file.write_text(text, "utf-16")
    with pytest.raises(to.TaskOrderError, match="not UTF-8"):
        listed(file=str(file))


@pytest.mark.parametrize("orderer", ["rehearsal", "max_path", "given[order=t2|t0]"])
@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_a_whole_order_is_scored_by_what_the_model_retains_of_each_task(orderer, loss):
    tasks = toy(loss, tasks=3)
    advice = to.advise(tasks, "linear[pull=1]", orderer, protocol="retention")
    misses = [advice.model.predict(tasks[name].X, task=name) - tasks[name].y for name in advice.order]
    expected = [-np.sqrt(np.mean(miss**2)) if loss == "squared" else np.mean(miss == 0) for miss in misses]
    assert advice.scores == pytest.approx(expected)


def test_a_function_that_is_named_random_does_not_take_the_place_of_the_random_orders():
    def random(view):
        return [len(view.tasks[task]) for task in view.candidates]

    random.needs = "nothing"
    ours, theirs = (to.advise(toy(), RANDOM_EFFECTS, orderer).verdicts for orderer in ("random", random))
    assert (theirs.spread, theirs.score) == (ours.spread, ours.score)
