"""Each file of tests/cases gives its right result."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

import taskorder as to
from tests.support import ROOT

CASES = ROOT / "tests/cases"
SITES = {"task": "site", "target": "out"}


def read(name, task="shop", target="sales", **options):
    return to.read_tasks(CASES / name, task, target, **options)


def column(tasks, name):
    return np.concatenate([task.X[:, tasks.features.index(name)] for task in tasks])


def noted(tasks, words):
    return any(words in note for note in tasks.notes)


def test_a_number_is_never_parsed_again():
    assert column(read("number_cells_beside_comma_text.xlsx"), "price").sum() == pytest.approx(307.5)
    assert column(read("decimal_type.parquet", **SITES), "u")[0] == 1.125


def test_long_names_stay_exact_beside_a_gap():
    assert read("long_ids_with_a_gap.parquet", **SITES, missing="drop").names == [str(2**60 + i) for i in range(4)]


def test_matlab_cells_count_by_columns():
    tasks = to.read_tasks(CASES / "cell_grid.mat")
    assert [(round(task.X.mean()), round(task.y.mean())) for task in tasks] == [(i, i) for i in range(1, 7)]


def test_merged_cells_fill_their_rows():
    assert list(map(len, read("merged_task_cells.xlsx", **SITES))) == [6] * 4


def test_r_has_no_name_for_its_row_names():
    tasks = read("r_row_names.tsv")
    assert (sum(map(len, tasks)), tasks.names, tasks.features) == (60, list("ABCDE"), ("price",))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("formulas_without_values.xlsx", SITES, "column 'ratio': its formulas"),
        ("formulas_saved_as_zero.xlsx", SITES, "column 'double': its formulas"),
        ("no_header.data", SITES, "no header"),
        ("no_header.data", {"task": "p", "target": "-0.64"}, "no header"),
        ("thousands_points.tsv", {}, "'1.009' may hold decimals or thousands"),
        ("target_true_or_na.csv", {}, "Row 3, column 'sales': the cell is empty, or marked as missing"),
        ("error_cells.csv", {}, "Row 2, column 'x': the cell is empty, or marked as missing"),
    ],
)
def test_refusals_name_the_cause(name, options, message):
    with pytest.raises(to.TaskOrderError, match=message):
        read(name, **options)


@pytest.mark.parametrize(
    ("name", "features", "classes"),
    [
        ("classes_differ_in_case.csv", ["x"], ["A", "a", "B", "b"]),
        ("class_named_none.csv", ["x"], ["high", "low", "mid", "none"]),
        ("windows_1252_bmi.csv", ["BMI", "x"], []),
        ("repeated_label.dta", ["x", "answer=no", "answer=unsure (3)", "answer=unsure (4)", "answer=yes"], []),
        *((name, ["x"], []) for name in ("stream.arrow", "table.jsonl", "table.arff", "spaces.txt")),
    ],
)
def test_four_sites_are_read_whole(name, features, classes):
    tasks = read(name, **SITES, missing="drop")
    assert (list(map(len, tasks)), list(tasks.features), list(tasks.classes)) == ([12] * 4, features, classes)
    assert column(tasks, "x").sum() == pytest.approx(-15.99)
    assert ("Zürich" in tasks.names) == ("1252" in name)
    later = to.read_tasks(CASES / name, like=tasks)
    assert all(np.array_equal(one.y, other.y) for one, other in zip(tasks, later, strict=True))
    assert not classes or np.bincount(tasks[0].y.astype(int)).tolist() == [3] * 4


def test_plain_matrices_are_one_labelled_table():
    tasks, file = read("plain_matrices.mat", None, "Y", classes_per_task=2), loadmat(CASES / "plain_matrices.mat")
    assert tasks.names == ["1+2", "3+4", "5+6", "7+8", "9+10"]
    assert np.array_equal(tasks["3+4"].X, file["X"][np.isin(file["Y"].ravel(), [3, 4])])


def test_their_advice_works():
    assert read("formulas_saved_as_zero.xlsx", **SITES, exclude=["double"]).features == ("x",)
    assert "ratio" not in read("formulas_without_values.xlsx", **SITES, exclude=["ratio"]).features
    assert column(read("thousands_points.tsv", decimal=","), "price")[:2].tolist() == [831, 1009]
    tasks = read("error_cells.csv", missing="drop")
    assert (tasks.features, sum(map(len, tasks))) == (("price", "x"), 25)


def test_vectors_are_features():
    tasks, frame = read("vector_column.parquet"), pd.read_parquet(CASES / "vector_column.parquet")
    assert tasks.features == ("price", *(f"emb[{j}]" for j in range(8)))
    assert np.array_equal(tasks["A"].X[:, 1:], np.stack(frame.emb[frame.shop == "A"]))


def test_dates_are_left_out_unless_named():
    tasks = read("dates.csv")
    assert tasks.features == ("price",)
    assert tasks[0]._times is None  # the sales do not follow them
    assert column(read("dates.csv", features=["date"]), "date")[:2].tolist() == [19723, 19724]


def test_any_currency_is_a_number():
    assert column(read("rupees.csv"), "w").sum() == 725


def test_ids_are_told_from_features():
    assert {"heat index", "price_index"} < set(read("index_is_a_feature.csv").features)
    assert read("customer_id.csv").features == ("price",)


@pytest.mark.parametrize("levels", [("arm 1", "arm 2", "arm 3"), ("high 25%", "low 25%", "mid 50%")])
def test_categories_may_hold_digits(tmp_path, levels):
    text = (CASES / "categories_with_digits.csv").read_text()
    for number, level in enumerate(levels, 1):
        text = text.replace(f"arm {number}", level)
    (tmp_path / "a.csv").write_text(text)
    tasks = to.read_tasks(tmp_path / "a.csv", "g", "y")
    assert tasks.features == (*(f"arm={level}" for level in levels), "x")
    assert not noted(tasks, "UTF-8")


def test_tasks_that_share_little_still_get_an_order():
    command = [sys.executable, "-m", "taskorder", "order", CASES / "weak_signal.csv", "--task=t", "--target=y"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert sorted(int(line.split(",")[1]) for line in done.stdout.splitlines()[1:]) == list(range(20))
    assert "little in common" in done.stderr
