"""The command line, as a user runs it."""

import io
import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
import typer

import taskorder as to
from taskorder.advice.request import Request
from taskorder.advice.setup import Setup
from taskorder.advice.tuning import Tuning
from taskorder.cli import app, main
from taskorder.commands.options import Group
from taskorder.commands.terminal import Terminal
from taskorder.core.params import params_text
from taskorder.experiment.simulate import simulate
from taskorder.report.files import save_tables
from taskorder.report.outcome import Outcome
from taskorder.report.tables import Bold, Table
from tests import truth
from tests.data.test_table_options import wide
from tests.support import EFFECTS, ROOT, toy
from tests.workflow import wait_for

SHOPS = [str(ROOT / "examples/shops.csv"), "--task=shop", "--target=sales"]
CELL = ["--k=2", "--ridge=1", "--mu=e^-5", "--lam=0.01"]
AWKWARD = [
    "a_b 5% & #1",
    "$x^2$ {y} \\z",
    "<script>alert(1)</script>",
    "=1+1",
    "Zoë Łódź 日本",
    "[a] *b* |c| ~\"d\" 'e'",
]
FILE = "=a_b % & #$ {x} \\ é <script>;touch hacked.csv"


def taskorder(*arguments, cwd=None):
    done = subprocess.run([sys.executable, "-m", "taskorder", *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    return done


def test_the_command_and_python_give_one_answer(tmp_path, monkeypatch):
    done = taskorder("order", *map(str, SHOPS), cwd=tmp_path)
    table = pd.read_csv(io.StringIO(done.stdout))
    assert list(table.columns) == ["rank", "task", "score"]
    assert (list(table["rank"]), table.task.nunique()) == (list(range(1, 25)), 24)
    assert "Regression on 'sales'" in done.stderr
    assert all(float(f"{score:.4g}") == score for score in table.score)

    (tmp_path / "order.csv").write_text(done.stdout)
    monkeypatch.chdir(tmp_path)
    tasks = to.read_tasks(SHOPS[0], task="shop", target="sales")
    advice = to.advise(tasks)
    assert advice.order == list(table.task)
    assert done.stderr.partition("Notes")[0].strip() == str(advice).partition("Notes")[0].strip()
    assert to.order_tasks(tasks, "given[file=order.csv]", to.ELLA()) == list(table.task)


def test_help_shows_examples_first_and_then_every_option_once_in_a_group(command):
    for name, declared in typer.main.get_command(app).commands.items():
        if name in ("run", "list"):
            continue
        text = command(name, "--help")[0]
        options = [each.opts[0] for each in declared.params if each.param_type_name == "option"]
        before, _, grouped = text.partition(f"\n{Group.DATA}:")
        assert f"taskorder {name} " in before.partition("Examples:")[2]
        assert sorted(re.findall(r"^  (--[\w-]+)", grouped, re.M)) == sorted([*options, "--help"])
        assert re.findall(r"^  (--[\w-]+)", text.partition(f"{Group.OTHER}:")[2], re.M) == ["--help"]


def test_only_a_terminal_gets_wrapped_lines_and_its_paths_stay_whole(monkeypatch, capsys):
    outcome = Outcome(findings=[], comparisons=["many words " * 20], files=[f"Checkpoint: {'a folder/' * 20}"])
    Terminal().show(outcome)
    piped = capsys.readouterr().out
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    Terminal().show(outcome)
    *answer, path = capsys.readouterr().out.splitlines()
    assert outcome.comparisons[0] in piped
    assert max(map(len, answer)) <= 40
    assert path == outcome.files[0]
    assert " ".join([*answer, path]).split() == piped.split()


def test_a_downgraded_chardet_is_named(command, monkeypatch):
    monkeypatch.setattr("chardet.__version__", "5.2.0")
    assert "chardet 5.2.0" in command("order", *map(str, SHOPS), ok=False)[1]


def test_awkward_names_stay_text_and_the_targets_scale_changes_nothing(tmp_path, command, compare_in_process):
    frame = pd.read_csv(SHOPS[0])
    frame["shop"] = frame.shop.replace({f"shop {i + 1:02}": name for i, name in enumerate(AWKWARD)})
    (tmp_path / "mine.py").write_text(
        "def scores(view): return [view.tasks[t].name[0] != 's' for t in view.candidates]"
    )
    summaries, file = [], FILE
    for factor in (1000, 0.001):
        frame.assign(sales=frame.sales * factor).to_csv(tmp_path / file, index=False)
        out = tmp_path / f"out {{{factor}}} $x & 'y'"
        options = ["--orderers=mine.py", "--splits=2", "--repeats=3", *CELL, f"--out={out}"]
        command("compare", file, *SHOPS[1:], *options)
        summaries.append(to.load_results(out).summary)
    assert list(summaries[0].average) == pytest.approx(list(summaries[1].average))
    assert list(summaries[0].last_performance) == pytest.approx(list(1e6 * summaries[1].last_performance))
    assert (summaries[0].dataset[0], pd.read_csv(out / "summary.csv").dataset[0]) == (file, "'" + file)
    assert "<script" not in (out / "report.html").read_text()

    order = pd.read_csv(io.StringIO(command("order", file, *SHOPS[1:], "--orderer=mine.py", *CELL)[0]))
    assert set(order.task[:6]) == {name.replace("=", "'=") for name in AWKWARD}

    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed, so the tables were not compiled")
    save_tables(out / "tables/names", Table(" ".join(AWKWARD), AWKWARD[:2], [[[n, Bold(n)] for n in AWKWARD]], AWKWARD))
    save_tables(
        out / "tables/long", Table("Long", ["a", "b"], [[["x", "1"]] * size for size in (5, 100, 30)], ["Note"] * 60)
    )
    assert (out / "tables/long.tex").read_text().count("x & 1") == 135
    tables = "".join(rf"\input{{tables/{name}}}" for name in ("best", "orderers", "table1", "table2", "names", "long"))
    for packages in ("booktabs", "booktabs,graphicx"):
        (out / "main.tex").write_text(
            rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}{tables}\end{{document}}"
        )
        done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "main"], cwd=out, capture_output=True)
        assert done.returncode == 0, done.stdout
        assert b"too large for page" not in done.stdout


def test_order_keeps_its_order_and_verdicts_in_a_folder(tmp_path, command):
    printed = command("order", *SHOPS, *CELL, "--out=out")[0]
    assert (tmp_path / "out/order.csv").read_text() == printed
    assert json.loads((tmp_path / "out/verdicts.json").read_text())[0]["learner"] == "ella"
    (tmp_path / "out/order.csv").write_text("edited")
    assert "order.csv" in command("order", *SHOPS, *CELL, "--out=out", ok=False)[1]


def test_order_and_compare_choose_alike_for_each_learner(tmp_path, command, compare_in_process, no_report):
    options, learners = [*SHOPS, "--ridge=1", "--mu=e^-5", "--lam=e^-5"], ("ella", "random_effects")
    runs = ["--orderers=diversity", "--splits=5", "--repeats=1", "--out=out"]
    printed = command("compare", *options, *runs, f"--learners={','.join(learners)}")[0]
    assert {f"Decision for {name}" for name in learners} <= set(printed.splitlines())
    results = to.load_results(tmp_path / "out")
    cells = {name: about["cell"] for name, about in results.provenance["datasets"]["shops.csv"]["learners"].items()}
    assert cells["ella"]["k"] <= 5  # there are five features
    best = results.grid.sort_values("performance").learner.iloc[-1]
    said = command("order", *options, "--learner=auto")[1]
    assert f"Chose the learner {best}" in said
    assert f"chose {params_text(cells[best])} from" in said
    assert f"chose {params_text(cells['ella'])} from 10 settings" in command("order", *options)[1]


@pytest.mark.parametrize("data", [[*SHOPS, "--ridge=1"], ["synthetic", "--ridge=1", "--components=4"]])
def test_compare_with_auto_tunes_once_and_as_the_workflow_would(
    data, tmp_path, command, compare_in_process, no_report, monkeypatch
):
    tuned = []

    def noting(tasks, learner, orderer, scenario, param_grid, seed, purpose, *others, **options):
        if purpose == "tuning" and learner.name in ("ella", "random_effects"):
            tuned.extend((learner.name, params_text(params)) for params in param_grid)
        return simulate(tasks, learner, orderer, scenario, param_grid, seed, purpose, *others, **options)

    for module in ("experiment.tuning", "pipeline.steps.simulate"):
        monkeypatch.setattr(f"taskorder.{module}.simulate", noting)
    runs = ["--orderers=random", "--splits=1", "--repeats=1"]
    command("compare", *data, *runs, "--learners=auto", "--out=auto")
    chosen = to.load_results(tmp_path / "auto")
    assert len(tuned) == len(set(tuned)) > len(chosen.grid)

    (learner,) = chosen.provenance["config"]["learners"]
    named = [option for option in data if learner == "ella" or option != "--ridge=1"]
    command("compare", *named, *runs, f"--learners={learner}", "--out=named")
    for frame in ("grid", "summary"):
        pd.testing.assert_frame_equal(getattr(chosen, frame), getattr(to.load_results(tmp_path / "named"), frame))


def test_order_and_compare_tune_on_the_same_sample_of_many_tasks(tmp_path, command, compare_in_process, no_report):
    tasks = toy(tasks=210, features=2, rows=4)
    rows = [pd.DataFrame(task.X[:6], columns=["a", "b"]).assign(y=task.y[:6], t=task.name) for task in tasks]
    pd.concat(rows).to_csv(tmp_path / "many.csv", index=False)
    runs = ["--learners=random_effects", "--orderers=random", "--splits=1", "--repeats=1", "--out=out"]
    command("compare", "many.csv", "--task=t", "--target=y", *runs)
    choice = Tuning(Setup(Request(), to.read_tasks(tmp_path / "many.csv", "t", "y"))).choice(EFFECTS)
    best = to.load_results(tmp_path / "out").grid.sort_values("performance").iloc[-1]
    assert (json.loads(best.cell), best.performance) == (choice.params, pytest.approx(choice.performance))


@pytest.mark.slow
def test_compare_in_an_awkward_folder_and_beside_a_cluster_profile(tmp_path, monkeypatch):
    """A second one with the same --out is refused, and leaves the first its data."""
    out = "out {1} $x & 'y'"
    (here := tmp_path / "a,b [1]" / out / "default").mkdir(parents=True)
    shutil.copy(SHOPS[0], here.parent.parent / FILE)
    (here := here.parent.parent).joinpath("order.txt").write_text("shop 07\n")
    monkeypatch.setenv("SNAKEMAKE_PROFILE", str(ROOT / "profiles/slurm"))
    (here / "sizes.py").write_text("def largest(view): return [len(view.tasks[t]) for t in view.candidates]")
    options = ["--orderers=given[file=order.txt],sizes:largest", "--splits=1", "--repeats=1", *CELL, f"--out={out}"]
    with ThreadPoolExecutor() as pool:
        first = pool.submit(taskorder, "compare", FILE, *SHOPS[1:], *options, cwd=here)
        wait_for(lambda: (here / out / ".taskorder/compare.json").exists() or first.done())
        monkeypatch.chdir(here)
        monkeypatch.setattr(sys, "argv", ["taskorder", "compare", *SHOPS[:2], "--target=price", *options])
        with pytest.raises(SystemExit, match="Another run is writing to out"):
            main()
    assert all(name in first.result().stdout for name in ("given[file=", "sizes:largest"))
    assert "Regression on 'sales'." in to.load_results(here / out).provenance["datasets"][FILE]["notes"]
    assert not list(tmp_path.glob("**/hacked.csv"))


def test_order_and_compare_agree_that_identical_tasks_look_alike(tmp_path, command, compare_in_process, no_report):
    truth.generated("identical", 0).to_csv(tmp_path / "same.csv", index=False)
    options = ["same.csv", "--task=task", "--target=y", *CELL]
    printed = command("compare", *options, "--orderers=lookahead", "--out=out")[0]
    (found,) = json.loads((tmp_path / "out/verdicts.json").read_text())
    assert to.load_results(tmp_path / "out").summary.verdict.iloc[-1] == "better"  # on the rows that it saw
    assert (found["dataset"], found["learner"], found["order"], found["reason"]) == ("same.csv", "ella", "no", "alike")
    assert command("order", *options)[1].strip().splitlines()[:3] == printed.splitlines()[:3]


def test_list_and_version():
    assert re.search(
        r"lookahead +The task after.*random_effects +Each task.*london_schools +139", taskorder("list").stdout, re.S
    )
    assert taskorder("--version").stdout == f"taskorder {to.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["order", "absent.csv"], "does not exist"),
        (["order", SHOPS[0]], "Name the task and the target column"),
        (["order", *SHOPS, "--k=9999"], "Lower k"),
        (["order", *SHOPS, *CELL, "--orderer=given[order=shop 1]"], "Unknown task in the given order, 'shop 1'"),
        (["order", *SHOPS, "--learner=random_effects", "--orderer=infomax"], "needs a basis"),
        (["order", *SHOPS, "--learner=random_effects", "--k=2"], "--k is a hyperparameter of ELLA"),
        (["compare", *SHOPS, "--learners=sklearn.naive_bayes:GaussianNB", "--out=out"], "it is a classifier"),
        (["compare", SHOPS[0], "--task=day", "--target=sales", "--exclude=shop", "--out=out"], "Too few tasks"),
    ],
)
def test_bad_input_gives_a_message_and_nothing_else(tmp_path, command, arguments, message):
    printed, said = command(*arguments, ok=False)
    assert message in said
    assert (printed, list(tmp_path.iterdir())) == ("", [])


def test_time_and_components_reach_the_benchmark(tmp_path, command, compare_in_process, no_report):
    wide().to_csv(tmp_path / "wide.csv.gz")
    options = ["wide.csv.gz", "--task=shop", "--target=sales", "--time=week", "--components=3", *CELL]
    assert len(command("order", *options)[0].splitlines()) == 7
    command("compare", *options, "--out=out", "--orderers=random", "--splits=2", "--repeats=1")
    alone = to.load_results(tmp_path / "out").summary.single_task
    # Sales grow by 1 a week for 20 weeks. Later weeks are 10 above the earlier ones, and random halves would be 6 off.
    assert alone.between(-11, -9).all()
