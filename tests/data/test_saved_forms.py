"""Tables as other programs save them: each gives the right values, or a message that names the cause."""

import datetime
import uuid
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import taskorder as to


def table(**columns):
    base = pd.DataFrame({"t": np.repeat(["a", "b"], 24), "y": np.arange(48) / 7, "x": np.arange(48) % 5 / 2})
    return base.assign(**{name: (cells * 48)[:48] for name, cells in columns.items()})


def read(source, **options):
    return to.read_tasks(source, "t", "y", **options)


def as_csv(tmp_path, frame, **options):
    frame.to_csv(path := tmp_path / "table.csv", index=False, **options)
    return path


def last(tasks, rows=2):
    return tasks[0].X[:rows, -1].tolist()


@pytest.mark.parametrize(
    ("cells", "features"),
    [
        (["(0, 10]", "(10, 20]"], ("k=(0, 10]", "k=(10, 20]")),
        (["[0,10)", "[10,20]"], ("k=[0,10)", "k=[10,20]")),
        ([f"[0.{i}, 0.5]" for i in range(48)], ("k[0]", "k[1]")),
        ([f"{i}{'ABCDEFG'[i % 7]}" if i % 3 else str(i) for i in range(48)], ()),
        (["2008-09", "2009-10"], ("k=2008-09", "k=2009-10")),
        (["1999/00", "2000/01"], ("k=1999/00", "k=2000/01")),
        (["2008-09", "2008-10"], ()),
        ([b"u", b"v"], ("k=u", "k=v")),
        ([uuid.UUID(int=7**i) for i in range(40)], ()),
    ],
)
def test_what_a_column_becomes(cells, features):
    assert read(table(k=cells)).features == ("x", *features)


@pytest.mark.parametrize(
    "cell", ["[np.float32(1), np.float32(2), np.float32(3)]", "array([1., 2., 3.], dtype=float32)", "[[1 2 3]]"]
)
def test_printed_vectors(cell):
    assert read(table(k=[cell]))[0].X[0, 1:].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "cell", ["Good, cheap.\nNear, clean.\nBack, soon.", "Unit 4, Mall\n1 High St, Hove, Kent\n\nUK"]
)
@pytest.mark.parametrize("columns", ["ktyx", "tkyx", "tyxk"])
def test_a_cell_of_several_lines(tmp_path, cell, columns):
    tasks = read(as_csv(tmp_path, table(k=[cell, "z"])[list(columns)]))
    assert sum(map(len, tasks)) == 48
    assert set(tasks.features) == {"x", f"k={' '.join(cell.split())}", "k=z"}


def test_a_cell_whose_lines_are_as_wide_as_rows_is_refused_with_a_way_out(tmp_path):
    with pytest.raises(to.TaskOrderError, match="If there is none, save the table as Parquet"):
        read(as_csv(tmp_path, table(k=["Good.\nCheap,fast,near,clean."])))


@pytest.mark.parametrize("columns", ["ktyx", "tkyx", "tyxk"])
@pytest.mark.parametrize("closing", ["v", 'v"', '"v'])
@pytest.mark.parametrize("between", [0, 1, 5])
def test_a_stray_quotation_mark_never_swallows_rows(tmp_path, columns, closing, between):
    cells = ["z", '"u', *["z"] * between, closing, *["z"] * 48]
    rows = table(k=cells)[list(columns)].astype(str).to_numpy().tolist()
    (path := tmp_path / "table.csv").write_text("\n".join(map(",".join, [list(columns), *rows])))
    with pytest.raises(to.TaskOrderError, match=r"Row 3 .*stray quotation mark"):
        read(path)


def test_a_long_vector_in_a_csv_file(tmp_path):
    vector = np.linspace(0, 1, 9000).tolist()
    assert len(read(as_csv(tmp_path, table(k=[vector]).head(4)), components=1).features) == 1


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"{i}.5kg" for i in range(48)], "'0.5kg' is not a number"),
        ([str(np.zeros(1536))], "cut off"),
        ([1.5, 2.5, datetime.datetime(2020, 1, 2)], "Row 3.*'2020-01-02"),
        ([datetime.date(2020, 1, 2), datetime.date(2020, 1, 3), 45000], "Row 3.*'45000' is not a date"),
        (["23/12/30", "24/01/01"], "the day or the year first"),
    ],
)
def test_what_is_refused(cells, message):
    with pytest.raises(to.TaskOrderError, match=message):
        read(table(k=cells), features=["k"])


@pytest.mark.parametrize("cell", ["12.30.2020", "30.12.2020", "12/30/20", datetime.date(2020, 12, 30)])
def test_dates_that_show_their_order(cell):
    assert last(read(table(k=[cell]), features=["k"]), 1) == [
        (datetime.date(2020, 12, 30) - datetime.date(1970, 1, 1)).days
    ]


def test_short_years_are_reported():
    assert "read as 1999 to 2020" in " ".join(read(table(k=["12/30/99", "1/15/20"]), time="k").notes)


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (pa.array([Decimal("1.125"), Decimal("2.5")] * 24), [1.125, 2.5]),
        (pa.array(["u", "v"] * 24).dictionary_encode(), [0, 1]),
        (pa.array(["u", "v"] * 24, pa.string_view()), [0, 1]),
        (pa.array([[1.0, 2.0], [3.0, 4.0]] * 24), [2, 4]),
    ],
)
def test_arrow_types(tmp_path, cells, values, saved):
    source = table().assign(k=pd.arrays.ArrowExtensionArray(cells))
    if saved:
        source.to_parquet(source := tmp_path / "table.parquet.gzip")
    assert last(read(source)) == values


def test_parquet_keeps_a_named_index_and_categories_of_numbers(tmp_path):
    table(k=[10, 20]).astype({"k": "category"}).rename_axis("week").to_parquet(path := tmp_path / "a.parquet")
    tasks = read(path, features=["k", "week"])
    assert (tasks.features, last(tasks, 3)) == (("k=10", "k=20", "week"), [0, 1, 2])


def test_parquet_keeps_periods(tmp_path):
    table(t=list(pd.period_range("2020-01", periods=2, freq="M"))).to_parquet(path := tmp_path / "a.parquet")
    assert read(path).names == ["2020-01", "2020-02"]


def test_stata_labels_make_categories_only_if_every_value_has_one(tmp_path):
    labels = {"k": {1: "north", 2: "south"}, "age": {99: "99 or older"}}
    table(k=[1, 2], age=[20, 99]).to_stata(path := tmp_path / "a.dta", write_index=False, value_labels=labels)
    tasks = read(path)
    assert (tasks.features, last(tasks)) == (("x", "k=north", "k=south", "age"), [20, 99])


def test_an_array_of_objects_is_named(tmp_path):
    arrays = {name: np.array(cells.tolist()) for name, cells in table().items()}
    np.savez(path := tmp_path / "a.npz", **arrays, names=np.array(["x"], dtype=object))
    with pytest.raises(to.TaskOrderError, match="'names' holds Python objects"):
        read(path)
    assert read(path, exclude=["names"]).features == ("x",)


def test_a_zip_file_from_a_mac(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.csv.zip", "w") as archive:
        archive.writestr("a.csv", table().to_csv(index=False))
        archive.writestr("__MACOSX/._a.csv", b"\0")
    assert last(read(path)) == [0, 0.5]


def test_the_greater_of_two_numbers_is_positive():
    assert read(table(y=[2, 10]), categorical=["y"]).classes == ("2", "10")


@pytest.mark.parametrize("ending", ["parquet", "feather", "csv"])
@pytest.mark.parametrize("keeps_the_key", [False, True])
def test_partitions(tmp_path, ending, keeps_the_key):
    (tmp_path / "README.md").write_text("About")
    for name, folder, step in (("a", "t=007", 1), ("b", "t=north%20end", 0.5)):
        part = table().query(f"t == '{name}'").reset_index(drop=True).assign(x=np.arange(24) % 3 * step)
        part = part if keeps_the_key else part.drop(columns="t")
        (tmp_path / folder).mkdir()
        for number, rows in enumerate((part, part.head(0))):
            getattr(rows, f"to_{ending}")(tmp_path / folder / f"part-{number}.{ending}")
    tasks = read(tmp_path)
    for each in (tasks, to.read_tasks(tmp_path, like=tasks)):
        assert (each.names, [task.X[1, 0] for task in each]) == (["007", "north end"], [1, 0.5])
    with pytest.raises(to.TaskOrderError, match="Name the task column"):
        to.read_tasks(tmp_path, target="y")


def test_parts_must_have_the_same_columns(tmp_path):
    table().to_parquet(tmp_path / "a.parquet")
    table(z=[1.5]).to_parquet(tmp_path / "b.parquet")
    with pytest.raises(to.TaskOrderError, match="differ in the columns z"):
        read(tmp_path)


def test_a_later_table_has_its_own_decimal_mark(tmp_path):
    earlier = read(as_csv(tmp_path, table(), sep=";", decimal=","))
    assert last(to.read_tasks(as_csv(tmp_path, table(x=[1.125, 2.375])), like=earlier)) == [1.125, 2.375]


def test_a_later_table_may_be_in_another_format(tmp_path):
    frame = table(y=[True, False, False], k=[1, 2], flag=[False, True], week=[3, 1, 2])
    earlier = read(frame, categorical=["k"], time="week")
    later = to.read_tasks(as_csv(tmp_path, frame.astype({"k": float})), like=earlier)
    for old, new in zip(earlier, later, strict=True):
        assert (old.X.tolist(), old.y.tolist()) == (new.X.tolist(), new.y.tolist())


def test_a_class_that_comes_late_is_reported():
    frame = table(y=["no"] * 18 + ["yes"] * 6, week=list(range(24)))
    assert "only in the later half" in " ".join(read(frame, time="week").notes)
    assert "only in the later half" not in " ".join(read(frame.assign(y=["no", "yes"] * 24), time="week").notes)
