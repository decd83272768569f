"""The command line. Results go to standard output, and messages to standard error."""

import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import taskorder
from taskorder.core.errors import TaskOrderError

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


_LEARNERS = "those in `taskorder list`, file.py:Class and module:Class. Default: auto, which suits the tasks"
_FILE = "A table (such as CSV, Parquet or xlsx), a folder, a .mat file, or a data set's name."
Source = Annotated[str, typer.Argument(metavar="FILE", help=_FILE)]

# The options that `order` and `compare` share: the type, the placeholder and the help of each.
_READING = {
    "task": (str, "COLUMN", "The column that says which task a row belongs to."),
    "target": (str, "COLUMN", "The column to predict."),
    "classes_per_task": (str, "N|a+b,c+d", "With no task column: so many classes to a task, or the groups listed."),
    "features": (str, "A,B", "Use only these columns."),
    "exclude": (str, "A,B", "Leave these columns out."),
    "categorical": (str, "A,B", "Columns whose numbers are only codes."),
    "time": (str, "COLUMN|none", "Train on earlier rows, and test on later. Default: dates that the target follows."),
    "group": (str, "COLUMN|none", "Keep a subject's rows on one side of a split. Default: an ID that recurs."),
    "components": (int, "N", "Project the features on so many principal components."),
    "loss": (str, "squared|logistic", "Default: logistic if the target has two values."),
    "missing": (str, "refuse|drop", "What to do with rows that have empty cells. Default: refuse."),
    "decimal": (str, ".|,", "The decimal mark, where the file leaves it open."),
    "encoding": (str, "NAME", "Such as cp1250. Default: UTF-8, UTF-16 or Windows-1252."),
    "sheet": (str, "NAME", "The sheet of a workbook."),
}
_ELLA = {
    "k": (int, "N", "ELLA's components in the shared basis. Default: tuned."),
    "ridge": (str, "X", "ELLA's penalty on single-task fits, such as 0.5 or e^-1. Default: tuned."),
    "mu": (str, "X", "ELLA's penalty on codes. Default: tuned."),
    "lam": (str, "X", "ELLA's penalty on the basis, lambda. Default: tuned."),
}
_SETTINGS = {
    "protocol": (str, "transfer|retention", "The goal: to serve new tasks soon, the default, or to keep all tasks."),
    "heads": (str, "shared|task|class", "One head for all tasks, the default; one for each; or one over all classes."),
    "scale": (bool, "", "Standardise. Default: yes, but not split_*, or a shipped set for ELLA."),
    "seed": (int, "N", "The master seed. Default: 0."),
}


def _with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads a command's options from its signature. There, these take the place of `**shared`."""
    *own, _ = inspect.signature(command).parameters.values()
    for name, (kind, metavar, text) in (_READING | _SETTINGS | _ELLA).items():
        annotation = Annotated[kind | None, _option(text, metavar, min=0 if name == "seed" else None)]  # type: ignore[valid-type]
        own.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    vars(command)["__signature__"] = inspect.Signature(own)
    return command


@contextmanager
def _request(source: str, options: dict[str, Any]) -> Iterator["Request"]:
    """What was inferred may be the cause of a fault, so it is then said before it."""
    from taskorder.advice.request import Request
    from taskorder.commands.common import Terminal, is_named, name_of, read, say

    listener = Terminal()
    tasks = read(source, {key: options[key] for key in _READING})
    listener.notes += () if is_named(source) else tasks.notes
    ella = {key: options[key] for key in _ELLA}
    settings = {key: options[key] for key in _SETTINGS if options[key] is not None}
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
@_with_shared_options
def order(
    source: Source,
    orderer: Annotated[
        str | None,
        _option(
            "See `taskorder list`, or give mine.py:function. Default: lookahead; for retention, rehearsal.", "NAME"
        ),
    ] = None,
    learner: Annotated[str | None, _option(f"One of {_LEARNERS}.", "NAME")] = None,
    goal: Annotated[str | None, _option("Order the others for the sake of this one task.", "TASK")] = None,
    reduce: Annotated[
        bool, typer.Option(help="For speed, project more than 100 features on 32, if little is lost.")
    ] = True,
    **shared: Any,
) -> None:
    """Print the order to learn your tasks in, as CSV, and say what it is worth.

    The columns are rank, task and score. A score is the orderer's own, at the step that picked the task. For a
    whole-order search, it is what the learner retains of that task in the end. Standard error then says what to do,
    what that is worth and how sure it is, and last what was inferred from the data.
    """
    from taskorder.advice.advise import advice_on
    from taskorder.commands.common import say

    with _request(source, shared) as request:
        say(str(advice_on(request, learner, orderer, goal, reduce)))


@app.command()
@_with_shared_options
def compare(
    source: Source,
    out: Annotated[Path, _option("The folder for the report and the results.", "DIR")],
    orderers: Annotated[
        str | None, _option("Default: those of the quick preset, or of the retention preset.", "A,B")
    ] = None,
    learners: Annotated[str | None, _option(f"Any of {_LEARNERS}.", "A,B")] = None,
    splits: Annotated[int, _option("Splits into training and test rows. A verdict needs 10.", "N", min=1)] = 10,
    repeats: Annotated[int | None, _option("Runs on each split. Default: 10; for retention, 2.", "N", min=1)] = None,
    cores: Annotated[int | None, _option("Default: all.", "N", min=1)] = None,
    **shared: Any,
) -> None:
    """Run the benchmark on your tasks: does the order matter?

    Run it again with more orderers, splits or repeats, and only the new work is done.
    """
    from taskorder.commands.compare import compare
    from taskorder.core.names import split_list

    names = {"orderers": split_list(orderers or ""), "learners": split_list(learners or "")}
    with _request(source, shared) as request:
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
    from taskorder.core.plugins import LEARNERS, ORDERERS
    from taskorder.data.catalog import CATALOG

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
