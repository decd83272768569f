"""A random table, saved in each format and written in each style, reads back the same."""

import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat

import taskorder as to

SEEDS = range(4)
NAMES = ["007", "NA", "Zoë", "a, b", "1e3", "x;y", "日本", "1152921504606846977"]
LEVELS = ["arm 1", "mid 50%", "blé", "None", "B2", "a b"]
ROWS = 40


def random_table(seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "shop": rng.choice(rng.choice(NAMES, 4, replace=False), ROWS),
            "price": (rng.normal(size=ROWS) * 10.0 ** rng.integers(0, 7)).round(2),
            "count": rng.integers(-5000, 5000, ROWS),
            "kind": rng.choice(rng.choice(LEVELS, 3, replace=False), ROWS),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, ROWS), "D"),
            "sales": rng.normal(size=ROWS).round(6),
        }
    )


def check(source, table, by_name=False, **options):
    """Against pandas' own coding of the table."""
    tasks = to.read_tasks(source, **{"task": "shop", "target": "sales"} | options, features=list(table)[1:-1])
    numbers = table.assign(day=(table.day - pd.Timestamp(0)).dt.days)
    coded = pd.get_dummies(numbers, columns=["kind"], prefix_sep="=")
    if "emb" in table:
        coded = coded.drop(columns="emb").join(pd.DataFrame(list(table.emb)).rename(columns="emb[{}]".format))
    order = sorted if by_name else list
    assert order(tasks.names) == order(table.shop.unique())
    assert set(tasks.features) == set(coded) - {"shop", "sales"}
    for name, rows in coded.groupby("shop"):
        assert np.array_equal(tasks[name].X, rows[list(tasks.features)].astype(float))
        assert np.array_equal(tasks[name].y, rows.sales)


def npz(table, path):
    arrays = {name: np.array(cells.tolist()) for name, cells in table.items() if name != "day"}
    np.savez(path, day=table.day.to_numpy(), **arrays)


FORMATS = {
    **{f"a.csv{end}": lambda t, path: t.to_csv(path, index=False) for end in ("", ".gz", ".bz2", ".xz", ".zip")},
    "commas.csv": lambda t, path: t.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig"),
    "wide.txt": lambda t, path: t.to_csv(path, sep="\t", encoding="utf-16"),
    "r.tsv": lambda t, path: t.to_csv(path, sep="\t", index_label=False),
    "a.parquet": pd.DataFrame.to_parquet,
    "indexed.parquet": lambda t, path: t.astype({"kind": "category"}).set_index("shop").to_parquet(path),
    "decimals.parquet": lambda t, path: t.assign(price=t.price.map(repr).map(Decimal)).to_parquet(path),
    "a.feather": pd.DataFrame.to_feather,
    "a.dta": lambda t, path: t.to_stata(path, version=118),
    "a.xlsx": pd.DataFrame.to_excel,
    "a.npz": npz,
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format(tmp_path, name):
    for table in map(random_table, SEEDS):
        FORMATS[name](table, tmp_path / name)
        check(tmp_path / name, table)


@pytest.mark.parametrize("seed", SEEDS)
def test_frames_and_folders(tmp_path, seed):
    table = random_table(seed)
    for frame in (table, table.convert_dtypes(), table.convert_dtypes(dtype_backend="pyarrow"), table.astype(object)):
        check(frame, table)
    table.to_parquet(tmp_path / "by_shop", partition_cols=["shop"])
    check(tmp_path / "by_shop", table, by_name=True)
    for folder in ("parts.parquet", "tasks"):
        (tmp_path / folder).mkdir()
    for part in range(2):
        table[20 * part :][:20].to_parquet(tmp_path / f"parts.parquet/part-{part}.parquet")
    (tmp_path / "parts.parquet/_SUCCESS").touch()
    check(tmp_path / "parts.parquet", table)
    for (name, rows), ending in zip(table.groupby("shop"), (".csv", ".csv.gz", ".parquet", ".feather"), strict=True):
        FORMATS[f"a{ending}"](rows.drop(columns="shop").reset_index(drop=True), tmp_path / f"tasks/{name}{ending}")
    check(tmp_path / "tasks", table, by_name=True, task=None)


@pytest.mark.parametrize("name", ["a.parquet", "a.feather", "a.npz", "a.csv"])
def test_vectors(tmp_path, name):
    for seed in SEEDS:
        table = random_table(seed)
        table.insert(2, "emb", np.random.default_rng(seed).normal(size=(ROWS, 3 + seed)).tolist())
        FORMATS[name](table, tmp_path / name)
        check(tmp_path / name, table)


def european(text):
    return text.translate(str.maketrans(".,", ",."))


NUMBERS = {
    "thousands": "{:,.2f}".format,
    "spaces": lambda value: european(f"{value:,.2f}").replace(".", "\u202f"),
    "points": lambda value: european(f"{value:,.2f}"),
    "rupees": "₹{:,.2f}".format,
    "euros": lambda value: european(f"{value:.2f} €"),
    "percent": "{:.2f}%".format,
    "exponent": "{:.12E}".format,
}


@pytest.mark.parametrize("style", NUMBERS)
def test_numbers_as_people_write_them(tmp_path, style):
    for table in map(random_table, SEEDS):
        table.assign(price=table.price.map(NUMBERS[style])).to_csv(tmp_path / "a.csv")
        check(tmp_path / "a.csv", table)


@pytest.mark.parametrize("style", ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT%H:%M:%SZ"])
def test_dates_as_people_write_them(tmp_path, style):
    for table in map(random_table, SEEDS):
        table.to_csv(tmp_path / "a.csv", date_format=style)
        check(tmp_path / "a.csv", table)


@pytest.mark.parametrize("seed", SEEDS)
def test_typed_merged_and_written_cells_in_one_workbook(tmp_path, seed):
    table, book = random_table(seed).sort_values("shop", ignore_index=True), openpyxl.Workbook()
    book.active.append(list(table))
    for row, (shop, price, count, kind, day, sales) in enumerate(table.itertuples(index=False)):
        typed = [price, day] if row % 3 else [european(f"{price:.2f}"), f"{day:%Y-%m-%d}"]
        book.active.append([shop, typed[0], count, kind, typed[1], sales])
    for _, rows in table.groupby("shop"):
        book.active.merge_cells(f"A{rows.index[0] + 2}:A{rows.index[-1] + 2}")
    book.save(tmp_path / "a.xlsx")
    check(tmp_path / "a.xlsx", table)


@pytest.mark.parametrize("mark", ["", "NA", "#NULL!", "#DIV/0!", "."])
def test_marks_for_missing_cells(tmp_path, mark):
    for seed in SEEDS:
        table = random_table(seed)
        gaps = table.astype({"price": str, "sales": str})
        gaps.loc[:24, "price"], gaps.loc[25, "sales"] = mark, mark
        gaps.to_csv(tmp_path / "a.csv")
        check(tmp_path / "a.csv", table[26:], by_name=True, missing="drop")


@pytest.mark.parametrize("grid", [(1, 6), (6, 1), (2, 3), (3, 2)])
def test_matlab_grids(tmp_path, grid):
    rng, (X, Y) = np.random.default_rng(0), np.empty((2, *grid), dtype=object)
    rows = [rng.normal(size=(5 + i, 4)) for i in range(6)]
    for i, each in enumerate(rows):
        X[i % grid[0], i // grid[0]], Y[i % grid[0], i // grid[0]] = each[:, 1:], each[:, :1]
    savemat(tmp_path / "a.mat", {"X": X, "Y": Y})
    for task, each in zip(to.read_tasks(tmp_path / "a.mat"), rows, strict=True):
        assert np.array_equal(np.column_stack([task.y, task.X]), each)


def test_durations_count_in_days_and_other_types_are_refused_by_name():
    table = random_table(0).assign(wait=datetime.timedelta(hours=36))
    assert set(to.read_tasks(table, "shop", "sales", features=["wait"])[0].X.ravel()) == {1.5}
    with pytest.raises(to.TaskOrderError, match="column 'wait': a cell of the type dict cannot be read"):
        to.read_tasks(table.assign(wait=[{"a": 1}] * ROWS), "shop", "sales", features=["wait"])


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.libsvm", lambda _, path: path.write_text("1 1:0.5 2:0.3\n0 1:0.2 2:0.1\n")),
        ("a.yaml", lambda _, path: path.write_text("- name: a\n  price: 2\n")),
        ("a.tex", lambda _, path: path.write_text("name & price \\\\\na & 2")),
        ("a.html", pd.DataFrame.to_html),
        ("a.pkl", pd.DataFrame.to_pickle),
        ("a.orc", pd.DataFrame.to_orc),
        ("a.npy", lambda t, path: np.save(path, t.price)),
        ("a.xls", lambda _, path: path.write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504))),
    ],
)
def test_a_format_that_is_not_read_is_named_as_such(tmp_path, name, save):
    save(random_table(0), tmp_path / name)
    with pytest.raises(to.TaskOrderError, match="Its format is not read"):
        to.read_tasks(tmp_path / name, "shop", "sales")


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_limits_count_what_was_chosen(tmp_path, name):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 2100))).add_prefix("x")
    FORMATS[name](table := table.assign(shop=list("ab" * 4), sales=range(8)), tmp_path / name)
    assert to.read_tasks(tmp_path / name, "shop", "sales", features=["x0", "x1"]).features == ("x0", "x1")
    assert len(to.read_tasks(tmp_path / name, "shop", "sales", components=3).features) == 3
    with pytest.raises(to.TaskOrderError, match="features is 2,100"):
        to.read_tasks(tmp_path / name, "shop", "sales")
