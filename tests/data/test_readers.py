"""Files as people save them read as clean ones, and every doubtful case follows its rule."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat

import taskorder as to
from taskorder.data import prepared
from tests.support import raw_file, real, runs

ROWS = [
    ["Shop", "Price", "Colour", "Sold"],
    ["007", "1.5", "red", "10"],
    ["NA", "1234.25", "blé", "20"],
    ["007", "-3", "blé", "30"],
    ["NA", "0.125", "red", "45"],
]
CLEAN = "".join(",".join(row) + "\n" for row in ROWS)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def check(tasks):
    assert (tasks.names, tasks.loss) == (["007", "NA"], "squared")
    assert [task.X.tolist() for task in tasks] == [[[1.5, 0, 1], [-3, 1, 0]], [[1234.25, 1, 0], [0.125, 0, 1]]]
    assert [task.y.tolist() for task in tasks] == [[10, 30], [20, 45]]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return to.read_tasks(tmp_path / "table.csv", **{"task": "shop", "target": "sold"} | options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SEMICOLONS,
        "sep=;\r\n" + SEMICOLONS.replace("1234", "1.234").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("0.125,red", "0.125,\uff52ed.").replace("007,-3", "007\0,-3"),
        "Sales, by shop\n\n" + CLEAN.replace("\n", "\n,,,\n\n") + "Source: the tills\n",
        CLEAN.replace(",", " , ").replace("Shop", "SHOP").replace("\n", ",\r"),
        CLEAN.replace("1234.25", '"1,234.25"').replace("-3", "\u22123").replace("0.125,red", "0.125,RED"),
        CLEAN + "Total,1232.875,,105\n",
        CLEAN.replace("007,-3", "Shop,Price,Colour,Sold\n007,-3"),
    ],
)
def test_text_files_as_people_save_them(read, content):
    check(read(content))


def test_every_kind_of_source(tmp_path):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0]).astype({"Price": float, "Sold": int})
    check(to.read_tasks(frame, "shop", "sold"))
    check(to.read_tasks(frame.set_index("Shop"), "shop", "sold"))
    frame.to_parquet(tmp_path / "a.parquet")
    check(to.read_tasks(tmp_path / "a.parquet", "shop", "sold"))

    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in [["A title"], [], ROWS[0], *frame.to_numpy().tolist()]:
        sheet.append(row)
    sheet["A4"], sheet["A4"].number_format = 7, "000"
    book.save(tmp_path / "a.xlsx")
    check(to.read_tasks(tmp_path / "a.xlsx", "shop", "sold"))

    (tmp_path / "folder").mkdir()
    frame[frame.Shop == "007"].drop(columns="Shop").to_csv(tmp_path / "folder/007.csv", index=False)
    frame[frame.Shop == "NA"][["Sold", "Colour", "Price"]].to_csv(tmp_path / "folder/NA.tsv", sep="\t", index=False)
    check(tasks := to.read_tasks(tmp_path / "folder", target="sold"))
    prepared.save(tasks, tmp_path / "prepared.parquet")
    check(to.read_tasks(tmp_path / "prepared.parquet"))


def test_matlab_cells_in_either_layout(tmp_path):
    X, Y = np.empty((2, 2), dtype=object)
    X[:], Y[:] = [np.arange(6, dtype=np.uint8).reshape(2, 3) + 200] * 2, [np.array([-1, 1, 1])] * 2
    savemat(tmp_path / "a.mat", {"X": X, "Y": Y})
    tasks = to.read_tasks(tmp_path / "a.mat", exclude=["x1"])
    assert (tasks.loss, tasks[0].X.tolist(), tasks[0].y.tolist()) == ("logistic", [[203], [204], [205]], [0, 1, 1])
    with pytest.raises(to.TaskOrderError, match="Unknown cell array 'Z'"):
        to.read_tasks(tmp_path / "a.mat", target="Z")


@pytest.mark.parametrize(("no", "yes"), [("0", "1"), ("-1", "1"), ("no", "Yes"), ("FALSE", "TRUE")])
def test_two_valued_targets_mean_classification(read, no, yes):
    content = f"shop,x,sold\na,1,{yes}\na,5,{no}\nb,2,{no}\n"
    tasks = read(content)
    assert (tasks.loss, tasks[0].y.tolist()) == ("logistic", [1, 0])
    assert "Tasks with one class are learned, but have no AUC: b." in tasks.notes
    assert "Tasks with fewer than 4 rows are kept, but their scores are unreliable: a, b." in tasks.notes
    assert read(content, loss="squared").loss == "squared"


def test_features_can_be_chosen_excluded_or_made_categories(read):
    assert read(CLEAN, features=["price"]).features == read(CLEAN, exclude="colour").features == ("Price",)
    assert read(CLEAN, features=["price"], categorical=["price"]).features[0] == "Price=-3"


def test_ids_are_left_out_and_reported_unless_asked_for(read):
    content = ",shop,Pupil ID,name,x,sold\n" + "".join(f"{i},{i % 3},{7 * i},n{i},{i % 5},{i * i}\n" for i in range(30))
    tasks = read(content)
    assert tasks.features == ("x",)
    assert sum("looks like an ID" in note for note in tasks.notes) == 3
    assert read(content, features=["pupil_id"]).features == ("Pupil ID",)


def test_rows_are_dropped_only_when_asked(read):
    tasks = read(CLEAN + "NA,,red,1\nlast,inf,red,1\n", missing="drop")
    check(tasks)
    assert "Left out 2 rows where 'Price' is empty or infinite." in tasks.notes
    assert "Left out tasks with no complete row: last." in tasks.notes


def test_an_ambiguous_number_is_settled_by_the_option(read):
    content = "shop;x;sold\na;1.234;1\na;2.500;2\na;7;3\n"
    assert [read(content, decimal=mark)[0].X[0, 0] for mark in ".,"] == [1.234, 1234]
    with pytest.raises(to.TaskOrderError, match=r"Row 2, column 'x': '1.234' may hold decimals or thousands"):
        read(content)
    with pytest.raises(to.TaskOrderError, match="may hold decimals"):  # NaN proves no decimal point
        read(content + "a;7;NaN\n", missing="drop")


def test_other_spellings_and_missing_classes_are_reported(read):
    tasks = read("shop,gene,sold\na,AA,yes\na,Aa,no\na,b,NA\nb,b,no\n", missing="drop")
    assert [task.y.tolist() for task in tasks] == [[1, 0], [0]]
    assert "In 'gene', taken as other spellings of a category: Aa." in tasks.notes
    assert "Left out 1 rows where 'sold' is empty or infinite." in tasks.notes


def test_a_frames_own_column_labels_will_do():
    frame = pd.DataFrame([[1, 0.5, 7, 2.0], [2, 1.5, 8, 3.0], [1, 2.5, 3, 5.0]])
    assert to.read_tasks(frame, task=0, target=3, features=frame.columns[1:3]).features == ("1", "2")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("-3", ""), "Row 4, column 'Price': the cell is empty"),
        (CLEAN.replace("-3", "N/A"), "Row 4, column 'Price': the cell is empty"),
        (CLEAN.replace("-3", "inf"), "Row 4, column 'Price': the cell is infinite"),
        ("\n" + CLEAN.replace("-3", "three"), "Row 5, column 'Price': 'three' is not a number"),
        (CLEAN.replace("NA,0", ",0"), "Row 5, column 'Shop': the cell is empty"),
        (CLEAN.replace("1.5", "1,5"), "Row 2 has 5 cells"),
        (CLEAN.replace("red", '"red', 1), "stray quotation mark"),
        (CLEAN.replace("Sold", "Units"), "Unknown column 'sold'. Valid: Shop, Price, Colour, Units"),
        (CLEAN.replace("Colour", "Price"), "2 columns are named 'Price'"),
        (
            "shop,x,sold\na,1,low\na,2,mid\na,3,low\nb,1,top\n",
            r"Row 3, column 'sold': the class 'mid' has 1 of the rows",
        ),
        ("shop,x,sold\na,1,2\nb,2,2\n", "always 2"),
        ("shop,sold\na,1\nb,2\n", "No column is left"),
        ("shop,x,sold\n", "no rows"),
        ("", "empty"),
        ("shop,x,sold\n" + "".join(f"a,c{i % 600},{i}\n" for i in range(1800)), "600 categories, and the limit is 500"),
        ("shop,sold," + ",".join(map(str, range(2049))) + "\na" + ",1" * 2050, "features is 2,049"),
    ],
    ids=lambda value: value[:40],
)
def test_refusals_name_the_place_and_the_cause(read, content, message):
    with pytest.raises(to.TaskOrderError, match=message):
        read(content)


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".mat", ".feather", ".dta", ".npz", ".csv.gz"])
def test_a_broken_file_is_named(tmp_path, suffix):
    (path := tmp_path / f"a{suffix}").write_text(CLEAN)
    with pytest.raises(to.TaskOrderError, match="cannot be read"):
        to.read_tasks(path, "shop", "sold")


@pytest.mark.parametrize(
    ("name", "shape"),
    [("land_mine", (29, 9, 14820)), ("london_schools", (139, 27, 15362)), ("computer_survey", (190, 13, 3800))],
)
def test_the_papers_data_sets_have_their_published_sizes(name, shape):
    tasks = real(name)
    assert (len(tasks), len(tasks.features), sum(map(len, tasks))) == shape


def test_london_schools_as_a_csv_gives_the_same_tasks_and_results(tmp_path):
    tasks = real("london_schools")
    frames = [pd.DataFrame(t.X, columns=tasks.features).assign(school=t.name, score=t.y) for t in tasks]
    pd.concat(frames).to_csv(tmp_path / "schools.csv", index=False)
    for other in (
        to.read_tasks(tmp_path / "schools.csv", "school", "score"),
        to.read_tasks(raw_file("london_schools")),
    ):
        assert (other.names, other.features, other.loss) == (tasks.names, tasks.features, tasks.loss)
        assert all(np.array_equal(a.X, b.X) and np.array_equal(a.y, b.y) for a, b in zip(tasks, other, strict=True))
        assert np.array_equal(runs(other, "infomax", repeats=1)[0].curve, runs(tasks, "infomax", repeats=1)[0].curve)
