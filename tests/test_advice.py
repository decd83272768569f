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
from taskorder.advice import answers, study
from taskorder.advice.request import Request
from taskorder.experiment.simulate import simulate
from taskorder.learners.moments import Moments
from taskorder.orderers.given import listed
from taskorder.orderers.registry import resolve
from taskorder.store.spreadsheet import csv_text
from tests import truth
from tests.support import EFFECTS, ROOT, classified, toy

ELLA, RANDOM_EFFECTS = "ella[k=2,ridge=1,mu=0.01,lam=0.01]", "random_effects[nu=1,tau=0.1]"


@pytest.fixture
def untested(monkeypatch):
    """Where only the order or the model is looked at, the benchmark would only cost time."""

    def refuse(*arguments):
        raise to.TaskOrderError("Left out.")

    monkeypatch.setattr("taskorder.advice.advise._Adviser._answers", refuse)


@pytest.mark.parametrize("kind", ["unrelated", "identical", "informative"])
def test_the_first_three_answers_are_right_where_the_truth_is_known(kind):
    for seed, learner in enumerate(["auto", "ella"]):
        advice = to.advise(truth.table(kind, seed), learner)
        assert all(truth.are_right(kind, advice)), advice
        assert "top of the list" in advice.notes[3]
    if kind == "informative":
        assert advice.order[0].startswith("rich")


def test_a_better_learner_is_named_and_a_bad_orderer_is_called_so():
    advice = to.advise(truth.table("informative", 0), ELLA, "largest_first[reverse=true]")
    assert "random_effects would do better than" in advice.notes[0]
    assert "does worse than a random order" in advice.notes[1]


def test_a_learner_that_shares_nothing_is_told_that_any_order_will_do():
    advice = to.advise(toy("logistic"), "perceptron[relations=none,C=1]", "largest_first")
    assert "Any order will do" in advice.notes[1]
    assert advice.enough is None


def test_the_small_benchmark_runs_what_the_workflow_would():
    request, orderer = Request(toy()), resolve("lookahead")
    found = study.TransferStudy(request, EFFECTS, orderer, [], None)
    for repeats in (1, 3):
        found.extend(1000, repeats)
    where = request.scenario(EFFECTS), [request.cell(EFFECTS)], 0, "final", [3], range(3)
    curves = [run.curve for *_, run in simulate(request.tasks, EFFECTS, orderer, *where)]
    assert found.curves.ordered[3] == pytest.approx(np.mean(curves, axis=0))
    assert not np.allclose(found.on_other_rows().ordered, found.curves.ordered)


def test_an_orderer_sees_no_test_row_of_the_small_benchmark():
    seen = []

    def spy(view):
        seen.append({task.name: len(task) for task in view.tasks.values()})
        return np.zeros(len(view.candidates))

    tasks = to.TaskSet([task[:41] for task in toy(rows=41)], "squared")  # 21 training rows, and 20 test rows
    found = study.TransferStudy(Request(tasks), EFFECTS, resolve(spy), [], "t3")
    found.extend(0, 1)
    found.on_other_rows()
    assert {size for sizes in seen for size in sizes.values()} == {21}
    assert all(len(sizes) == 12 for sizes in seen)


@pytest.mark.parametrize(
    ("resampled", "words"),
    [
        (["abcd"] * 8 + ["cdab"] * 2, "is firm: 'a' and 'b' stay among the first 2 in at least 8 of 10"),
        ([f"a{other}b" for other in "cdefg"], "partly firm: only 'a' stays .* 6 tasks .* equally well"),
        (["ab", "cd", "ef"], "not firm: .* 6 tasks .* equally well"),
    ],
)
def test_firmness(resampled, words):
    assert pd.Series(answers.firmness("ab", resampled)).str.contains(words).all()


def test_a_tiny_task_comes_last_unless_an_orderer_is_named(untested):
    rng = np.random.default_rng(0)
    tasks = to.TaskSet([*toy(), to.Task("tiny", X := rng.normal(size=(2, 4)), X.sum(axis=1))], "squared")
    assert to.advise(tasks, ELLA, "lookahead").order[-1] != "tiny"
    assert to.advise(tasks, ELLA).order[-1] == "tiny"


def test_data_too_small_to_test_still_get_an_order_and_a_model():
    for tasks in (toy(tasks=2), to.TaskSet([task[:1] for task in toy()], "squared")):
        advice = to.advise(tasks, ELLA)
        assert sorted(advice.order) == sorted(tasks.names)
        assert "could not be tested" in advice.notes[0]
        assert np.isfinite(advice.model.predict(tasks[0].X, task="t0")).all()


def test_wide_data_are_reduced_with_a_note_but_not_for_the_users_own_code(untested):
    tasks = toy(features=101, tasks=4)
    advice = to.advise(tasks, RANDOM_EFFECTS)
    assert "101 features are reduced to 32 principal components" in str(advice)
    assert advice.model.predict(tasks[0].X, task="t0").shape == tasks[0].y.shape
    assert str(to.advise(tasks, RANDOM_EFFECTS, reduce=False)).endswith("Left out.")
    assert to.advise(tasks, ELLA).notes == [answers.TOO_WIDE]
    table = pd.concat(pd.DataFrame(task.X).add_prefix("x").assign(y=task.y, t=task.name) for task in tasks)
    assert "reduced" not in str(to.advise(to.read_tasks(table, "t", "y", components=101), RANDOM_EFFECTS))

    def by_the_last_feature(view):
        return [view.tasks[task].X[:, 100].mean() for task in view.candidates]

    by_the_last_feature.needs = "nothing"
    order = to.advise(tasks, RANDOM_EFFECTS, by_the_last_feature).order
    assert order == sorted(tasks.names, key=lambda name: -tasks[name].X[:, 100].mean())


def test_where_the_score_still_improves_all_tasks_are_needed():
    advice = to.advise(truth.table("identical", 0, tasks=4), RANDOM_EFFECTS)
    assert (advice.enough, advice.notes[2].partition(":")[0]) == (4, "No fewer are enough")


def test_identical_tasks_with_many_rows_are_not_said_to_share_little():
    rng = np.random.default_rng(0)
    made = [to.Task(n, X := rng.normal(size=(900, 2)), X.sum(axis=1) + rng.normal(size=900)) for n in range(12)]
    assert "as well on its own rows" in to.advise(to.TaskSet(made, "squared"), RANDOM_EFFECTS).notes[0]


def test_the_model_knows_numbered_tasks_and_refuses_other_labels_than_class_numbers(untested):
    rows = [pd.DataFrame(task.X).add_prefix("x").assign(y=task.y + 1, t=n) for n, task in enumerate(toy("logistic"))]
    table = pd.concat(rows)
    advice, X = to.advise(to.read_tasks(table, "t", "y"), RANDOM_EFFECTS), table.iloc[:, :4]
    expected = advice.model.predict_proba(X, task=table.t.astype(str))
    assert not np.allclose(advice.model.predict_proba(X, task="new"), expected)
    for model in (advice.model, clone(advice.model), pickle.loads(saved := pickle.dumps(advice)).model):
        for names in (table.t, table.t.astype(float)):
            assert model.predict_proba(X, task=names) == pytest.approx(expected, abs=1e-6)
    assert X.to_numpy()[5].tobytes() not in saved
    for method, y in product(("score", "transfer"), (table.y, table.y.map({1: "no", 2: "yes"}))):
        with pytest.raises(to.TaskOrderError, match=r"by their numbers.*0 for '1.*1 for '2"):
            getattr(advice.model, method)(X, y, task="0")
    with pytest.raises(to.TaskOrderError, match="like=tasks"):
        advice.model.predict(X.assign(x0="weekend"), task="0")


def test_under_retention_the_gain_is_given():
    advice = to.advise(to.load_dataset("split_digits"), "linear[pull=0.1]", protocol="retention")
    assert advice.notes[1].startswith("Order matters: rehearsal")
    assert advice.enough is None
    last = to.load_dataset("split_digits")[advice.order[-1]]
    assert advice.model.score(last.X, last.y, task=last.name) > 0.9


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
    without = model.score(new.X[12:], new.y[12:], task="z")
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
    for task in ("t1", "new", "unknown"):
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
    without = model.score(new.X, new.y, task="z")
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
        ({"learner": to.ELLA()}, "as a name or a class"),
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
