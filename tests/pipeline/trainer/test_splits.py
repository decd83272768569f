"""A script gets the rows of its FILE as they are, and never a held-out one."""

import json
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import taskorder as to
from taskorder.pipeline.plan.datasets import Dataset
from taskorder.pipeline.trainer.rows import Rows
from taskorder.pipeline.trainer.spec import SPLITS
from tests.contents import image_files, write_files
from tests.format3.tables import write_tables
from tests.records import MOODS, chat, letters, save, save_to_disk
from tests.support import ROOT


def read(path, **options):
    dataset = Dataset({"name": "mine", "path": str(path), **options}, for_trainer=True)
    return Rows(dataset, {"seed": 0, "heads": "shared", "scale": "auto"})


def handed(rows, format_="jsonl"):
    """The rows of each task and split, from the files that the commands would get."""
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for task in rows.parts.train:
            for split in SPLITS:
                rows.write(rows.places(task.name, split), format_, file := Path(folder, "rows"))
                if format_ == "jsonl":
                    found[task.name, split] = list(map(json.loads, file.read_text().splitlines()))
                else:
                    found[task.name, split] = pq.read_table(file).to_pylist()
    return found


def texts(rows):
    return sorted(json.dumps(row, sort_keys=True) for row in rows)


def of_task(found, task):
    return [row for split in SPLITS for row in found[task, split]]


def assert_apart(found, key):
    sides = [{key(row) for (_, its), rows in found.items() if its == split for row in rows} for split in SPLITS]
    assert all(sides)
    assert not any(one & other for one, other in combinations(sides, 2))


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4)
SCALARS |= st.sampled_from(["007", "A", "1e3", "NA", "Total", "test", "2024-01-31", "\ud83d"])
NESTED = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xyz"), inner), max_leaves=4
)
EXTRAS = st.dictionaries(st.sampled_from(["output", "meta", "tools", "Rate "]), NESTED, max_size=3)


@settings(max_examples=25)
@given(
    extras=st.lists(EXTRAS, min_size=1, max_size=6),
    shape=st.sampled_from([str, lambda n: [{"role": "user", "content": str(n)}], lambda n: {"terms": [n, None]}]),
    ending=st.sampled_from(["json", "jsonl"]),
)
def test_generated_json_arrives_unchanged_and_no_input_is_on_two_sides(extras, shape, ending):
    def rows(numbers):
        return [{"input": shape(n), **extras[place % len(extras)]} for place, n in enumerate(numbers)]

    open_rows = rows(100 + n // 2 for n in range(48))
    train = rows(200 + n // 2 for n in range(32))
    test = rows(range(300, 305))
    with tempfile.TemporaryDirectory() as folder:
        files = {f"a/all.{ending}": open_rows, f"b/train.{ending}": train, f"b/test.{ending}": test}
        split = read(save(Path(folder), files))
    found = handed(split)
    assert texts(of_task(found, "a")) == texts(open_rows)
    assert texts(found["b", "train"] + found["b", "validation"]) == texts(train)
    assert found["b", "test"] == test
    assert_apart(found, lambda row: json.dumps(row["input"]))
    try:
        as_parquet = handed(split, "parquet")
    except to.TaskOrderError as error:
        assert "rows: jsonl" in str(error)
    else:
        assert without_nulls(list(as_parquet.values())) == without_nulls(list(found.values()))


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else (value, isinstance(value, bool))


@pytest.mark.parametrize("answer", ["{}", "The writer feels {} about all of this, I think."])
def test_rows_are_not_grouped_by_their_answer(tmp_path, answer):
    moods = [row | {"output": answer.format(row["output"])} for row in letters("mood")]
    tours = [row | {"output": f"Place {n} is well worth a visit."} for n, row in enumerate(letters("tour", 40))]
    found = handed(read(save(tmp_path, {"mood.jsonl": moods, "tour.jsonl": tours})))
    assert [len(found["mood", split]) for split in SPLITS] == [12, 6, 6]
    assert len({row["output"] for row in found["mood", "train"]}) == 3


@pytest.mark.parametrize("format_", ["parquet", "jsonl"])
@pytest.mark.parametrize("options", [{}, {"target": "output"}])
def test_tasks_may_differ_in_their_keys_and_in_their_answers(tmp_path, format_, options):
    files = {
        "sums.json": [{"input": f"{n} plus {n}?", "output": f"{2 * n:03}"} for n in range(30)],
        "stance.jsonl": [row | {"output": "ABC"[n % 3]} for n, row in enumerate(letters("mood"))],
        "counts.jsonl": [{"input": f"Count to {n}.", "output": n, "tags": ["easy"]} for n in range(12)],
        "talk.jsonl": [chat(f"Question {n}?", "No.") | {"output": ""} for n in range(8)][: 0 if options else 8],
    }
    files = {name: rows for name, rows in files.items() if rows}
    found = handed(read(save(tmp_path, files), **options), format_)
    assert {name: texts(of_task(found, name.partition(".")[0])) for name in files} == {
        name: texts(rows) for name, rows in files.items()
    }


def test_tool_calls_of_mixed_types_need_json_lines_and_the_key_is_named(tmp_path):
    calls = [chat(f"Alarm {n}", "Set.", tool_calls=[{"arguments": {"at": n if n % 2 else "noon"}}]) for n in range(8)]
    rows = read(save(tmp_path, {"alarm.jsonl": calls, "mood.jsonl": letters("mood")}))
    assert texts(of_task(handed(rows), "alarm")) == texts(calls)
    with pytest.raises(to.TaskOrderError, match=r"'messages\.tool_calls\.arguments\.at'.*rows: jsonl"):
        handed(rows, "parquet")


def test_a_key_that_parquet_fills_with_null_is_named(tmp_path):
    calls = [chat(f"Alarm {n}", "Set.", **{"name": "bot"} if n % 2 else {}) for n in range(8)]
    rows = read(save(tmp_path, {"alarm.jsonl": calls, "mood.jsonl": letters("mood")}))
    handed(rows, "parquet")
    assert "messages.name" in rows.notes[-1]


SAVED = {
    "array.json": lambda rows: json.dumps(rows).encode(),
    "indented.json": lambda rows: json.dumps(rows, indent="\t", ensure_ascii=False).replace("\n", "\r\n").encode(),
    "lines.json": lambda rows: "\n".join(map(json.dumps, rows)).encode(),
    "array.jsonl": lambda rows: json.dumps(rows, indent=2).encode("utf-8-sig"),
    "windows.jsonl": lambda rows: "\r\n\r\n".join(json.dumps(r, ensure_ascii=False) for r in rows).encode("utf-16"),
    "mac.jsonl": lambda rows: "\r".join(json.dumps(row, ensure_ascii=False) for row in rows).encode("utf-8-sig"),
    "pretty.jsonl": lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows).encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_json_that_is_saved_in_another_way_gives_the_same_rows(tmp_path, name):
    rows = [chat(f"Où est\u2028{n}?\r\n", "Là.") | {"task": "ab"[n % 2]} for n in range(24)]
    (tmp_path / name).write_bytes(SAVED[name](rows))
    clean = save(tmp_path, {"clean.jsonl": rows}) / "clean.jsonl"
    assert handed(read(tmp_path / name, task="task")) == handed(read(clean, task="task"))


@pytest.mark.parametrize(
    "layout",
    ["{task}/{split}.json", "{split}/{task}.jsonl", "{task}_{split}.jsonl", "{task}/{split}-00000-of-00001.jsonl"],
)
def test_the_users_own_splits_are_the_splits(tmp_path, layout):
    own = {(task, split): letters(task + split, 8) for task in ("city", "lake") for split in SPLITS}
    names = {key: layout.format(task=key[0], split=key[1].replace("validation", "dev")) for key in own}
    save(tmp_path, {names[key]: rows for key, rows in own.items()})
    extra = Path(names["city", "train"]).with_name("labels.json")
    rows = read(save(tmp_path, {str(extra): list(MOODS)}))
    assert handed(rows, "parquet") == own
    assert rows.passed_over == [str(extra)]


@pytest.mark.parametrize("held_out", ["Test", "dev"])
def test_a_column_of_splits_is_followed_and_the_missing_one_is_cut_from_training(tmp_path, held_out):
    table = pd.DataFrame({"shop": np.repeat(["a", "b"], 50), "x": np.arange(100) / 7, "y": np.arange(100) % 9 / 2})
    table.assign(split=np.where(table.index % 5, "train", held_out)).to_csv(tmp_path / "t.csv", index=False)
    found = handed(read(tmp_path / "t.csv", task="shop", target="y"))
    own, cut = ("test", "validation") if held_out == "Test" else ("validation", "test")
    assert [[row["split"] for row in found["a", split]] for split in (own, cut, "train")] == [
        [held_out] * 10,
        ["train"] * 10,
        ["train"] * 30,
    ]


def test_a_training_row_that_repeats_a_test_row_of_the_users_is_left_out(tmp_path):
    files = {
        "a/train.json": letters("a"),
        "a/test.json": letters("a", 2),
        "b/rows.json": letters("b") + letters("a", 1),
    }
    found = handed(read(save(tmp_path, files)))
    assert (found["a", "test"], len(of_task(found, "a")), len(of_task(found, "b"))) == (letters("a", 2), 24, 24)


def test_a_test_input_is_not_trained_on_whatever_else_differs(tmp_path):
    files = {f"{task}/train.json": [row | {"source": "web"} for row in letters(task)] for task in "ab"}
    found = handed(read(save(tmp_path, files | {f"{task}/test.json": letters(task, 8) for task in "ab"})))
    assert_apart(found, lambda row: row["input"])


@pytest.mark.parametrize(
    "names", [("train", "test", "unsupervised"), ("train_sft", "test_sft", ""), ("train", "holdout", "")]
)
def test_a_column_of_splits_may_have_other_values(tmp_path, names):
    rows = [row | {"split": names[n % 3], "task": "ab"[n // 24]} for n, row in enumerate(letters("a", 48))]
    found = handed(read(save(tmp_path, {"t.jsonl": rows}) / "t.jsonl", task="task"))
    assert [row["split"] for row in found["a", "test"]] == [names[1]] * 8


@pytest.mark.parametrize(
    "names",
    [
        ["{}_test", "{}_train_0", "{}_train_1"],
        ["{}_test_matched", "{}_train", "{}_dev"],
        ["{}/test_hard", "{}/train", "{}/dev"],
        ["{}/testData", "{}/trainData"],
        ["{}/test", "{}/train", "{}/test_predictions", "{}/eval_results"],
    ],
)
def test_which_file_is_the_test_set(tmp_path, names):
    files = {f"{name.format(task)}.jsonl": letters(name.format(task), 12) for task in "ab" for name in names}
    found = handed(read(save(tmp_path, files)))
    assert {task for task, _ in found} == {"a", "b"}
    assert found["a", "test"] == letters(names[0].format("a"), 12)
    assert not any("eval_results" in row["input"] for row in of_task(found, "a"))


@pytest.mark.parametrize("options", [{}, {"target": "output"}])
@pytest.mark.parametrize("label", [{}, {"output": -1}])
def test_a_test_set_with_no_labels_is_replaced(tmp_path, options, label):
    unlabelled = [{"input": f"Unseen {n}", **label} for n in range(5)]
    files = {"a/train.json": letters("a"), "a/dev.json": letters("d", 6), "a/test.json": unlabelled}
    found = handed(read(save(tmp_path, files | {"b/all.json": letters("b")}), **options))
    assert texts(of_task(found, "a")) == texts(letters("a") + letters("d", 6))


def test_a_stock_question_does_not_tie_its_rows_together(tmp_path):
    rows = [
        {"question": "Which is true?" if n % 2 else f"What is {n}?", "notes": [n], "answer": "A"} for n in range(100)
    ]
    found = handed(read(save(tmp_path, {"a.jsonl": rows, "b.jsonl": letters("b")})))
    assert [len(found["a", split]) for split in SPLITS] == [50, 25, 25]


def test_answers_in_a_csv_file_that_only_look_like_amounts_stay_text(tmp_path):
    table = pd.DataFrame({"task": ["a", "b"] * 8, "input": range(16), "output": [f"${n}" for n in range(16)]})
    table.to_csv(tmp_path / "t.csv", index=False)
    assert texts(of_task(handed(read(tmp_path / "t.csv", task="task")), "a")) == texts(table[::2].to_dict("records"))


@pytest.mark.parametrize(
    "names", [["blood_test", "mnist_train", "test", "usps_train"], ["bus", "car", "train"], ["dev", "ops", "test"]]
)
def test_tasks_whose_names_only_look_like_splits(tmp_path, names):
    files = {f"{name}.jsonl": [row | {"task": name} for row in letters(name)] for name in names}
    save(tmp_path, files | {"archive/train.jsonl": letters("old")})
    for options in ({}, {"task": "task"})[: 1 if "test" in names else 2]:
        assert [task.name for task in read(tmp_path, **options).parts.train] == names


def test_images_under_test_are_only_tested_on(tmp_path):
    colours = {"c1": "red", "c2": "green"}
    folders = {f"{split}/{task}/{c}": colours[c] for split in ("train", "test") for task in "xy" for c in colours}
    found = handed(read(write_files(tmp_path, image_files(folders))), "parquet")
    assert {(split, row["file"].partition("/")[0]) for (_, split), rows in found.items() for row in rows} == {
        ("train", "train"),
        ("validation", "train"),
        ("test", "test"),
    }
    assert len(found["x", "test"]) == 12


def test_a_dataset_dict_whose_test_set_has_no_labels(tmp_path):
    for task in "ab":
        for split, count in (("train", 24), ("validation", 6), ("test", 5)):
            rows = [{"text": f"{task} {split} {n}", "label": -1 if split == "test" else n % 2} for n in range(count)]
            save_to_disk(tmp_path / task / split, rows, classes=["no", "yes"])
        (tmp_path / task / "dataset_dict.json").write_text('{"splits": ["train", "validation", "test"]}')
    found = handed(read(tmp_path, target="label"), "parquet")
    assert [[row["text"].split()[1] for row in found["a", split]] for split in SPLITS] == [
        ["train"] * 18,
        ["validation"] * 6,
        ["train"] * 6,
    ]
    assert {row["label"] for row in of_task(found, "b")} == {0, 1}


def test_nested_parquet_keeps_its_types(tmp_path):
    columns = {
        "task": ["a", "b"] * 8,
        "spans": [[{"start": n, "end": None if n % 2 else 2**60 + 1}] for n in range(16)],
    }
    pq.write_table(table := pa.table(columns), tmp_path / "t.parquet")
    found = handed(read(tmp_path / "t.parquet", task="task"), "parquet")
    assert texts(of_task(found, "a") + of_task(found, "b")) == texts(table.to_pylist())


@pytest.mark.parametrize("text", ["w{}", "Ann Lee Of Ward {}", "please say the number {} to me now"])
@pytest.mark.parametrize("column", ["text", "phrase"])
@pytest.mark.parametrize("options", [{}, {"target": "label"}, {"target": "label", "group": "user"}])
def test_equal_texts_stay_on_one_side_however_short(tmp_path, text, column, options):
    n = np.arange(480)
    table = pd.DataFrame({"task": n // 240, column: [text.format(each // 6) for each in n], "label": n // 6 % 2})
    table[column] = table[column].where(n % 2 == 0, table[column].str.upper())
    table = table.assign(user=n % 40 + n // 240 * 40) if "group" in options else table
    table.to_csv(tmp_path / "t.csv", index=False)
    found = handed(read(tmp_path / "t.csv", task="task", **options))
    assert_apart(found, lambda row: row[column].lower())
    if "group" in options:
        assert_apart(found, lambda row: row["user"])


def test_users_who_share_texts_stay_on_one_side_too(tmp_path):
    n = np.arange(400)
    said = [f"this is what was said in message {each if each % 4 else each % 16}" for each in n]
    pd.DataFrame({"task": n // 200, "user_id": n // 10, "text": said}).to_csv(tmp_path / "t.csv", index=False)
    found = handed(read(tmp_path / "t.csv", task="task"))
    assert_apart(found, lambda row: row["text"])
    assert_apart(found, lambda row: row["user_id"])
    assert sum(map(len, found.values())) > 300


@pytest.mark.parametrize("column", ["messages", "chosen"])
def test_the_same_prompt_stays_on_one_side_whatever_the_answer(tmp_path, column):
    def turns(n):
        question, answer = chat(f"Q{n // 3}", f"A{n}")["messages"]
        return [question, answer | {"content": None, "id": f"call_{n}"}, {"role": "tool", "content": str(n)}, answer]

    rows = [{column: turns(n), "reward": n / 7, "task": "ab"[n // 48]} for n in range(96)]
    found = handed(read(save(tmp_path, {"t.jsonl": rows}) / "t.jsonl", task="task"))
    assert_apart(found, lambda row: row[column][0]["content"])


def test_dates_count_without_a_target(tmp_path):
    days = pd.date_range("2024-01-01", periods=24).astype(str)[np.random.default_rng(0).permutation(24)]
    files = {f"{t}.jsonl": [row | {"date": day} for row, day in zip(letters(t), days, strict=True)] for t in "ab"}
    found = handed(read(save(tmp_path, files)))
    dates = [[row["date"] for task in "ab" for row in found[task, split]] for split in SPLITS]
    assert max(dates[0]) < min(dates[1]) <= max(dates[1]) < min(dates[2])


def test_splits_that_the_last_release_got_right_keep_the_names_of_their_trainings(tmp_path):
    found = {}
    for name, entry in write_tables(tmp_path).items():
        rows = read(**entry)
        tasks = [task.name for task in rows.parts.train]
        found[name] = {task: " ".join(rows.key(task, split, "parquet") for split in SPLITS) for task in tasks}
    assert found == json.loads((ROOT / "tests/format3/splits.json").read_text())


def test_a_fault_in_the_features_costs_only_the_features(tmp_path):
    rows = [{"task": "ab"[n % 2], "x": None if n == 3 else n / 3, "y": n % 5 / 2} for n in range(40)]
    split = read(save(tmp_path, {"t.jsonl": rows}) / "t.jsonl", task="task", target="y")
    assert (split.parts.problem.features, sum(map(len, handed(split).values()))) == (0, 40)


def test_the_command_hands_over_json_lines_and_a_dry_run_shows_what_was_read(user, order):
    own = {"a/train.json": letters("a"), "a/test.json": letters("t", 5), "a/labels.json": list(MOODS)}
    save(user.folder / "data", own | {"b.jsonl": [chat(f"Q{n}", "A") for n in range(8)]})
    user.set(tasks=None, rows="jsonl", train=["sh", "-c", 'cp "$2" "$1/rows"', "{init}", "{out}", "{rows}"])
    user.set(score=["sh", "-c", 'echo 0.$(wc -l < "$1")', "{model}", "{rows}"])
    said = order("data", "--budget=2", "--dry-run")[1]
    counts = {line.split()[0]: line.split()[-3:] for line in said.splitlines() if line[:2] in ("a ", "b ")}
    assert counts == {"a": ["18", "6", "5"], "b": ["4", "2", "2"]}
    assert "a/labels.json" in said
    printed = order("data", "--budget=2", "--orderer=given[order=a|b]")[0]
    assert printed.splitlines()[1:] == ["1,a,0.5", "2,b,0.2"]
    (kept,) = user.folder.glob("out/trainings/checkpoints/*/rows")
    assert [list(json.loads(line)) for line in kept.read_text().splitlines()] == [["messages"]] * 4
