"""The command line: it declares the options, and turns them into a request. `commands/` carries that out.

A command's module is imported only when it runs, so that --help and --version are quick.
"""

import atexit
import gc
import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

import taskorder
from taskorder.advice.request import EllaOptions, Request, default_protocol
from taskorder.core.errors import AlreadyReported, TaskOrderError
from taskorder.core.names import split_list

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


class _Shared(NamedTuple):
    """An option of both `order` and `compare`."""

    kind: Any
    placeholder: str
    help: str
    least: int | None = None

    def declared(self) -> Any:
        return _option(self.help, self.placeholder, min=self.least)


_READING = {
    "task": _Shared(str, "COLUMN", "The column that says which task a row belongs to."),
    "target": _Shared(str, "COLUMN", "The column to predict."),
    "classes_per_task": _Shared(
        str, "N|4,3,3|a+b,c+d", "With no task column: so many classes to each task, or the groups."
    ),
    "first": _Shared(
        list[str],
        "TASK|none",
        "Start every order with it. Repeat it for more. By default, a first task with more classes stays first.",
    ),
    "text": _Shared(str, "COLUMN", "A column of texts to encode. Default: free text, if nothing else is a feature."),
    "images": _Shared(
        str, "COLUMN", "A column of images' paths. Default: such a column, if nothing else is a feature."
    ),
    "encoder": _Shared(
        str, "NAME", "A Hugging Face model or its folder, words, or pixels. Default: MiniLM, or DINOv2."
    ),
    "features": _Shared(str, "A,B", "Use only these columns."),
    "exclude": _Shared(str, "A,B", "Leave these columns out."),
    "categorical": _Shared(str, "A,B", "Columns whose numbers are only codes."),
    "time": _Shared(
        str, "COLUMN|none", "Train on earlier rows, and test on later. Default: dates that the target follows."
    ),
    "group": _Shared(str, "COLUMN|none", "Keep a subject's rows on one side of a split. Default: an ID that recurs."),
    "components": _Shared(int, "N", "Project the features on so many principal components."),
    "loss": _Shared(str, "squared|logistic", "Default: logistic if the target has two values."),
    "missing": _Shared(str, "refuse|drop", "What to do with rows that have empty cells. Default: refuse."),
    "decimal": _Shared(str, ".|,", "The decimal mark, where the file leaves it open."),
    "encoding": _Shared(str, "NAME", "Such as cp1250. Default: UTF-8, UTF-16 or Windows-1252."),
    "sheet": _Shared(str, "NAME", "The sheet of a workbook."),
}
_ELLA = {
    "k": _Shared(int, "N", "ELLA's components in the shared basis. Default: tuned."),
    "ridge": _Shared(str, "X", "ELLA's penalty on single-task fits, such as 0.5 or e^-1. Default: tuned."),
    "mu": _Shared(str, "X", "ELLA's penalty on codes. Default: tuned."),
    "lam": _Shared(str, "X", "ELLA's penalty on the basis, lambda. Default: tuned."),
}
_SETTINGS = {
    "protocol": _Shared(
        str, "transfer|retention", "The goal: to serve new tasks soon, the default, or to keep all tasks."
    ),
    "heads": _Shared(
        str, "shared|task|class", "One head for all tasks, the default; one for each; or one over all classes."
    ),
    "scale": _Shared(bool, "", "Standardise. Default: yes, but not split_*, or a shipped set for ELLA."),
    "seed": _Shared(int, "N", "The master seed. Default: 0.", least=0),
}
_WORK = {
    "trainer": _Shared(
        list[str], "FILE", "A trainer.yaml: your own commands train and score. compare takes it more than once."
    ),
    "strategies": _Shared(
        list[str], "all|A,B", "For a trainer: of mixed, merged, replay, sequence, averaged and reviewed."
    ),
    "budget": _Shared(
        int, "N", "The most trainings. It implies retention. Default, per task: a trainer's 3, a class's 11.", least=1
    ),
    "changes": _Shared(
        str, "retrain|reuse", "Your answer when a trainer stops because a file may have changed the scores."
    ),
    "cores": _Shared(int, "N", "For the workflow. Default: all, and a trainer's jobs run one at a time.", least=1),
    "profile": _Shared(str, "NAME", "Send the workflow's jobs to a cluster: slurm, generic, or your own profile."),
}
DryRun = Annotated[bool, typer.Option("--dry-run", help="With a trainer or a budget: say the cost, and stop.")]


def _with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Put the shared options into a command's signature in place of `**shared`, since Typer reads them from there."""
    *parameters, _ = inspect.signature(command).parameters.values()
    for name, option in (_WORK | _READING | _SETTINGS | _ELLA).items():
        annotation = Annotated[option.kind | None, option.declared()]  # type: ignore[name-defined]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    vars(command)["__signature__"] = inspect.Signature(parameters)
    return command


def _request(source: str | None, dry_run: bool, shared: dict[str, Any]) -> Request:
    """Return the request that the shared options make."""
    return Request(
        source=source,
        reading={name: shared[name] for name in _READING if shared[name] not in (None, [])},
        protocol=shared["protocol"] or default_protocol(has_budget=bool(shared["trainer"] or shared["budget"])),
        heads=Request.heads if shared["heads"] is None else shared["heads"],
        scale=shared["scale"],
        seed=shared["seed"] or Request.seed,
        ella=EllaOptions(*(shared[name] for name in EllaOptions._fields)),
        trainers=shared["trainer"] or (),
        strategies=split_list(",".join(shared["strategies"] or ())),
        budget=shared["budget"],
        changes=shared["changes"],
        cores=shared["cores"],
        profile=shared["profile"],
        dry_run=dry_run,
    )


def _at_most_one(option: str, values: list[str] | None) -> str | None:
    """Return the option's value. Of several, the last would count and the others be dropped in silence."""
    if values and len(values) > 1:
        raise TaskOrderError(f"--{option} is given {len(values)} times, and this command takes one. Run it for each.")
    return values[0] if values else None


def _refuse(option: str, is_given: object, why: str) -> None:
    if is_given:
        raise TaskOrderError(f"--{option.replace('_', '-')} {why}. Leave it out.")


def _refuse_unused(request: Request) -> None:
    """Refuse the shared options that would have no effect."""
    if not request.trainers:
        _refuse("changes", request.changes, "needs a --trainer")
        _refuse("strategies", request.strategies, "needs a --trainer")
        if request.budget:
            why = "needs a --trainer here, since a learner within a budget runs in this process"
            _refuse("profile", request.profile, why)
        return
    _refuse("learner", request.learners, "is not for a --trainer")
    for name in _ELLA:
        _refuse(name, name in request.ella.given, "is not for a --trainer")
    if request.source is None:
        for name in request.reading:
            _refuse(name, name != "first", "is for reading a FILE")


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
    _at_most_one("trainer", shared["trainer"])
    only_orderer = _at_most_one("orderer", orderer)
    only_learner = _at_most_one("learner", learner)
    request = replace(
        _request(source, dry_run, shared),
        orderers=[only_orderer] if only_orderer else [],
        learners=[only_learner] if only_learner else [],
        goal=goal,
        reduce=reduce,
        out=out,
    )
    if request.trainers or request.budget:
        _refuse("goal", goal, "is for the transfer protocol, and under retention every task counts")
    else:
        _refuse("profile", request.profile, "needs a --trainer here")
    _refuse_unused(request)
    from taskorder.commands.order import order

    order(request)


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
    request = replace(
        _request(source, dry_run, shared),
        orderers=split_list(",".join(orderers or ())),
        learners=split_list(",".join(learners or ())),
        splits=splits,
        repeats=repeats,
    )
    if request.trainers or request.budget:
        _refuse("splits", splits and splits > 1, "is not for a trainer or a budget, which have one split")
    else:
        _refuse("dry_run", dry_run, "needs a --trainer or a --budget here")
    _refuse_unused(request)
    from taskorder.commands.compare import compare

    compare(request, out)


@app.command()
def report(
    sources: Annotated[
        list[Path], typer.Argument(metavar="FILE|DIR...", help="A table of scores, or one or more result folders.")
    ],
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
    decimal: Annotated[str | None, _READING["decimal"].declared()] = None,
    encoding: Annotated[str | None, _READING["encoding"].declared()] = None,
    sheet: Annotated[str | None, _READING["sheet"].declared()] = None,
) -> None:
    """Report on orders that you have run yourself: what is retained, and how much is due to order and to seed.

    FILE has the columns learner, run, step, trained, task and score, and perhaps seed. A row holds the score of one
    task, after the step at which another was trained. In place of task and score, there may be a column for each task.

    In place of a FILE, give the result folders of trainers, budgets or earlier reports, to see them side by side.
    """
    from taskorder.commands.few_runs import report, report_on_folders

    sources = [source.expanduser() for source in sources]
    reading = {"lower_is_better": lower_is_better, "decimal": decimal, "encoding": encoding, "sheet": sheet}
    if len(sources) == 1 and not (sources[0] / "provenance.json").exists():
        report(sources[0], out, test_rows, scales=scale or (), **reading)
        return
    for name, value in (reading | {"scale": scale, "test_rows": test_rows}).items():
        _refuse(name, value, "is for one table of scores, and not for result folders")
    report_on_folders(sources, out)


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
    except AlreadyReported:
        sys.exit(1)
    except (TaskOrderError, OSError) as error:
        sys.exit(f"taskorder: {error}")
    except MemoryError:
        sys.exit("taskorder: Out of memory. Choose fewer features or a lower k.")
