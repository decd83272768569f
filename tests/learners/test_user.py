"""A user's own learner: the adapter, the public check, and the faults that are named."""

import sys

import numpy as np
import pytest
from sklearn.linear_model import SGDClassifier, SGDRegressor
from sklearn.naive_bayes import GaussianNB

import taskorder as to
from taskorder.core.plugins import LEARNERS
from taskorder.core.problem import Problem
from taskorder.data.splits import split_tasks
from taskorder.learners.builtin.random_effects.model import RandomEffects
from taskorder.learners.check import check_copies
from taskorder.learners.registry import from_class, load
from taskorder.learners.user.engine import UserEngine
from taskorder.pipeline.plan.config import defaults
from tests import plain
from tests.frozen import every_method
from tests.support import EFFECTS, runs, toy

ON_ANY = ["lookahead", "qr", "max_path", "periphery_to_core", "largest_first", "random", "given[order=t2]"]
ON_ANY += [f"curriculum[scorer={scorer}]" for scorer in ("self_paced", "self_taught", "teacher", "density")]


class Means:
    """A task's mean target, pulled toward the mean of all rows."""

    grid = {"pull": np.array([1, 10])}  # noqa: RUF012

    def __init__(self, pull=2):
        self.pull, self.rows = pull, {}

    def partial_fit(self, X, y, task):
        self.rows.setdefault(task, []).extend(y)

    def predict(self, X, task):
        overall = np.mean(np.concatenate(list(self.rows.values())))
        return np.full(len(X), (sum(self.rows[task]) + self.pull * overall) / (len(self.rows[task]) + self.pull))


def adapted(definition):
    return from_class(definition.__name__, definition, {})


def pulled(own, others):
    return (own.sum() + 2 * np.concatenate([own, *others]).mean()) / (len(own) + 2)


@pytest.mark.parametrize("rounds", [1, 2])
def test_a_run_equals_the_protocol_written_out(rounds):
    split = split_tasks(toy(), (0, "final", 0), scale=False)
    result, seen, curve = runs(toy(), "random", learner=adapted(Means), rounds=rounds)[0], {}, []
    held_out = sorted(set(range(12)) - set(result.order))
    for task in result.order:
        y = split.train[task].y
        seen[task] = y if task in seen or rounds == 1 else y[: (len(y) + 1) // 2]
        errors = [split.test[t].y - pulled(split.train[t].y, seen.values()) for t in held_out]
        curve.append(-np.mean([np.sqrt(np.mean(each**2)) for each in errors]))
    np.testing.assert_allclose(result.curve, curve)


def test_lookahead_takes_the_loss_on_each_second_half_after_a_transfer_on_the_first():
    tasks, learned = [task[:20] for task in toy(tasks=4)], [0]
    engine = UserEngine("means", Means(), Problem("squared"))
    engine.receive(np.arange(4), engine.batch(tasks))
    engine.learn(0)
    expected = [
        np.mean([(t.y[10:] - pulled(t.y[:10], [tasks[i].y for i in (*learned, candidate)])) ** 2 for t in tasks])
        for candidate in (1, 2, 3)
    ]
    np.testing.assert_allclose(engine.view().loss_after([1, 2, 3], range(4)), expected)
    assert list(engine.model.rows) == ["t0"]


class Watched(RandomEffects):
    def predict(self, X, task):
        return super().predict(X, task)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
@pytest.mark.parametrize(
    "scenario", [{"rounds": 2, "batch": 4}, {"held_out": 0, "rounds": 2, "backward_transfer": True}, {"targeted": True}]
)
def test_a_batched_engine_equals_its_model_behind_the_adapter(loss, scenario):
    for orderer in ("curriculum", "oracle"):
        fast, slow = (
            runs(toy(loss, tasks=6), orderer, repeats=1, learner=learner, **scenario)[0]
            for learner in (EFFECTS, adapted(Watched))
        )
        assert list(fast.order) == list(slow.order)
        np.testing.assert_allclose(fast.curve, slow.curve, atol=1e-8)
        assert fast.backward_transfer == pytest.approx(slow.backward_transfer)


@pytest.mark.parametrize("orderer", ON_ANY)
@pytest.mark.parametrize(
    ("model", "loss"),
    [
        (Means(), "squared"),
        (to.make_learner("network", loss="logistic"), "logistic"),
        (to.make_learner("linear"), "squared"),
        (RandomEffects(loss="logistic"), "logistic"),
        (SGDRegressor(), "squared"),
        (GaussianNB(), "logistic"),
    ],
    ids=["own", "network", "linear", "built in", "regressor", "classifier"],
)
def test_these_orderers_work_on_any_learner(orderer, model, loss):
    tasks = toy(loss, tasks=4)
    assert sorted(to.order_tasks(tasks, orderer, model)) == tasks.names
    assert not getattr(model, "rows", None) and not hasattr(model, "n_features_in_")


def test_a_scikit_learn_estimator_keeps_its_own_loss_and_is_seeded():
    learner = load("sklearn.linear_model:SGDClassifier[alpha=e^-3,penalty=None]")
    model = learner.model(learner.default, Problem("logistic"), 7)
    assert model.get_params() == SGDClassifier(alpha=np.exp(-3), penalty=None, random_state=7).get_params()
    first, second = (runs(toy("logistic", 6), "random", repeats=1, learner=learner)[0].curve for _ in range(2))
    assert list(first) == list(second)
    assert first.min() > 0.7


def test_the_constructor_gets_what_it_names_and_the_grids_own_values():
    class Named(Means):
        grid = {"layers": [(2, 3), (4,)]}  # noqa: RUF012

        def __init__(self, loss, classes, random_state, layers=()):
            self.given = loss, classes, random_state, layers

    learner = adapted(Named)
    (cells,) = learner.grid({})
    loss, classes, *rest = learner.model(cells[0], Problem("logistic"), 3).given
    assert (cells, loss, list(classes), rest) == (
        [{"layers": [2, 3]}, {"layers": [4]}],
        "logistic",
        [0, 1],
        [3, (2, 3)],
    )


class Negated(to.ELLA):
    def predict(self, X, task):
        return -super().predict(X, task)


class Counted(to.ELLA):
    learned = []  # noqa: RUF012

    def partial_fit(self, X, y, task):
        self.learned.append(task)
        return super().partial_fit(X, y, task)


class Narrow(to.ELLA):
    def __init__(self, **options):
        super().__init__(**options)


def test_a_subclass_of_ella_has_its_overrides_called():
    Counted.learned.clear()
    assert to.order_tasks(toy(), "qr", Counted(random_state=0)) == Counted.learned
    assert runs(toy(), "random", learner=adapted(Negated))[0].curve[-1] < 2 * runs(toy(), "random")[0].curve[-1] < 0


@pytest.mark.parametrize("orderer", ["infomax", "minimal_loss_pool", "max_path", every_method.scores])
def test_a_subclass_of_ella_still_offers_the_basis(orderer):
    seen = []
    for definition in (to.ELLA, Counted, Narrow):
        every_method.SEEN.clear()
        seen.append((to.order_tasks(toy(), orderer, definition(random_state=0), target="t5"), every_method.SEEN[:]))
    for order, numbers in seen[1:]:
        assert order == seen[0][0]
        np.testing.assert_allclose(numbers, seen[0][1], atol=1e-8)


def test_a_subclass_is_tuned_like_its_parent_as_far_as_its_constructor_allows():
    class Two(to.ELLA):
        def __init__(self, ridge=1.0):
            super().__init__(k=2, ridge=ridge)

    class Fixing(to.ELLA):
        def __init__(self, **options):
            super().__init__(k=2, **options)

    assert adapted(Fixing).grid(defaults()) == load("ella[k=2]").grid(defaults())
    assert adapted(Narrow).grid(defaults()) == load("ella").grid(defaults())
    (cells,) = adapted(Two).grid(defaults())
    assert [(cell["k"], round(np.log(cell["ridge"]))) for cell in cells] == [(2, -5), (2, -3), (2, -1), (2, 1)]
    same = runs(toy(), "infomax", cells[0], learner=adapted(Two))[0]
    assert list(same.curve) == list(runs(toy(), "infomax", cells[0])[0].curve)


@pytest.mark.parametrize(
    "learner", [*LEARNERS.built_in, Means, Counted, SGDRegressor, "sklearn.naive_bayes:GaussianNB"]
)
def test_the_public_check_passes(learner):
    to.check_learner("go_mtl[k=2]" if learner == "go_mtl" else learner)  # its whole grid is slow


def variant(**methods):
    return type("Mine", (Means,), methods)


def late(fault):
    """It goes wrong on task t7, once three tasks are learned."""

    def predict(self, X, task):
        return fault(X) if task == "t7" and len(self.rows) > 3 else Means.predict(self, X, task)

    return variant(predict=predict)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda X: 1 / 0, r"predict failed: ZeroDivisionError.*test_user.py, line \d+"),
        (lambda X: X[:, 0] * np.nan, "predict gave NaN"),
        (lambda X: X[:, :1], r"predict gave the shape \(23, 1\). Return \(23,\)"),
        (lambda X: None, r"predict gave the shape \(\)"),
        (lambda X: ["a"] * len(X), "predict gave no array of numbers"),
    ],
)
def test_a_fault_is_named_with_the_task_and_the_step(fault, message):
    with pytest.raises(to.TaskOrderError, match=f"^Learner 'Mine', at step 3, on task 't7': {message}.*split 0"):
        runs(toy(), "given[order=t0|t1|t2]", learner=adapted(late(fault)), held_out=0)


def test_a_fault_in_learning_names_its_step():
    def partial_fit(self, X, y, task):
        assert task != "t4", "no"

    with pytest.raises(to.TaskOrderError, match="'Mine', at step 2, on task 't4': partial_fit failed: AssertionError"):
        to.order_tasks(toy(), "given[order=t0|t4]", variant(partial_fit=partial_fit)())


def shared_rows(self, pull=2, rows={}):  # noqa: B006
    self.pull, type(self).rows = pull, rows


class Averaging:
    means = {}  # noqa: RUF012

    def partial_fit(self, X, y, task):
        self.means[task] = y.mean()

    def predict(self, X, task):
        return np.full(len(X), np.mean(list(self.means.values())))


def test_shared_state_is_refused_before_a_run_and_an_unseeded_learner_gets_a_warning():
    with pytest.raises(to.TaskOrderError, match="changed when its copy learned"):
        check_copies(adapted(Averaging), {}, toy().tasks, Problem("squared"))
    assert "predict differently" in check_copies(
        adapted(variant(partial_fit=unseeded)), {}, toy().tasks, Problem("squared")
    )
    assert check_copies(adapted(Means), {}, toy().tasks, Problem("squared")) == ""


def test_a_wrapper_that_takes_any_keyword_is_told_the_task():
    class Wrapper:
        def __init__(self):
            self.model = RandomEffects()

        def partial_fit(self, X, y, **options):
            self.model.partial_fit(X, y, **options)

        def predict(self, X, **options):
            return self.model.predict(X, **options)

    class Named(Wrapper):
        def partial_fit(self, X, y, task):
            self.model.partial_fit(X, y, task)

        def predict(self, X, task):
            return self.model.predict(X, task)

    first, second = (runs(toy(tasks=6), "random", learner=adapted(each))[0].curve for each in (Wrapper, Named))
    assert list(first) == list(second)


def test_each_file_gets_the_helper_beside_it_and_a_module_may_lie_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    source = (
        "from tests.learners.test_user import Means\nimport pulls\nclass Learner(Means): grid = {'pull': pulls.ALL}"
    )
    for version in (1, 2):
        (folder := tmp_path / f"version{version}").mkdir()
        (folder / "pulls.py").write_text(f"ALL = [{version}]")
        (folder / "model.py").write_text(source)
    assert [load(f"version{version}/model.py").axes for version in (1, 2, 1)] == [{"pull": [n]} for n in (1, 2, 1)]
    assert load("version1.model:Learner").axes == {"pull": [1]}


def drifting(self, X, task):
    self.pull += 1
    return Means.predict(self, X, task)


def unseeded(self, X, y, task):
    Means.partial_fit(self, X, y + np.random.default_rng().normal(), task)


def with_generator(self, pull=2):
    Means.__init__(self, pull)
    self.lines = (line for line in ())


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (variant(__init__=shared_rows), "changed when its copy learned"),
        (variant(predict=drifting), "other predictions when asked again"),
        (variant(partial_fit=unseeded), "other predictions from the same seed"),
        (variant(transfer=Means.partial_fit), "changed other tasks' predictions in transfer"),
        (variant(__init__=with_generator), "must work with copy.deepcopy"),
        (variant(predict_proba=lambda self, X, task: np.ones((len(X), 2))), "not probabilities"),
        (variant(predict_proba=lambda self, X, task: np.ones(len(X))), r"Return \(\d+, 2\)"),
        (variant(__init__=lambda self, size: None, grid={}), "failed to start: TypeError.*'size'"),
        (variant(grid={"pul": [1]}), "Unknown argument in the grid of Mine, 'pul'. Valid: pull"),
        (variant(grid={"pull": 3}), "must map each argument to a list"),
        (variant(grid=[1, 2]), "must map each argument to a list"),
        (variant(grid={"pull": [print]}), "must map each argument to a list"),
        (variant(predict=lambda self, X, task_id=None: X), "in predict, name 'task_id' task"),
        (Means(), "not as an instance"),
        ("sklearn.linear_model:Ridge", "has no method partial_fit"),
        ("numpy:mean", "must be a class"),
        ("ela", "Unknown learner 'ela'. Valid: ella, go_mtl, joint_ridge"),
        ("random_effects[k=2]", "Valid: nu, tau"),
        ("random_effects[tau=0]", "tau must be a positive number"),
        ("absent.py:Mine", "does not exist"),
    ],
)
def test_the_public_check_names_faults(learner, message):
    with pytest.raises(to.TaskOrderError, match=message):
        to.check_learner(learner)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: to.order_tasks(toy(), "infomax", Means()), "needs a basis, which learner 'Means' lacks. Choose"),
        (lambda: to.order_tasks(toy(), lambda view: view.candidates, RandomEffects()), 'scores.needs = "loss"'),
        (lambda: to.order_tasks(toy("logistic"), "qr", Means()), "it has no predict_proba"),
        (lambda: to.order_tasks(toy("logistic"), "qr", SGDRegressor()), "it is a regressor"),
        (lambda: to.order_tasks(toy(), "qr", "ella"), "as a model"),
        (lambda: to.make_learner("sklearn.naive_bayes:GaussianNB"), "it is a classifier"),
        (lambda: to.make_learner("ella", loss="hinge"), "Unknown loss 'hinge'"),
    ],
)
def test_a_pair_that_does_not_fit_says_why(call, message):
    with pytest.raises(to.TaskOrderError, match=message):
        call()


def test_a_users_orderer_that_declares_its_needs_runs_on_any_learner():
    def worst_served(view):
        return view.learner.loss(view.candidates) + view.learner.theta(view.candidates).sum(axis=1) * 0

    worst_served.needs = "loss"
    to.check_orderer(worst_served)
    order = to.order_tasks(toy(), worst_served, RandomEffects(random_state=0))
    assert order[0] == max(toy(), key=plain.PlainEffects(5, "squared", nu=10, tau=0.1).task_loss).name


def test_an_installed_package_adds_a_learner_by_entry_point(tmp_path, monkeypatch):
    info = tmp_path / "plug-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: plug\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[taskorder.learners]\nmeans = tests.learners.test_user:Means\n")
    monkeypatch.syspath_prepend(tmp_path)
    model = to.make_learner("means[pull=5]")
    assert (type(model), model.pull) == (Means, 5)
