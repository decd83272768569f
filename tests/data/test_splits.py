"""No split parts the rows of one subject, trains on the future, or scales by tasks that are held out."""

import numpy as np
import pandas as pd
import pytest

import taskorder as to
from taskorder.data import prepared
from taskorder.data.protocols import as_tested
from taskorder.data.splits import split_tasks
from taskorder.experiment.prepared_split import PreparedSplit
from taskorder.experiment.scenario import Scenario
from tests.support import toy
from tests.truth import generated


def read(table, **options):
    return to.read_tasks(table, "task", "y", **options)


def sides(tasks, key=0, protocol="transfer"):
    """Each side's values of the first feature, which tell the rows apart."""
    split = split_tasks(as_tested(tasks, protocol), (key,), False, protocol=protocol)
    assert all(map(len, split.train))
    return [np.concatenate([task.X[:, 0] for task in side]) for side in (split.train, split.test)]


def shared(table, column, tasks, key=0):
    train, test = (set(table[table.x0.isin(side)][column]) for side in sides(tasks, key))
    assert test
    return train & test


def subjects():
    table = generated("subjects", 0)
    return table.assign(x0=table.x0 + np.arange(len(table)) * 1e-9)


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda t: t, {}),
        (lambda t: t, {"exclude": ["subject_id"]}),
        (lambda t: t, {"features": [f"x{j}" for j in range(10)]}),
        (lambda t: t.assign(subject_id=[f"P-{n}" for n in t.subject_id]), {}),
        (lambda t: t.assign(visit_id=np.arange(len(t)) // 2, site_id=t.subject_id // 8), {}),
        (lambda t: t.assign(subject_id=t.subject_id % 8), {}),  # each is in every task
        (lambda t: t.assign(who=t.subject_id), {"group": "who", "exclude": ["subject_id"]}),
        (lambda t: t.assign(day=np.arange(len(t)) % 6), {"time": "day"}),
    ],
)
def test_a_subject_is_on_one_side(tmp_path, change, options):
    table = change(subjects())
    prepared.save(read(table, **options), tmp_path / "saved.parquet")
    tasks = prepared.load(tmp_path / "saved.parquet")
    assert len(tasks.features) == 10
    assert not any(shared(table, "subject_id", tasks, key) for key in range(5))


def test_groups_can_be_turned_off_and_must_leave_something_to_split():
    table = subjects()
    assert shared(table, "subject_id", read(table, group="none"))
    with pytest.raises(to.TaskOrderError, match="one value of 'site'"):
        read(table.assign(site=table.task), group="site")


def test_a_placeholder_and_a_coded_label_are_no_subjects():
    table = generated("identical", 0)
    assert read(table.assign(promo_id=np.arange(480) % 40 // 39))[0]._groups is None
    assert read(table.assign(y=table.y > 0, outcome_id=7 + (table.y > 0)))[0]._groups is None


def test_copies_stay_together_unless_chance_makes_them():
    once = generated("identical", 0).assign(x0=np.random.default_rng(1).random(480))
    train, test = sides(read(pd.concat([once, once.sample(frac=0.3, random_state=0)])))
    assert not set(train) & set(test)
    rng = np.random.default_rng(0)
    survey = pd.DataFrame(np.tile(rng.integers(2, size=(20, 8)), (30, 1))).assign(task=np.arange(600) // 60)
    assert read(survey.assign(y=survey[0] + rng.integers(3, size=600)))[0]._groups is None


def test_dates_are_the_time_only_if_the_target_follows_them():
    walks = generated("walks", 0).sample(frac=1, random_state=0)
    train, test = (
        walks[walks.x0.isin(set(a) - set(b))].date for a, b in (sides(read(walks)), sides(read(walks))[::-1])
    )
    assert train.max() < test.min()
    assert list(read(walks)["t00"].y) == list(walks[walks.task == "t00"].y)  # the rows keep the file's order
    assert read(walks, features=["x0"])[0]._times is not None
    assert read(walks.assign(date=43836 + 7 * pd.factorize(walks.date, sort=True)[0]))[0]._times is not None
    births = walks.assign(date=np.random.default_rng(0).permutation(list(walks.date)))
    assert (read(births)[0]._times, read(walks, time="none")[0]._times) == (None, None)


@pytest.mark.parametrize("protocol", ["transfer", "retention"])
def test_one_cut_in_time_serves_all_tasks(protocol):
    table = generated("staggered", 0)
    table.loc[table.task == "t01", "day"] += 1000
    tasks = read(table, time="day", features=["day"])
    assert as_tested(tasks, protocol).names == [name for name in tasks.names if name != "t01"]
    pairs = [sides(tasks, key, protocol) for key in range(10)]
    assert all(train.max() < test.min() for train, test in pairs)
    assert len({train.max() for train, _ in pairs}) > 3


@pytest.mark.parametrize("protocol", ["transfer", "retention"])
def test_tasks_that_follow_one_another_are_each_cut(protocol):
    table = generated("identical", 0).assign(day=np.arange(480))
    split = split_tasks(as_tested(read(table, time="day", features=["day"]), protocol), (0,), False, protocol=protocol)
    assert [train.X.max() < test.X.min() for train, test in zip(split.train, split.test, strict=True)] == [True] * 12


def test_a_users_pool_is_scaled_on_its_own_rows():
    pool = np.array([4, 0, 7])
    stage = PreparedSplit.of(as_tested(toy(), "transfer"), (0,), Scenario(scale=True)).for_pool(pool)
    X = np.concatenate([stage.train[task].X for task in pool])
    assert (list(X.mean(axis=0)), list(X.std(axis=0))) == (pytest.approx([0] * 4), pytest.approx([1] * 4))


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_chance_is_scikit_learns_dummy(loss):
    from sklearn.dummy import DummyClassifier, DummyRegressor

    stage = PreparedSplit.of(toy(loss), (0,), Scenario(protocol="retention"))
    for chance, train, test in zip(stage.chance, stage.train, stage.rows.test, strict=True):
        guess = (DummyRegressor() if loss == "squared" else DummyClassifier()).fit(train.X, train.y).predict(test.X)
        assert chance == pytest.approx(
            -np.sqrt(np.mean((guess - test.y) ** 2)) if loss == "squared" else np.mean(guess == test.y)
        )
