"""Built-in learners on instruction data, on Hugging Face's folders, and on data that come with a split."""

import numpy as np
import pandas as pd
import pytest

import taskorder as to
from taskorder.data import prepared
from taskorder.data.splits import split_tasks
from tests.records import MOODS, chat, letters, save, save_to_disk

pytestmark = pytest.mark.usefixtures("own_cache")


def sizes(tasks):
    return {task.name: len(task) for task in tasks}


def test_a_folder_for_each_task_is_read_without_its_test_rows(tmp_path):
    counts = {"train": 24, "dev": 6, "test": 9}
    files = {f"{task}/{split}.json": letters(task + split, count) for task in "ab" for split, count in counts.items()}
    tasks = to.read_tasks(save(tmp_path, files | {"a/labels.json": list(MOODS)}), target="output", encoder="words")
    assert (sizes(tasks), sorted(tasks.classes)) == ({"a": 30, "b": 30}, sorted(MOODS))


@pytest.mark.parametrize("options", [{}, {"features": ["x"]}])
def test_a_column_of_splits_is_no_feature_and_its_test_rows_are_left_out(options):
    table = pd.DataFrame(
        {"shop": "a", "x": np.arange(9) / 7, "y": np.arange(9) / 2, "split": ["train", "val", "test"] * 3}
    )
    tasks = to.read_tasks(table, "shop", "y", **options)
    assert (tasks.features, tasks[0].y.tolist()) == (("x",), table.y[table.split != "test"].tolist())
    assert len(to.read_tasks(table[table.split == "test"], like=tasks)[0]) == 3


def test_chats_optional_keys_and_answers_that_look_like_numbers(tmp_path):
    answers = {"sums": ["007", "7", "70"], "stance": ["A", "B", "7"]}
    files = {
        f"{task}.jsonl": [chat(f"Question {n}", own[n % 3]) | {"answer": own[n % 3]} for n in range(24)]
        for task, own in answers.items()
    }
    files["sums.jsonl"][0] |= {"remark": "odd", "meta": {"by": "me"}}
    tasks = to.read_tasks(save(tmp_path, files), target="answer", encoder="words")
    assert sorted(tasks.classes) == ["007", "7", "70", "A", "B"]
    np.testing.assert_array_equal(tasks["sums"].X, tasks["stance"].X)  # the answers are no part of the features


def test_a_saved_data_set_is_read_once_and_its_class_labels_are_classes(tmp_path):
    classes = list("zyxwvutsrqpo")
    rows = [{"task": "ab"[n // 60], "x": n / 7, "label": n % 12} for n in range(120)]
    tasks = to.read_tasks(save_to_disk(tmp_path / "whole", rows, classes), "task", "label")
    assert (sizes(tasks), tasks.classes, tasks[0].y[:12].tolist()) == ({"a": 60, "b": 60}, tuple(classes), [*range(12)])

    save_to_disk(tmp_path / "gap", [*rows, rows[0] | {"label": -1}], classes)
    with pytest.raises(to.TaskOrderError, match="row 121"):
        to.read_tasks(tmp_path / "gap", "task", "label")
    assert sizes(to.read_tasks(tmp_path / "gap", "task", "label", missing="drop")) == sizes(tasks)


def test_a_dataset_dict_with_a_task_column(tmp_path):
    for split, count in (("train", 40), ("test", 10)):
        save_to_disk(tmp_path / split, [{"task": "ab"[n % 2], "x": n / 7, "y": n / 3} for n in range(count)])
    (tmp_path / "dataset_dict.json").write_text('{"splits": ["train", "test"]}')
    assert sizes(to.read_tasks(tmp_path, "task", "y")) == {"a": 20, "b": 20}
    with pytest.raises(to.TaskOrderError, match="task column"):
        to.read_tasks(tmp_path, target="y")


@pytest.mark.parametrize("group", [None, "user_id"])
def test_neither_a_subject_nor_a_text_that_subjects_share_is_on_both_sides(tmp_path, group):
    n = np.arange(400)
    phrases = np.where(n % 4, n, n % 16)
    table = pd.DataFrame({"task": n // 200, "user_id": n // 10, "y": n / 7})
    table["text"] = [f"this is what was said in message {each}" for each in phrases]
    prepared.save(to.read_tasks(table, "task", "y", encoder="words", group=group), tmp_path / "prepared.parquet")
    tasks = prepared.load(tmp_path / "prepared.parquet")
    split = split_tasks(tasks, (0,), scale=False)
    train, test = (
        np.rint(7 * np.concatenate([task.y for task in side])).astype(int) for side in (split.train, split.test)
    )
    assert sum(sizes(tasks).values()) == 400
    assert min(len(train), len(test)) > 150
    assert set(train // 10).isdisjoint(test // 10)
    assert set(phrases[train]).isdisjoint(phrases[test])


def test_a_test_file_may_have_other_columns_and_no_labels(tmp_path):
    for task in "ab":
        (tmp_path / task).mkdir()
        (tmp_path / task / "train.tsv").write_text("x\tlabel\n" + "0.5\t0\n1.5\t1\n" * 4)
        (tmp_path / task / "test.tsv").write_text("index\tx\n7\t0.25\n9\t0.75\n")
    tasks = to.read_tasks(tmp_path, target="label")
    assert (sizes(tasks), tasks.features) == ({"a": 8, "b": 8}, ("x",))
