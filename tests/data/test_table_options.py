"""`like`, `components` and `time`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import taskorder as to
from taskorder.core.fingerprint import content_hash
from taskorder.data import prepared
from taskorder.data.splits import split_tasks
from taskorder.data.tables.read import unprojected

COLUMNS = {"task": "shop", "target": "sales"}
OLD = pd.DataFrame({"shop": list("aabb"), "kind": list("xyzx"), "price": [1.5, 2, 7, 4], "sales": ["no", "yes"] * 2})
NEW = pd.DataFrame({"sales": ["yes", "YES"], "price": [3, 9], "Kind": ["Z", "w"], "shop": "c", "extra": [1, 5]})


def wide(seed=0, rows=240):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, 12)) + rng.normal(size=(rows, 12)) / 3
    weeks = rng.permutation(rows) // 12
    return pd.DataFrame(X).add_prefix("x").assign(shop=np.arange(rows) % 6, week=weeks, sales=X[:, 0] + weeks)


def rows_of(tasks):
    return np.concatenate([task.X for task in tasks])


def test_like_keeps_the_columns_categories_and_classes():
    old = pickle.loads(pickle.dumps(to.read_tasks(OLD, **COLUMNS)))
    new = to.read_tasks(NEW, like=old)
    assert (new.features, new.classes, new.loss) == (old.features, old.classes, "logistic")
    assert (new["c"].X.tolist(), new["c"].y.tolist()) == ([[0, 0, 1, 3], [0, 0, 0, 9]], [1, 1])
    assert "In 'Kind', these are new, and count as none of its categories: w." in new.notes
    assert "Left out what was no feature in the earlier table: extra." in new.notes
    assert to.read_tasks(NEW, like=new).features == old.features


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (NEW.drop(columns="price"), {}, "'price'"),
        (NEW.assign(sales="maybe"), {}, "its class is not among the earlier table's: no, yes"),
        (NEW.assign(price="low"), {}, "'price' holds categories, and held numbers"),
        (NEW, {"features": ["price"]}, "Leave 'features' out"),
        (NEW, {"like": to.TaskSet([to.Task("a", [[1]], [1])], "squared")}, "tasks that read_tasks has read"),
    ],
)
def test_like_refuses_what_it_cannot_code(table, options, message):
    with pytest.raises(to.TaskOrderError, match=message):
        to.read_tasks(table, **{"like": to.read_tasks(OLD, **COLUMNS)} | options)


def test_components_are_scikit_learns_and_like_keeps_them():
    first, second = (wide(seed).drop(columns="week").sort_values("shop", kind="stable") for seed in (0, 1))
    pca = make_pipeline(StandardScaler(), PCA(3), StandardScaler()).fit(first.filter(like="x"))
    old = to.read_tasks(first, **COLUMNS, components=3)
    for tasks, table in ((old, first), (to.read_tasks(second, like=old), second)):
        assert np.allclose(rows_of(tasks), pca.transform(table.filter(like="x")))
        assert np.array_equal(np.concatenate([task.y for task in tasks]), table.sales)


@pytest.mark.parametrize("scale", [True, False])
def test_a_split_learns_its_components_on_training_rows(scale):
    table = wide()
    changed = table.copy()
    changed.loc[table.week > 15, ["x0", "x5"]] *= 50
    before, after = (
        split_tasks(unprojected(each, **COLUMNS, time="week", components=3), (0,), scale) for each in (table, changed)
    )
    assert rows_of(before.train).shape[1] == before.problem.features == 3
    assert np.array_equal(rows_of(before.train), rows_of(after.train))
    assert not np.allclose(rows_of(before.test), rows_of(after.test))


@pytest.mark.parametrize("components", [0, -1, 14, 2.5, True])
def test_components_must_fit(components):
    with pytest.raises(to.TaskOrderError, match="a whole number from 1 to 13"):
        to.read_tasks(wide(), **COLUMNS, components=components)


def test_time_trains_on_earlier_rows_and_tests_on_later_ones(tmp_path):
    prepared.save(unprojected(wide(), **COLUMNS, time="week", features=["week"]), tmp_path / "a.parquet")
    tasks, sizes = prepared.load(tmp_path / "a.parquet"), set()
    assert all((np.diff(task.X[:, 0]) >= 0).all() for task in tasks)
    for key in range(8):
        split = split_tasks(tasks, (key,), False)
        sizes.add(len(rows_of(split.train)))
        for train, test in zip(split.train, split.test, strict=True):
            assert train.X.max() < test.X.min()
            assert 0.3 < len(train) / 40 < 0.7
            assert len(train) + len(test) == 40
    assert len(sizes) > 1
    assert "week" not in to.read_tasks(wide(), **COLUMNS, time="week").features


@pytest.mark.parametrize(
    ("weeks", "message"),
    [
        (["early", "late"], "holds categories"),
        (["01/02/2024", "03/04/2024"], "may have the day or the month first"),
        (["2024-01-01", "2024-02-31"], "'2024-02-31' is not a date"),
        ([1, 1], "No task has two different times"),
    ],
)
def test_a_time_must_give_an_order(weeks, message):
    with pytest.raises(to.TaskOrderError, match=message):
        to.read_tasks(OLD.assign(week=weeks * 2), **COLUMNS, time="week")


def test_a_change_to_any_part_of_a_parquet_data_set_is_noticed(tmp_path):
    hashes = set()
    for seed in (0, 1):
        wide(seed).to_parquet(tmp_path, partition_cols=["shop"], basename_template="part{i}.parquet")
        hashes.add(content_hash(tmp_path))
    assert len(hashes) == 2
