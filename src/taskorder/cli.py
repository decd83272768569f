"""The command line. Results go to standard output, and messages to standard error."""

import atexit
import gc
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
_FILE = "A table, a folder of tables or images, a zip of images, a .mat file, or a data set. A trainer needs none."
Source = Annotated[str | None, typer.Argument(metavar="[FILE]", help=_FILE)]

# The options that `order` and `compare` share: the type, the placeholder and the help of each.
_READING = {
    "task": (str, "COLUMN", "The column that says which task a row belongs to."),
    "target": (str, "COLUMN", "The column to predict."),
    "classes_per_task": (str, "N|4,3,3|a+b,c+d", "With no task column: so many classes to each task, or the groups."),
    "first": (list[str], "TASK|none", "Start every order with it. Repeat it for more. Default: a larger first size."),
    "text": (str, "COLUMN", "A column of texts to encode. Default: free text, if nothing else is a feature."),
    "images": (str, "COLUMN", "A column of images' paths. Default: such a column, if nothing else is a feature."),
    "encoder": (str, "NAME", "A Hugging Face model or its folder, words, or pixels. Default: MiniLM, or DINOv2."),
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
_WORK = {
    "trainer": (list[str], "FILE", "A trainer.yaml: your own commands train and score. It implies retention."),
    "budget": (int, "N", "The most trainings. It implies retention. Default, per task: a trainer's 3, a class's 11."),
    "changes": (str, "retrain|reuse", "Your answer when a trainer stops because a file may have changed the scores."),
    "cores": (int, "N", "For the workflow. Default: all, and a trainer's jobs run one at a time."),
    "profile": (str, "NAME", "Send the workflow's jobs to a cluster: slurm, generic, or your own profile."),
}
_LEAST = {"seed": 0, "budget": 1, "cores": 1}
DryRun = Annotated[bool, typer.Option("--dry-run", help="With a trainer or a budget: say the cost, and stop.")]


def _with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads a command's options from its signature. There, these take the place of `**shared`."""
    *own, _ = inspect.signature(command).parameters.values()
    for name, (kind, metavar, text) in (_WORK | _READING | _SETTINGS | _ELLA).items():
        annotation = Annotated[kind | None, _option(text, metavar, min=_LEAST.get(name))]  # type: ignore[valid-type]
        own.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    vars(command)["__signature__"] = inspect.Signature(own)
    return command


@contextmanager
def _request(source: str | None, options: dict[str, Any], dry_run: bool = False) -> Iterator["Request"]:
    """What was inferred may be the cause of a fault, so it is then said before it."""
    from taskorder.advice.request import Request
    from taskorder.commands.common import Terminal, name_of, read, say

    _refuse({"changes": options["changes"]}, "needs a --trainer")
    if source is None:
        raise TaskOrderError("Give a FILE with your tasks, or a --trainer that lists them.")
    listener = Terminal(dry_run)
    tasks = read(source, {key: options[key] for key in _READING})
    listener.notes += () if tasks._shipped else tasks.notes
    ella = {key: options[key] for key in _ELLA}
    settings = {key: options[key] for key in _SETTINGS if options[key] is not None}
    try:
        yield Request(tasks, **settings, ella=ella, listener=listener, dataset=name_of(source))
    except TaskOrderError:
        for note in listener.notes:
            say(note)
        raise


def _refuse(options: dict[str, Any], why: str) -> None:
    for name in (name for name, value in options.items() if value not in (None, False, [])):
        raise TaskOrderError(f"--{name.replace('_', '-')} {why}. Leave it out.")


def _at_most_one(option: str, values: list[str] | None) -> str | None:
    """Return the option's value. Of several, the last would count and the others be dropped in silence."""
    if values and len(values) > 1:
        raise TaskOrderError(f"--{option} is given {len(values)} times, and this command takes one. Run it for each.")
    return values[0] if values else None


def _few_runs(
    source: str | None,
    settings: dict[str, Any],
    out: Path | None,
    as_order: bool,
    dry_run: bool,
    options: dict[str, Any],
) -> None:
    """With a trainer or a budget. `settings` are keys of the config."""
    from taskorder.commands.common import reading_options
    from taskorder.commands.few_runs import with_trainer, within_budget

    settings |= {key: options[key] for key in ("trainer", "budget")}
    if not options["trainer"]:
        _refuse(
            {"profile": options["profile"]},
            "needs a --trainer here, since a learner within a budget runs in this process",
        )
        with _request(source, options | {"protocol": options["protocol"] or "retention"}) as request:
            return within_budget(request, str(source), settings, out, as_order, dry_run)
    _refuse({"learner": settings["learners"]} | {key: options[key] for key in _ELLA}, "is not for a --trainer")
    reading = {key: options[key] for key in _READING}
    settings["changes"] = options["changes"]
    settings["first"] = None if source else reading.pop("first")
    _refuse({} if source else reading, "is for reading a FILE")
    given = {
        key: value
        for key, value in (settings | {key: options[key] for key in _SETTINGS}).items()
        if value not in (None, [])
    }
    out = out or Path("results", Path(options["trainer"]).stem)
    reading = reading_options(source, reading) if source else {}
    with_trainer(source, reading, given, out, as_order, dry_run, options["cores"], options["profile"])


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
    source: Source = None,
    orderer: Annotated[
        list[str] | None,
        _option(
            "See `taskorder list`, or give mine.py:function. Default: lookahead; for retention, rehearsal.", "NAME"
        ),
    ] = None,
    learner: Annotated[list[str] | None, _option(f"One of {_LEARNERS}.", "NAME")] = None,
    goal: Annotated[str | None, _option("Order the others for the sake of this one task.", "TASK")] = None,
    reduce: Annotated[
        bool, typer.Option(help="For speed, project more than 100 features on 32, if little is lost.")
    ] = True,
    out: Annotated[Path | None, _option("A folder for the results. A trainer's default is in results/.", "DIR")] = None,
    dry_run: DryRun = False,
    **shared: Any,
) -> None:
    """Print the order to learn your tasks in, as CSV, and say what it is worth.

    The columns are rank, task and score. A score is the orderer's own, at the step that picked the task. For a
    whole-order search, it is what the learner retains of that task in the end. Standard error then says what to do,
    what that is worth and how sure it is, and last what was inferred from the data.
    """
    shared["trainer"] = _at_most_one("trainer", shared["trainer"])
    only_orderer = _at_most_one("orderer", orderer)
    only_learner = _at_most_one("learner", learner)
    if shared["trainer"] or shared["budget"]:
        _refuse({"goal": goal}, "is for the transfer protocol, and under retention every task counts")
        settings = {
            "orderers": [only_orderer] if only_orderer else [],
            "learners": [only_learner] if only_learner else [],
        }
        return _few_runs(source, settings, out, True, dry_run, shared)
    from taskorder.commands.order import order

    _refuse({"profile": shared["profile"]}, "needs a --trainer here")
    with _request(source, shared, dry_run) as request:
        order(request, only_learner, only_orderer, goal, reduce, out)


@app.command()
@_with_shared_options
def compare(
    out: Annotated[Path, _option("The folder for the report and the results.", "DIR")],
    source: Source = None,
    orderers: Annotated[
        list[str] | None, _option("Default: those of the quick preset, or of the retention preset.", "A,B")
    ] = None,
    learners: Annotated[list[str] | None, _option(f"Any of {_LEARNERS}.", "A,B")] = None,
    splits: Annotated[
        int | None, _option("Splits into training and test rows. Default: 10, which a verdict needs.", "N", min=1)
    ] = None,
    repeats: Annotated[int | None, _option("Runs on each split. Default: 10; for retention, 2.", "N", min=1)] = None,
    dry_run: DryRun = False,
    **shared: Any,
) -> None:
    """Run the benchmark on your tasks: does the order matter?

    Run it again with more orderers, splits or repeats, and only the new work is done.
    """
    from taskorder.core.names import split_list

    shared["trainer"] = _at_most_one("trainer", shared["trainer"])
    settings: dict[str, Any] = {"repeats": repeats}
    settings["orderers"] = split_list(",".join(orderers or ()))
    settings["learners"] = split_list(",".join(learners or ()))
    if shared["trainer"] or shared["budget"]:
        _refuse({"splits": (splits or 1) > 1}, "is not for a trainer or a budget, which have one split")
        return _few_runs(source, settings, out, False, dry_run, shared)
    from taskorder.commands.compare import compare
    from taskorder.commands.workflow import placed

    _refuse({"dry_run": dry_run}, "needs a --trainer or a --budget here")
    with _request(source, shared) as request:
        where = placed(shared["cores"], shared["profile"]) or ["--cores=all"]
        compare(request, str(source), settings | {"splits": splits}, out, where)


@app.command()
def report(
    source: Annotated[Path, typer.Argument(metavar="FILE", help="A table of scores.")],
    out: Annotated[Path, _option("The folder for the report and the results.", "DIR")],
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="The scores are errors or losses.")
    ] = False,
    scale: Annotated[
        list[str] | None, _option("What the scores are out of: all, or a task's or learner's. Repeat it.", "N|NAME=N")
    ] = None,
    test_rows: Annotated[
        int | None, _option("How many test rows a task has. Default: 20, so that luck is not understated.", "N", min=1)
    ] = None,
    decimal: Annotated[str | None, _option(_READING["decimal"][2], ".|,")] = None,
    encoding: Annotated[str | None, _option(_READING["encoding"][2], "NAME")] = None,
    sheet: Annotated[str | None, _option(_READING["sheet"][2], "NAME")] = None,
) -> None:
    """Report on orders that you have run yourself: what is retained, and how much is due to order and to seed.

    FILE has the columns learner, run, step, trained, task and score, and perhaps seed. A row holds the score of one
    task, after the step at which another was trained. In place of task and score, there may be a column for each task.
    """
    from taskorder.commands.few_runs import report

    units = {"lower_is_better": lower_is_better, "scales": scale or ()}
    report(source.expanduser(), out, test_rows, units | {"decimal": decimal, "encoding": encoding, "sheet": sheet})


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
    gc.set_threshold(200_000)  # or a short command spends much of its time collecting, during imports and at its exit
    atexit.register(gc.freeze)
    try:
        app(prog_name="taskorder")
    except (TaskOrderError, OSError) as error:
        sys.exit(f"taskorder: {error}" if str(error) else 1)
    except MemoryError:
        sys.exit("taskorder: Out of memory. Choose fewer features or a lower k.")
