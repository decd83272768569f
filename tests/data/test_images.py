"""Folders, zips and tables of images, with the encoder that needs no model."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import taskorder as to
from taskorder.core import limits
from tests.contents import COLOURS, image_files, picture, saved, write_files
from tests.in_process import InProcess
from tests.support import raw_file
from tests.workflow import NUMBERS

TWO_TASKS = {"photo/cat": "red", "photo/dog": "green", "sketch/cat": "blue", "sketch/dog": "grey"}
FILES = image_files(TWO_TASKS)
LITTER = {".DS_Store": b"x", "photo/cat/._0.png": b"x", "__MACOSX/photo/cat/0.png": b"x", "photo/Thumbs.db": b"x"}


def zipped(path, files, top=""):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(top + name, content)
    return path


def read(source, **options):
    return to.read_tasks(source, encoder="pixels", **options)


def contents(tasks):
    return {task.name: (task.X.tolist(), [tasks.classes[int(y)] for y in task.y]) for task in tasks}


def test_a_row_holds_its_own_files_pixels(tmp_path):
    tasks = read(write_files(tmp_path, FILES))
    assert (tasks.names, tasks.classes) == (["photo", "sketch"], ("cat", "dog"))
    for task in tasks:
        expected = [COLOURS[TWO_TASKS[f"{task.name}/{tasks.classes[int(y)]}"]] for y in task.y]
        np.testing.assert_allclose(255 * task.X.reshape(12, -1, 3).mean(axis=1), expected, atol=4)


def table(root, cell):
    rows = [(cell(name), *name.split("/")[:2]) for name in FILES]
    return pd.DataFrame(rows, columns=["file", "kind", "animal"])


def as_csv(root, cell=str):
    table(root, cell).to_csv(write_files(root, FILES) / "labels.csv", index=False)
    return root / "labels.csv"


def as_parquet(root):
    table(root, lambda name: {"bytes": FILES[name], "path": name}).to_parquet(root / "t.parquet")
    return root / "t.parquet"


FORMS = {
    "litter": lambda root: write_files(
        root, FILES | LITTER | {"README.md": b"x", "cover.png": FILES["photo/cat/0.png"]}
    ),
    "zip": lambda root: zipped(root / "a.ZIP", FILES | LITTER),
    "zip with a top folder": lambda root: zipped(root / "a.zip", FILES | {"LICENSE.txt": b"x"}, top="data/"),
    "top folder and a cover": lambda root: write_files(
        root, {f"data/{name}": each for name, each in FILES.items()} | {"cover.png": FILES["photo/cat/0.png"]}
    ),
    "zip from Windows": lambda root: zipped(root / "a.zip", {n.replace("/", "\\"): c for n, c in FILES.items()}),
}
TABLES = {
    "paths": as_csv,
    "full paths": lambda root: as_csv(root, lambda name: root / name),
    "paths from Windows": lambda root: as_csv(root, lambda name: name.replace("/", "\\")),
    "bytes": as_parquet,
    "images": lambda root: table(write_files(root, FILES), lambda name: Image.open(root / name).copy()),
}


@pytest.mark.parametrize("form", [*FORMS, *TABLES])
def test_every_form_gives_the_tasks_of_the_clean_folder(tmp_path, form):
    (root := tmp_path / "other").mkdir()
    found = read(FORMS[form](root)) if form in FORMS else read(TABLES[form](root), task="kind", target="animal")
    assert contents(found) == contents(read(write_files(tmp_path / "clean", FILES)))


def turned(image):
    (exif := Image.Exif())[0x0112] = 6
    return saved(image.transpose(Image.Transpose.ROTATE_90), exif=exif)


def transparent(image):
    hidden = np.array(image.convert("RGBA"))
    hidden[np.array(image) == 255] = 0
    return Image.fromarray(hidden)


MODES = {
    "grey": saved,
    "one bit": lambda image: saved(image.convert("1")),
    "palette": lambda image: saved(image.convert("P")),
    "palette with a transparent colour": lambda image: saved(
        image.point(lambda v: v and 9).convert("P"), transparency=9
    ),
    "transparent": lambda image: saved(transparent(image)),
    "grey and transparent": lambda image: saved(transparent(image).convert("LA")),
    "16 bits": lambda image: saved(Image.fromarray(np.array(image).astype(np.uint16) * 257)),
    "CMYK": lambda image: saved(image.convert("CMYK"), "TIFF"),
    "larger": lambda image: saved(image.resize((64, 48), Image.Resampling.NEAREST), "BMP"),
    "turned": turned,
}


@pytest.mark.parametrize("mode", MODES)
def test_every_mode_gives_the_same_pixels(tmp_path, mode):
    pixels = 255 * (np.random.default_rng(0).random((16, 16)) < 0.5).astype(np.uint8)
    pixels[0, :4] = 100 if mode == "16 bits" else 0
    write_files(tmp_path, FILES | {"photo/cat/0.png": MODES[mode](Image.fromarray(pixels))})
    np.testing.assert_allclose(read(tmp_path)["photo"].X[0], pixels.repeat(3) / 255, atol=1e-6)


@pytest.mark.parametrize(
    ("first", "second", "target", "classes"),
    [
        ("character01 character02", "character01 character02", None, 4),
        ("character01 character02", "character01 character02", "class", 2),
        ("1 2", "1 2 3", None, 5),
        ("0 1", "0 1", None, 2),
        ("n0144 n0153", "n0144 n0153", None, 2),
        ("cat dog", "cat dog", "task/class", 4),
        ("a A", "na none", None, 4),
    ],
)
def test_which_classes_of_one_name_are_different(tmp_path, first, second, target, classes):
    folders = {f"{task}/{name}": "red" for task, names in (("x", first), ("y", second)) for name in names.split()}
    assert len(read(zipped(tmp_path / "a.zip", image_files(folders)), target=target).classes) == classes


@pytest.mark.parametrize("splits", [[""], ["train/", "test/"], ["all/train/", "all/val/"]])
def test_folders_of_classes_are_dealt(tmp_path, splits):
    write_files(tmp_path, image_files({split + colour: colour for split in splits for colour in COLOURS}))
    tasks = read(tmp_path, classes_per_task=2)
    assert (tasks.names, len(tasks[0])) == (["blue+green", "grey+red"], 12 * len(set(splits) - {"test/"}))
    with pytest.raises(to.TaskOrderError, match="--classes-per-task"):
        read(tmp_path)


def test_copies_of_an_image_are_one_group(tmp_path):
    tasks = read(write_files(tmp_path, FILES | {"sketch/cat/9.png": FILES["photo/cat/0.png"]}))
    groups = np.concatenate([task._groups for task in tasks])
    assert (groups[0] == groups[18], len(set(groups))) == (True, 24)


@pytest.mark.parametrize("pack", [write_files, lambda root, files: zipped(root / "a.zip", files)])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FILES["photo/cat/0.png"][:200], "photo/dog/3.png cannot be read"),
        (b"", "photo/dog/3.png cannot be read"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "photo/dog/3.png cannot be read"),
        (saved(Image.new("1", (9_000, 9_000))), "pixels of photo/dog/3.png is 81,000,000"),
        (saved(Image.new("1", (1, 900))), "sides of photo/dog/3.png is 900"),
    ],
    ids=["cut", "empty", "PostScript", "large", "thin"],
)
def test_a_bad_image_is_named(tmp_path, pack, content, message):
    with pytest.raises(to.TaskOrderError, match=message):
        read(pack(tmp_path, FILES | {"photo/dog/3.png": content}))


def test_a_zip_that_is_too_large_is_refused_before_anything_is_unpacked(tmp_path, monkeypatch):
    path = zipped(tmp_path / "a.zip", FILES)
    monkeypatch.setattr(limits, "UNPACKED", (total := sum(map(len, FILES.values()))) - 1)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(to.TaskOrderError, match=f"is {total:,}"):
        read(path)


def test_a_path_that_is_not_there_is_named_with_its_row(tmp_path):
    path = as_csv(tmp_path)
    (tmp_path / "photo/cat/2.png").unlink()
    with pytest.raises(to.TaskOrderError, match=r"Row 4, column 'file': 'photo/cat/2.png'"):
        read(path, task="kind", target="animal")


def test_a_folder_of_tables_may_hold_a_plot(tmp_path):
    write_files(
        tmp_path, {"a.csv": b"x,y\n1,2\n2,5\n3,3", "b.csv": b"x,y\n1,7\n4,1", "plots/a.png": FILES["photo/cat/0.png"]}
    )
    assert to.read_tasks(tmp_path, target="y").features == ("x",)


def test_a_later_folder_and_the_model_take_new_images(tmp_path):
    folders = {"x/c1": "red", "x/c2": "green", "y/c1": "blue", "y/c2": "grey"}
    tasks = read(write_files(tmp_path / "first", image_files(folders, 12)))
    later = to.read_tasks(write_files(tmp_path / "later", image_files({"y/c2": "grey"}, 2)), like=tasks)
    assert (later.names, later.classes[int(later[0].y[0])]) == (["y"], "y/c2")
    model = to.advise(tasks, "linear[pull=0.1]", heads="task", budget=2).model
    new = [picture("blue", 999, (50, 30)), tmp_path / "later/y/c2/0.png", str(tmp_path / "later/y/c2/1.png")]
    assert np.take(tasks.classes, model.predict(new, task="y")).tolist() == ["y/c1", "y/c2", "y/c2"]


def test_an_edit_to_an_image_that_a_table_names_reads_it_again(tmp_path):
    entry = {"name": "pets", "path": as_csv(tmp_path).name, "task": "kind", "target": "animal", "encoder": "pixels"}
    config = {"protocol": "retention", "learners": ["linear"], "orderers": ["random"], "landscape": 0, "splits": 1}
    project = InProcess(tmp_path, config=config | {"datasets": [entry]})
    assert "prepare" in project.run(NUMBERS).rules
    assert project.results.provenance["datasets"]["pets"]["encoders"] == {"file": {"name": "pixels", "revision": ""}}
    assert not project.run("-n", NUMBERS).rules
    write_files(tmp_path, {"photo/cat/0.png": saved(picture("blue"))})
    assert "prepare" in project.run(NUMBERS).rules
    assert not project.run("-n", NUMBERS).rules


def test_omniglot_as_it_is_published():
    tasks = read(raw_file("omniglot"))
    assert {task.name: len(set(task.y)) for task in tasks} == {
        "Balinese": 24,
        "Early_Aramaic": 22,
        "Greek": 24,
        "Korean": 40,
        "Latin": 26,
    }
    assert (len(tasks.classes), sum(map(len, tasks))) == (136, 2_720)


@pytest.mark.parametrize("splits", [("training_set", "test_set"), ("seg_train/seg_train", "seg_test/seg_test")])
def test_splits_under_longer_names_are_no_tasks(tmp_path, splits):
    files = image_files({f"{split}/{colour}": colour for split in splits for colour in COLOURS})
    write_files(tmp_path, files | {"test/unlabelled.png": saved(picture("red"))})
    tasks = to.read_tasks(tmp_path, classes_per_task=2, encoder="pixels")
    assert (tasks.names, list(map(len, tasks))) == (["blue+green", "grey+red"], [12, 12])


def test_a_domain_may_lack_its_zero_and_a_readme_is_no_table(tmp_path):
    folders = {f"{task}_train/{n}": "red" for task, first in (("mnist", 0), ("svhn", 1)) for n in range(first, 3)}
    write_files(tmp_path, image_files(folders) | {"README.txt": b"My photos, taken in 2024."})
    assert to.read_tasks(tmp_path, encoder="pixels").classes == ("0", "1", "2")
    assert len(to.read_tasks(tmp_path, target="task/class", encoder="pixels").classes) == 5


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_levels_of_no_known_range_are_refused(tmp_path, dtype):
    levels = Image.fromarray(np.arange(256).reshape(16, 16).astype(dtype))
    write_files(tmp_path, image_files({"a/x": "red", "b/y": "blue"}) | {"a/x/scan.tif": saved(levels, "TIFF")})
    with pytest.raises(to.TaskOrderError, match=r"scan\.tif .*8 or 16 bits"):
        to.read_tasks(tmp_path, encoder="pixels")


def test_half_a_zip_is_called_damaged(tmp_path):
    (tmp_path / "photos.zip").write_bytes(b"PK\3\4" + bytes(99))
    with pytest.raises(to.TaskOrderError, match="damaged zip"):
        to.read_tasks(tmp_path / "photos.zip")
