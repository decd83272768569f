"""The kinds of file that the cases of tests/cases stand for."""

import gzip
import json
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

import taskorder as to
from tests.support import ROOT

X = np.random.default_rng(0).normal(size=(24, 2)).round(2)
TABLE = pd.DataFrame({"site": np.repeat([1, 2], 12), "x": X[:, 0], "out": X[:, 1]})


def stream(path):
    with pa.ipc.new_stream(str(path), (table := pa.table(TABLE)).schema) as writer:
        writer.write_table(table, max_chunksize=5)


def sparse_arff(path):
    head = "@RELATION 'a b'\n@ATTRIBUTE site {0,1,2}\n@attribute\t'x' integer\n@attribute out numeric\n@data\n"
    path.write_text(head + "".join(f"{{0 {site}, 1 {x}, 2 {out}}}\n" for site, x, out in TABLE.itertuples(index=False)))


SAVERS = {
    "numpy.txt": lambda path: np.savetxt(path, TABLE, fmt=["%d", "%.2f", "%.2f"], header="site x out"),
    "aligned.dat": lambda path: path.write_text(TABLE.to_string()),
    "r.txt": lambda path: TABLE.to_csv(path, sep=" ", index_label=False, quoting=2),
    "a.jsonl.gz": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "a.ndjson": lambda path: path.write_text("\r\n\r\n".join(map(json.dumps, TABLE.to_dict("records"))), "utf-8-sig"),
    "a.data.gz": lambda path: path.write_bytes(gzip.compress(TABLE.to_csv(index=False).encode())),
    "sparse.arff": sparse_arff,
    "a.zip": lambda path: TABLE.to_json(
        path, orient="records", lines=True, compression={"method": "zip", "archive_name": "b.jsonl"}
    ),
    "a.arrow": stream,
    "rows.mat": lambda path: savemat(path, TABLE.to_dict("list")),
    "cells.mat": lambda path: savemat(path, TABLE.to_dict("list") | {"site": TABLE.site.astype(str).to_numpy(object)}),
}


@pytest.mark.parametrize("name", SAVERS)
def test_each_gives_the_same_tasks(tmp_path, name):
    SAVERS[name](tmp_path / name)
    tasks = to.read_tasks(tmp_path / name, "site", "out")
    assert (tasks.names, tasks.features) == (["1", "2"], ("x",))
    assert np.array_equal(np.concatenate([np.column_stack([task.X, task.y]) for task in tasks]), X)


@pytest.mark.parametrize("form", [np.asarray, np.transpose, csc_array])
def test_a_matrix_may_be_transposed_or_sparse(tmp_path, form):
    savemat(tmp_path / "a.mat", {"fea": form(X), "gnd": np.arange(24) // 6})
    tasks = to.read_tasks(tmp_path / "a.mat", target="gnd", classes_per_task=2)
    assert np.array_equal(tasks["2+3"].X, X[12:])


@pytest.mark.parametrize("first", ["BMI", "MZ", "ID3", "OTTO", "BZh"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16-le"])
def test_a_header_may_begin_as_a_binary_format_does(tmp_path, first, encoding):
    table = TABLE.assign(site=np.repeat(["Zürich", "Genève"], 12)).rename(columns={"x": first})
    table[[first, "site", "out"]].to_csv(tmp_path / "a.csv", index=False, encoding=encoding)
    assert to.read_tasks(tmp_path / "a.csv", "site", "out").names == ["Zürich", "Genève"]


@pytest.mark.parametrize(
    "header", [["0", "1", "2"], ["site", "400.5", "401.5"], ["site", "2010", "2020"], ["0", "1", "3"]]
)
def test_numbers_may_name_columns(tmp_path, header):
    TABLE.to_csv(tmp_path / "a.csv", index=False, header=header)
    assert list(map(len, to.read_tasks(tmp_path / "a.csv", header[0], header[2]))) == [12, 12]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", TABLE.assign(x=1).to_csv(index=False, header=False), "no header"),
        ("a.txt", "".join(f"{'ab'[n % 2]}\tthis is message {n}\n" for n in range(9)), "no header"),
        ("a.csv", "rare,0.5,0.1,0.7\n" + "usual,0.2,0.4,0.1\nusual,1,2,3\n" * 2, "no header"),
        ("a.txt", "1 1:0.5 2:0.3\n0 1:0.2 2:0.1\n", "not a table"),
        ("a.txt", "site x out\n1 2 3\n1 4\n", "Row 3 lacks a cell"),
        ("a.txt", "site x y\n1 2 3\n", "Valid: site, x, y"),
        ("a.jsonl", '{"site": 1}\n[1, 2]\n', "Row 2"),
        ("a.jsonl", '{"site": 1}\n\n{"site": \n{"site": 3}', "Line 3"),
        ("a.json", '{"site": [1, 2], "out": [3, 4]}', "an array of objects"),
        ("a.arff", "@relation a\n@attribute x real\n@data\n1,2\n", "cannot be read as .arff"),
    ],
)
def test_refusals(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(to.TaskOrderError, match=message):
        to.read_tasks(tmp_path / name, "site", "out")


def test_the_dates_of_arff_are_dates(tmp_path):
    head = '@relation a\r\n@attribute date date "yyyy-MM-dd"\r\n@attribute site {a}\r\n@attribute out real\r\n@data\r\n'
    (tmp_path / "a.arff").write_text(head + "1970-01-03,a,0.5\r\n1970-01-05,a,1.5\r\n1970-01-06,a,1\r\n", newline="")
    assert to.read_tasks(tmp_path / "a.arff", "site", "out", features=["date"])[0].X.ravel().tolist() == [2, 4, 5]


def resaved(path, *changes):
    with zipfile.ZipFile(ROOT / "tests/cases/formulas_saved_as_zero.xlsx") as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            for change in changes:
                content = content.replace(*change)
            new.writestr(name, content)
    return path


def test_zeros_are_believed_only_beside_a_formula_that_was_worked_out(tmp_path):
    with pytest.raises(to.TaskOrderError, match="its formulas"):
        to.read_tasks(resaved(tmp_path / "a.xlsx", (b' fullCalcOnLoad="1"', b"")), "site", "out")
    tasks = to.read_tasks(resaved(tmp_path / "b.xlsx", (b"B3*2</f><v>0", b"B3*2</f><v>0.6")), "site", "out")
    assert tasks[0].X[:3, 1].tolist() == [0, 0.6, 0]


@pytest.mark.parametrize(
    ("counts", "classes"),
    [
        ({"hid": 9, "hId": 9, "hod": 9}, {"hid": 9, "hId": 9, "hod": 9}),
        ({"cat": 40, "Cat": 4, "dog": 9, "DOG": 1}, {"cat": 44, "dog": 10}),
        ({"yes": 9, "Yes": 9, "no": 9, "NO": 9}, {"yes": 18, "no": 18}),
        ({">50K": 9, ">50K.": 9, "<=50K": 9}, {">50K": 18, "<=50K": 9}),
        ({"+": 9, "-": 9, "o": 9, "NA": 9}, {"+": 9, "-": 9, "o": 9}),
        ({"a": 9, "b": 9, "None": 2}, {"a": 9, "b": 9}),
    ],
)
def test_which_words_are_one_class(counts, classes):
    words = np.repeat(list(counts), list(counts.values()))
    table = pd.DataFrame({"site": "one", "x": np.sin(np.arange(len(words))), "out": words})
    tasks = to.read_tasks(table, "site", "out", missing="drop")
    assert dict(zip(tasks.classes, np.bincount(tasks[0].y.astype(int)), strict=True)) == classes


@pytest.mark.parametrize(
    "rows",
    ["'a, 5%'\t1\t2\n'b\tc'\t3\t4.5\n", "'a, 5%',\t1,\t2 % first\n% a remark\n'b\tc', 3, 4.5\t% it's the last\r\n"],
)
def test_arff_with_tabs_comments_and_ranges(tmp_path, rows):
    head = (
        "@relation a % old\n@attribute\tsite\tstring\n@attribute x integer [1,10] % years\n@attribute out real\n@data\n"
    )
    (tmp_path / "a.arff").write_text(head + rows, newline="")
    tasks = to.read_tasks(tmp_path / "a.arff", "site", "out", loss="squared")
    assert [(task.name, *task.X[0]) for task in tasks] == [("a, 5%", 1), ("b c", 3)]
