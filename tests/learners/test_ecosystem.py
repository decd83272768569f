"""Our models among scikit-learn's tools, and its estimators and PyTorch's as our learners."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import taskorder as to
from taskorder.core.seeds import stream
from taskorder.experiment import retention
from taskorder.experiment.prepared_split import PreparedSplit
from taskorder.experiment.scenario import Scenario
from taskorder.learners.registry import from_class, load
from taskorder.orderers.registry import resolve
from tests.learners.test_model import long_table
from tests.support import engine_with, runs, toy

FOLDS = KFold(3, shuffle=True, random_state=0)


def adapted(definition):
    return from_class(definition.__name__, definition, {})


@pytest.mark.parametrize("name", ["ella[k=4]", "random_effects"])
def test_scorers_get_the_right_answer_or_a_refusal(name):
    (X, y, tasks), model = long_table(), to.make_learner(name, random_state=0)
    expected = np.empty(len(y))
    for train, test in FOLDS.split(X):
        expected[test] = clone(model).fit(X.iloc[train], y[train], tasks[train]).predict(X.iloc[test], tasks[test])
    scores = [r2_score(y[test], expected[test]) for _, test in FOLDS.split(X)]
    indexed = X.assign(task=tasks).set_index("task")
    assert cross_val_predict(model, indexed, y, cv=FOLDS) == pytest.approx(expected)
    assert cross_val_score(model, indexed, y, cv=FOLDS, scoring="r2") == pytest.approx(scores)
    with config_context(enable_metadata_routing=True):
        assert cross_val_score(model, X, y, cv=FOLDS, params={"task": tasks}) == pytest.approx(scores)
        assert make_pipeline(StandardScaler(), model).fit(X, y, task=tasks).score(X, y, task=tasks) > 0.7
    with pytest.raises(to.TaskOrderError, match="which task"):
        cross_val_predict(model, X, y, cv=FOLDS, params={"task": tasks})


@pytest.mark.parametrize("name", ["random_effects", "linear"])
def test_partial_fit_takes_the_classes(name):
    model = to.make_learner(name, loss="logistic").partial_fit(np.eye(2), ["a", "a"], classes=["a", "b"])
    assert list(model.classes_) == ["a", "b"]


def test_an_estimator_learns_a_task_about_as_well_as_its_fit():
    (task,) = toy("logistic", tasks=1, rows=200)
    engine = engine_with([task], "logistic", {}, load("sklearn.neural_network:MLPClassifier"))
    engine.learn(0)
    once = MLPClassifier(random_state=0).partial_fit(task.X, task.y, classes=[0, 1])
    with pytest.warns(match="converged"):
        fitted = MLPClassifier(random_state=0).fit(task.X, task.y)
    assert engine.model.loss_ == pytest.approx(fitted.loss_, rel=0.2)
    assert engine.model.loss_ < once.loss_ / 2

    counting = engine_with([task], "logistic", {}, adapted(GaussianNB))
    counting.learn(0)
    assert counting.model.class_count_.sum() == 200


def test_a_parameter_whose_default_is_a_word_takes_a_number():
    model = to.make_learner("sklearn.neural_network:MLPRegressor[batch_size=16,solver=sgd,alpha=1]")
    assert (model.batch_size, model.solver, model.alpha) == (16, "sgd", 1.0)


class Scaled(Pipeline):
    def __init__(self):
        super().__init__([("scale", StandardScaler()), ("learn", GaussianNB())])


class Forwarding(BaseEstimator):
    loss = "logistic"

    def __init__(self):
        self.inner = GaussianNB()

    def partial_fit(self, X, y, **fit_params):
        self.inner.partial_fit(X, y, **fit_params)

    def predict(self, X, **params):
        return self.inner.predict(X, **params)


@pytest.mark.parametrize("wrapper", [Scaled, Forwarding])
def test_a_wrapped_estimator_gets_its_classes_and_no_task(wrapper):
    ours, theirs = (
        runs(toy("logistic", tasks=4), "random", learner=adapted(each), protocol="retention")[0]
        for each in (wrapper, GaussianNB)
    )
    assert ours.curve == pytest.approx(theirs.curve)


def test_a_learner_that_holds_a_scaler_still_gets_the_task():
    seen = set()

    class Mine(BaseEstimator):
        def __init__(self):
            self.scaler = StandardScaler()

        def partial_fit(self, X, y, **options):
            seen.update(options.values())

        def predict(self, X):
            return X[:, 0]

    assert set(to.order_tasks(toy(), "random", Mine())) == seen


def test_partial_fit_takes_the_task_from_the_index():
    X, y, tasks = long_table()
    indexed, model = X.set_axis(pd.Index(tasks, name="task")), to.make_learner("random_effects")
    for name in dict.fromkeys(tasks):
        model.partial_fit(indexed[tasks == name], y[tasks == name])
    assert model.predict(indexed) == pytest.approx(clone(model).fit(X, y, task=tasks).predict(X, task=tasks))


def test_a_pipeline_can_be_ordered_for():
    tasks, model = toy("logistic", tasks=3), make_pipeline(StandardScaler(), SGDClassifier(random_state=0))
    assert sorted(to.order_tasks(tasks, "rehearsal", model, protocol="retention")) == tasks.names


def test_auc_goes_by_the_decision_function():
    class Saturated:
        loss = "logistic"

        def partial_fit(self, X, y):
            pass

        def decision_function(self, X):
            return 100 + X.sum(axis=1)

        def predict_proba(self, X):
            return np.tile([0.0, 1.0], (len(X), 1))

        predict = decision_function

    test = PreparedSplit.of(toy("logistic"), (0, "final", 0), Scenario()).rows.test
    run = runs(toy("logistic"), "random", learner=adapted(Saturated), held_out=0)[0]
    assert run.served == pytest.approx([roc_auc_score(rows.y, rows.X.sum(axis=1)) for rows in test])


def test_dropout_is_seeded_for_the_user_whose_own_seed_and_threads_come_back():
    torch, threads = pytest.importorskip("torch", reason="needs PyTorch: pip install torch"), set()

    class Dropping:
        loss = "squared"

        def __init__(self):
            self.net = torch.nn.Sequential(torch.nn.Dropout(0.5), torch.nn.Linear(4, 1)).double()

        def partial_fit(self, X, y):
            threads.add(torch.get_num_threads())
            optimizer = torch.optim.SGD(self.net.train().parameters(), lr=0.1)
            optimizer.zero_grad()
            ((self.net(torch.tensor(X))[:, 0] - torch.tensor(y)) ** 2).mean().backward()
            optimizer.step()

        def predict(self, X):
            return self.net.eval()(torch.tensor(X))[:, 0].detach().numpy()

    before, state = torch.get_num_threads(), torch.get_rng_state()
    torch.set_num_threads(2)
    to.check_learner(Dropping)
    to.advise(toy(tasks=2), Dropping, "largest_first", protocol="retention")
    assert (threads, torch.get_num_threads(), torch.equal(torch.get_rng_state(), state)) == ({1}, 2, True)
    torch.set_num_threads(before)

    stage, learner = PreparedSplit.of(toy(tasks=3), (0,), Scenario(protocol="retention")), adapted(Dropping)
    *_, shared = retention.landscape(stage, learner, {}, (0,), [(0, 1, 2), (0, 2, 1)])
    alone = retention.run(stage, learner, resolve("given[order=t0|t2|t1]"), {}, (0,), stream(0))
    assert np.array_equal(shared.matrix, alone.matrix)


@pytest.mark.parametrize("name", ["ella[k=4]", "random_effects", "linear"])
def test_a_pipeline_that_drops_the_index_is_refused_and_one_that_keeps_it_is_right(name):
    X, y, tasks = long_table()
    indexed = X.set_axis(pd.Index(tasks, name="task"))
    pipeline = make_pipeline(StandardScaler(), to.make_learner(name, random_state=0))
    with pytest.raises(to.TaskOrderError, match="set_output"):
        cross_val_predict(pipeline, indexed, y, cv=FOLDS)
    scaled = StandardScaler().fit_transform(X)
    expected = clone(pipeline[-1]).fit(scaled, y, task=tasks).predict(scaled, task=tasks)
    assert pipeline.set_output(transform="pandas").fit(indexed, y).predict(indexed) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "loss", "options"),
    [("random_effects", "squared", {}), ("perceptron", "logistic", {}), ("linear", "squared", {"heads": "task"})],
)
def test_a_misspelt_task_is_refused(name, loss, options):
    X, y, tasks = long_table(loss)
    model = to.make_learner(name, loss=loss, **options).fit(X, y, task=tasks)
    with pytest.raises(to.TaskOrderError, match="nearest is 't10'"):
        model.predict(X, task="t1O0")


def test_a_new_task_is_served_once_it_is_said_to_be_new():
    X, y, tasks = long_table()
    model = to.make_learner("random_effects").fit(X, y, task=tasks)
    expected = np.column_stack([X, np.ones(len(X))]) @ model.mean_
    assert model.predict(X, task=None) == pytest.approx(expected)
    assert model.transfer(X[:0], y[:0], task="new").predict(X, task="new") == pytest.approx(expected)
