"""The command line. Results go to standard output, and messages to standard error."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import taskorder
from taskorder.errors import TaskOrderError

if TYPE_CHECKING:
    from taskorder.advice.request import Request

app = typer.Typer(
    help="Which order of tasks is best for a lifelong learner, by how much, and how sure that is.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _option(text: str, metavar: str, **options: Any) -> Any:
    return typer.Option(help=text, metavar=metavar, **options)


_READING = (
    "task",
    "target",
    "features",
    "exclude",
    "categorical",
    "loss",
    "missing",
    "decimal",
    "encoding",
    "sheet",
    "classes_per_task",
    "time",
    "group",
    "components",
)
_LEARNERS = "those in `taskorder list`, file.py:Class and module:Class. Default: auto, which suits the tasks"
Source = Annotated[
    str,
    typer.Argument(
        metavar="FILE",
        help="A table (such as CSV, Parquet or xlsx), a folder, a .mat file, or a data set's name.",
    ),
]
Task = Annotated[str | None, _option("The column that says which task a row belongs to.", "COLUMN")]
Target = Annotated[str | None, _option("The column to predict.", "COLUMN")]
Features = Annotated[str | None, _option("Use only these columns.", "A,B")]
Exclude = Annotated[str | None, _option("Leave these columns out.", "A,B")]
Categorical = Annotated[str | None, _option("Columns whose numbers are only codes.", "A,B")]
Time = Annotated[
    str | None,
    _option("Train on earlier rows, and test on later ones. Default: dates that the target follows.", "COLUMN|none"),
]
Group = Annotated[
    str | None, _option("Keep a subject's rows on one side of a split. Default: an ID that recurs.", "COLUMN|none")
]
Components = Annotated[int | None, _option("Project the features on so many principal components.", "N")]
Loss = Annotated[str | None, _option("Default: logistic if the target has two values.", "squared|logistic")]
Missing = Annotated[str | None, _option("What to do with rows that have empty cells. Default: refuse.", "refuse|drop")]
Decimal = Annotated[str | None, _option("The decimal mark, where the file leaves it open.", ".|,")]
Encoding = Annotated[str | None, _option("Such as cp1250. Default: UTF-8, UTF-16 or Windows-1252.", "NAME")]
Sheet = Annotated[str | None, _option("The sheet of a workbook.", "NAME")]
ClassesPerTask = Annotated[
    str | None, _option("With no task column: so many classes to a task, or the groups listed.", "N|a+b,c+d")
]
Protocol = Annotated[str, _option("The goal: to serve new tasks soon, or to keep all tasks.", "transfer|retention")]
Heads = Annotated[
    str, _option("Where tasks differ in their classes: one head, one for each, or one over all.", "shared|task|class")
]
K = Annotated[int | None, _option("ELLA's components in the shared basis. Default: tuned.", "N")]
Ridge = Annotated[str | None, _option("ELLA's penalty on single-task fits, such as 0.5 or e^-1. Default: tuned.", "X")]
Mu = Annotated[str | None, _option("ELLA's penalty on codes. Default: tuned.", "X")]
Lam = Annotated[str | None, _option("ELLA's penalty on the basis, lambda. Default: tuned.", "X")]
Scale = Annotated[
    bool | None,
    typer.Option("--scale/--no-scale", help="Standardise. Default: yes, but not split_*, or a shipped set for ELLA."),
]
Seed = Annotated[int, _option("The master seed.", "N", min=0)]


@contextmanager
def _request(options: dict[str, Any]) -> Iterator["Request"]:
    """What was inferred may be the cause of a fault, so it is then said before it."""
    from taskorder.advice.request import Request
    from taskorder.commands.common import Terminal, is_named, name_of, read, say

    source, listener = options["source"], Terminal()
    tasks = read(source, {key: options[key] for key in _READING})
    listener.notes += () if is_named(source) else tasks.notes
    ella = {key: options[key] for key in ("k", "ridge", "mu", "lam")}
    settings = {key: options[key] for key in ("scale", "seed", "protocol", "heads")}
    try:
        yield Request(tasks, **settings, ella=ella, listener=listener, dataset=name_of(source))
    except TaskOrderError:
        for note in listener.notes:
            say(note)
        raise


def _version(asked: bool) -> None:
    if asked:
        print(f"taskorder {taskorder.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def order(
    context: typer.Context,
    source: Source,
    task: Task = None,
    target: Target = None,
    orderer: Annotated[
        str | None,
        _option(
            "See `taskorder list`, or give mine.py:function. Default: lookahead; for retention, rehearsal.", "NAME"
        ),
    ] = None,
    learner: Annotated[str | None, _option(f"One of {_LEARNERS}.", "NAME")] = None,
    goal: Annotated[str | None, _option("Order the others for the sake of this one task.", "TASK")] = None,
    protocol: Protocol = "transfer",
    heads: Heads = "shared",
    classes_per_task: ClassesPerTask = None,
    features: Features = None,
    exclude: Exclude = None,
    categorical: Categorical = None,
    time: Time = None,
    group: Group = None,
    components: Components = None,
    loss: Loss = None,
    missing: Missing = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    k: K = None,
    ridge: Ridge = None,
    mu: Mu = None,
    lam: Lam = None,
    scale: Scale = None,
    reduce: Annotated[
        bool, typer.Option(help="For speed, project more than 100 features on 32, if little is lost.")
    ] = True,
    seed: Seed = 0,
) -> None:
    """Print the order to learn your tasks in, as CSV, and say what it is worth.

    The columns are rank, task and score. A score is the orderer's own, at the step that picked the task. Standard
    error then says what to do, what that is worth and how sure it is, and last what was inferred from the data.
    """
    from taskorder.advice.advise import advice_on
    from taskorder.commands.common import say

    with _request(context.params) as request:
        say(str(advice_on(request, learner, orderer, goal, reduce)))


@app.command()
def compare(
    context: typer.Context,
    source: Source,
    out: Annotated[Path, _option("The folder for the report and the results.", "DIR")],
    task: Task = None,
    target: Target = None,
    orderers: Annotated[
        str | None, _option("Default: those of the quick preset, or of the retention preset.", "A,B")
    ] = None,
    learners: Annotated[str | None, _option(f"Any of {_LEARNERS}.", "A,B")] = None,
    splits: Annotated[int, _option("Splits into training and test rows. A verdict needs 10.", "N", min=1)] = 10,
    repeats: Annotated[int | None, _option("Runs on each split. Default: 10; for retention, 2.", "N", min=1)] = None,
    cores: Annotated[int | None, _option("Default: all.", "N", min=1)] = None,
    protocol: Protocol = "transfer",
    heads: Heads = "shared",
    classes_per_task: ClassesPerTask = None,
    features: Features = None,
    exclude: Exclude = None,
    categorical: Categorical = None,
    time: Time = None,
    group: Group = None,
    components: Components = None,
    loss: Loss = None,
    missing: Missing = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    k: K = None,
    ridge: Ridge = None,
    mu: Mu = None,
    lam: Lam = None,
    scale: Scale = None,
    seed: Seed = 0,
) -> None:
    """Run the benchmark on your tasks: does the order matter?

    Run it again with more orderers, splits or repeats, and only the new work is done.
    """
    from taskorder.commands.compare import compare
    from taskorder.names import split_list

    names = {"orderers": split_list(orderers or ""), "learners": split_list(learners or "")}
    with _request(context.params) as request:
        compare(request, source, names | {"splits": splits, "repeats": repeats}, out, cores)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(context: typer.Context) -> None:
    """Run the whole workflow in this folder.

    A config.yaml here overrides the defaults. Everything after `run` goes to Snakemake, as in:
    taskorder run --cores 8 --config preset=paper
    """
    from taskorder.commands.workflow import snakemake

    os.execv(sys.executable, snakemake(context.args))


@app.command("list")
def list_() -> None:
    """List the orderers, the learners and the data sets."""
    from taskorder.data.catalog import CATALOG
    from taskorder.plugins import LEARNERS, ORDERERS

    sections = {"Orderers": ORDERERS.descriptions(), "Learners": LEARNERS.descriptions()}
    sections["Data sets"] = {name: entry.about for name, entry in CATALOG.items()}
    for title, lines in sections.items():
        print(title, *(f"  {name:19} {text}" for name, text in lines.items()), sep="\n")


def main() -> None:
    try:
        app(prog_name="taskorder")
    except (TaskOrderError, OSError) as error:
        sys.exit(f"taskorder: {error}")
    except MemoryError:
        sys.exit("taskorder: Out of memory. Choose fewer features or a lower k.")
