"""No score is reused in silence after a change that may matter, and no run stops for one that cannot."""

import json
import os
import shutil

import pytest

import taskorder as to
from tests.pipeline.trainer.test_trainings import printed_order
from tests.support import ROOT

pytestmark = pytest.mark.slow  # each makes several whole runs
NEVER_RUN = "\ndef never_run(task, root):\n    {}\n"


def write(user, files):
    for name, text in files.items():
        (user.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (user.folder / name).write_text(text)


def with_option(user, command, option):
    user.set(**{command: [*user.spec[command][:2], f"-X{option}", *user.spec[command][2:]]})


@pytest.fixture(autouse=True)
def two_tasks(user):
    user.set(tasks=["a", "b"])


@pytest.fixture
def run(order):
    """One order of the two tasks. It gives what was said."""
    return lambda *options, ok=True: order("--budget=2", *options, ok=ok)[1]


@pytest.mark.parametrize(
    ("code", "files", "edited"),
    [
        ('open("conf/config.yaml")', {}, "conf/config.yaml"),
        ('hydra.main(config_path="conf", config_name="config")', {"conf/config.yaml": ""}, "conf/model/small.yaml"),
        ('hydra.main(config_path=".", config_name="settings")', {}, "settings.yaml"),
        ('os.system("python inner.py --fast")', {}, "inner.py"),
        ('run(["python", "inner.py"])', {"inner.py": "import deeper"}, "deeper.py"),
        ('run(["python", "-m", "tools.inner"])', {}, "tools/inner.py"),
        ('run(["./launch"])', {"launch": "#!/bin/sh\nRscript $HERE/fit.R", "fit.R": "read.csv('x.csv')"}, "x.csv"),
        ('open("run.yaml")', {"run.yaml": "rows: my-data/part"}, "my-data/part/0.csv"),
        ('open(f"{root}/rows/{task}.jsonl")', {}, "rows/a.jsonl"),
        ('open(root + "/my rows.csv")', {}, "my rows.csv"),
        ('open(task + ".csv")', {}, "b.csv"),
        ('open("rows")', {}, "rows/chat_logs/seq.out"),
        ('run(["sh", "tools/go.sh"])', {"tools/go.sh": 'cd "$(dirname "$0")/.."; cat x.txt'}, "x.txt"),
        ("import mine", {}, "src/mine/__init__.py"),
    ],
)
def test_an_edit_to_a_file_that_the_script_may_read_stops_the_run(user, run, code, files, edited):
    user.append("train.py", NEVER_RUN.format(code))
    write(user, files | {edited: "1"})
    run()
    write(user, {edited: "2"})
    user.calls()
    assert edited in run(ok=False)
    assert user.calls() == []


@pytest.mark.parametrize("change", ["edit", "add", "remove", "through a link"])
def test_both_ways_on_after_a_change_in_a_folder_that_a_command_names(user, run, change):
    write(user, {"data/a.csv": "1", "data/b.csv": "1", "far/c.csv": "1"})
    (user.folder / "data/link").symlink_to("../far")
    with_option(user, "train", "data=data")
    run()
    shutil.copytree(user.folder / "out", user.folder / "copy")
    if change == "remove":
        (user.folder / "data/a.csv").unlink()
    else:
        write(user, {{"edit": "data/a.csv", "add": "data/more.csv", "through a link": "far/c.csv"}[change]: "2"})
    user.calls()
    assert "--changes" in run("--dry-run", ok=False)
    for out, answer, trainings in (("out", "retrain", 2), ("copy", "reuse", 0)):
        run(f"--out={out}", f"--changes={answer}")
        assert len(user.trained()) == trainings
        run(f"--out={out}")
        assert user.calls() == []


@pytest.mark.parametrize(
    ("options", "files", "edited"),
    [
        ({"train": "config={task}.json"}, {"a.json": '{"rows": "corpus/1.txt"}', "corpus/1.txt": "1"}, "corpus/1.txt"),
        ({"train": "data=data", "score": "data=data/{task}.json"}, {"data/a.json": "1"}, "data/a.json"),
        ({"train": "data=data"}, {"data/all.txt": "1"}, "data/a.txt"),
    ],
)
def test_files_that_are_named_for_a_task(user, run, options, files, edited):
    user.set(score=[*user.spec["score"][:3], "score", "{model}", "{split}", "{task}"])
    for command, option in options.items():
        with_option(user, command, option)
    write(user, files)
    run()
    write(user, {edited: "2"})
    assert edited in run(ok=False)


def test_a_file_that_the_command_wrote_once_is_watched_from_then_on(user, run):
    user.append("train.py", NEVER_RUN.format('open("conf.yaml")'))
    user.append("trouble.tmp", "if not os.path.exists('conf.yaml'): open('conf.yaml', 'w').write('default')")
    assert "conf.yaml" in run()
    run()
    write(user, {"conf.yaml": "edited"})
    assert "conf.yaml" in run(ok=False)
    run("--changes=reuse")
    run()
    assert len(user.trained()) == 2


def test_undoing_an_edit_finds_the_old_scores_again(user, run):
    user.append("train.py", NEVER_RUN.format('open("conf.yaml")'))
    winners = []
    for text in "1212":
        write(user, {"conf.yaml": text})
        run(*["--changes=retrain"] * (len(winners) == 1))
        winners.append(user.winner)
    assert len(user.trained()) == 4
    assert winners[:2] == winners[2:] != [winners[0]] * 2


def test_a_change_that_only_scoring_may_see_trains_only_what_was_deleted(user, run):
    with_option(user, "score", "data=data")
    write(user, {"data/test.csv": "1"})
    run()
    winner = user.winner
    write(user, {"data/test.csv": "2"})
    user.calls()
    run("--changes=retrain")
    assert [call["command"] for call in user.calls()].count("scores") == 4
    assert user.winner == winner


def test_logs_caches_outputs_and_unrelated_files_stop_nothing(user, run):
    with_option(user, "train", "data=data")
    with_option(user, "train", "output=stats")
    user.append("train.py", NEVER_RUN.format('"history.txt", "args.yaml", "/tmp", "logs", f"{task}s", "/", "."'))
    user.append("train.py", NEVER_RUN.format('open("notes", "a"), Path("plot.py").write_text("")'))
    write(user, {"data/a.csv": "1", "history.txt": "of earlier runs", "args.yaml": "", "notes": "1", "plot.py": "1"})
    user.append(
        "trouble.tmp",
        "os.makedirs('stats', exist_ok=True)\n"
        "for name in ('history.txt', 'args.yaml', 'data/tokens.bin', f'stats/{os.getpid()}.json'):\n"
        " open(name, 'a').write('more')",
    )
    run()
    user.calls()
    changed = "notes plot.py new.yaml history.txt data/tokens.bin stats/mine.json logs/1.txt data/run.log"
    changed += " data/.DS_Store data/cache/x data/cache-12ab.arrow data/README.md"
    write(user, dict.fromkeys(changed.split(), "2"))
    os.utime(user.folder / "data/a.csv", (0, 0))
    run()
    assert user.calls() == []


def test_the_files_of_a_new_task_stop_nothing_but_are_watched_from_then_on(user, order):
    with_option(user, "train", "data=data")
    write(user, {"data/a.csv": "1", "data/b.csv": "1"})
    winner = printed_order(order("--budget=2")[0])
    user.set(tasks=["a", "b", "c"])
    write(user, {"data/c.csv": "1"})
    options = "--budget=3", f"--orderer=given[order={'|'.join(winner)}]"
    order(*options)
    assert len(user.trained()) == 3
    write(user, {"data/c.csv": "2"})
    assert "data/c.csv" in order(*options, ok=False)[1]


def test_a_config_may_be_mended_while_nothing_is_stored(user, run):
    user.append("trouble.tmp", "int(open('conf.yaml').read())")
    user.append("train.py", NEVER_RUN.format('open("conf.yaml")'))
    write(user, {"conf.yaml": "wrong"})
    run(ok=False)
    write(user, {"conf.yaml": "1"})
    run()
    assert len(user.checkpoints) == 1


@pytest.mark.parametrize(("name", "jobs", "trainings"), [("conf.yaml", (1, 2), 3), ("rows.csv", (1,), 4)])
def test_an_edit_during_a_run_is_not_taken_for_the_commands_output(user, order, name, jobs, trainings):
    user.append("train.py", NEVER_RUN.format(f"open('{name}')"))
    write(user, {name: "1"})
    edit = f"if command == 'train' and open('calls').read().count('train') in {jobs}: open('{name}', 'a').write('2')"
    user.append("trouble.tmp", edit)
    assert name in order("--budget=4", ok=False)[1]
    assert len(user.trained()) == trainings
    assert "--changes" in order("--budget=4", ok=False)[1]


@pytest.fixture
def released(user):
    """A trainer with two result folders of release 0.3.0."""
    write(user, json.loads((ROOT / "tests/format3/trainer.json").read_text()))


@pytest.mark.parametrize(
    ("out", "options"), [("searched", ["--budget=24"]), ("checked", ["--budget=32", "--orderer=rehearsal[budget=12]"])]
)
def test_a_folder_of_the_last_release_resumes_without_a_training(user, released, order, out, options):
    (winner,) = user.folder.glob(f"{out}/trainings/checkpoints/*")
    printed, said = order(*options, f"--out={out}")
    assert user.calls() == []
    assert printed_order(printed) == json.loads((winner / "model.json").read_text())["order"]
    assert str(winner.relative_to(user.folder)) in said

    write(user, {"conf.yaml": "edited"})
    assert "conf.yaml" in order(*options, f"--out={out}", ok=False)[1]
    order("--budget=4", f"--out={out}", "--changes=retrain")
    assert (len(user.trained()), (winner / "model.json").exists()) == (4, True)


def test_an_interrupted_search_of_the_last_release_stays_within_its_budget(user, released, order):
    scorings = {file: json.loads(file.read_text()) for file in user.folder.glob("searched/trainings/scores/*")}
    order("--budget=24", "--out=searched")
    last = list(to.load_results(user.folder / "searched").landscape.order.iloc[-1])
    for file, scoring in scorings.items():
        if scoring["order"] == last:
            file.unlink()
    order("--budget=24", "--out=searched")
    assert user.trained() == [(0, *last[: end + 1]) for end in range(4)]


def test_an_edit_since_the_last_release_ran_is_seen(user, released, order):
    os.utime(user.folder / "conf.yaml", (2**32, 2**32))
    assert "conf.yaml" in order("--budget=24", "--out=searched", ok=False)[1]
