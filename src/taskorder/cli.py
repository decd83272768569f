"""The command line: it declares the options, and turns them into a request. `commands/` carries that out.

A command's module is imported only when it runs, so that --help and --version are quick.
"""

import atexit
import gc
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import taskorder
from taskorder.advice.request import EllaOptions, Request, default_protocol
from taskorder.commands.options import ELLA, READING, DryRun, Group, GroupedCommand, option, with_shared_options
from taskorder.core.errors import AlreadyReported, TaskOrderError
from taskorder.core.names import split_list

ABOUT = """Find out in which order a model should learn its tasks, how much that matters, and how sure the answer is.

\b
Examples:
  taskorder order sales.csv --task shop --target sales
  taskorder order data/ --trainer trainer.yaml --strategies all
  taskorder run --config preset=paper

Each command has a --help of its own.
"""
app = typer.Typer(
    help=ABOUT,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 120},
)

Source = Annotated[str | None, typer.Argument(metavar="FILE")]
_LEARNER = "a name from `taskorder list`, file.py:Class or module:Class. Default: auto, which chooses one for your data"
_ORDERER = "a name from `taskorder list`, or file.py:function"


def _request(source: str | None, dry_run: bool, shared: dict[str, Any]) -> Request:
    """Return the request that the shared options make."""
    return Request(
        source=source,
        reading={name: shared[name] for name in READING if shared[name] not in (None, [])},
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


def _at_most_one(name: str, values: list[str] | None) -> str | None:
    """Return the option's value. Of several, the last would count and the others be dropped in silence."""
    if values and len(values) > 1:
        raise TaskOrderError(f"--{name} is given {len(values)} times, and this command takes one. Run it for each.")
    return values[0] if values else None


def _refuse(name: str, is_given: object, why: str) -> None:
    if is_given:
        raise TaskOrderError(f"--{name.replace('_', '-')} {why}. Leave it out.")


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
    for name in ELLA:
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


@app.command(cls=GroupedCommand)
@with_shared_options
def order(
    source: Source = None,
    orderer: Annotated[
        list[str] | None,
        option(
            Group.QUESTION,
            "NAME",
            f"What orders the tasks: {_ORDERER}. Default: lookahead, or the search (rehearsal) under retention.",
        ),
    ] = None,
    learner: Annotated[list[str] | None, option(Group.QUESTION, "NAME", f"The model to train: {_LEARNER}.")] = None,
    goal: Annotated[
        str | None, option(Group.QUESTION, "TASK", "Order the other tasks so that the model does well on this one.")
    ] = None,
    reduce: Annotated[
        bool,
        option(
            Group.COLUMNS,
            "",
            "By default, more than 100 features are reduced to 32 principal components if that costs little accuracy.",
        ),
    ] = True,
    out: Annotated[
        Path | None,
        option(Group.RUNNING, "DIR", "The folder for the results. With --trainer, the default is below results/."),
    ] = None,
    dry_run: DryRun = False,
    **shared: Any,
) -> None:
    """Find the best order, or the best way to train.

    \b
    Examples:
      Order the tasks of a table:
        taskorder order sales.csv --task shop --target sales
      Ask whether to mix, merge, replay or order, with your own script:
        taskorder order data/ --trainer trainer.yaml --strategies all
      Find the order in which your model forgets least:
        taskorder order split_digits --protocol retention --learner mine.py

    FILE is a table, a folder of tables or images, a zip of images, or a data set from `taskorder list`. You need no
    FILE if your training script loads its own data.

    The order goes to standard output, as CSV. The decision and its details go to standard error.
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


@app.command(cls=GroupedCommand)
@with_shared_options
def compare(
    out: Annotated[Path, option(Group.RUNNING, "DIR", "The folder for the report and the results.")],
    source: Source = None,
    orderers: Annotated[
        list[str] | None,
        option(Group.QUESTION, "A,B", f"The orderers to compare. Each is {_ORDERER}. Default: the main built-in ones."),
    ] = None,
    learners: Annotated[
        list[str] | None, option(Group.QUESTION, "A,B", f"The models to train. Each is {_LEARNER}.")
    ] = None,
    splits: Annotated[
        int | None,
        option(Group.RUNNING, "N", "The splits into training and test rows. Default: 10, which a verdict needs.", 1),
    ] = None,
    repeats: Annotated[
        int | None, option(Group.RUNNING, "N", "The runs on each split. Default: 10, or 2 under retention.", 1)
    ] = None,
    dry_run: DryRun = False,
    **shared: Any,
) -> None:
    """Compare orderers, learners or trainers in a report.

    \b
    Examples:
      Compare the built-in orderers on a table:
        taskorder compare sales.csv --task shop --target sales --out results/a
      Compare your own orderer with a rival:
        taskorder compare london_schools --orderers mine.py,qr --out results/b
      Compare two training scripts:
        taskorder compare --trainer a.yaml --trainer b.yaml --out results/c

    FILE is a table, a folder of tables or images, a zip of images, or a data set from `taskorder list`. If you run the
    command again with more orderers, splits or repeats, only the new work is done.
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


@app.command(cls=GroupedCommand)
def report(
    sources: Annotated[list[Path], typer.Argument(metavar="FILE|DIR...")],
    out: Annotated[Path, option(Group.RUNNING, "DIR", "The folder for the report and the results.")],
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="The scores are errors or losses.", rich_help_panel=Group.DATA)
    ] = False,
    scale: Annotated[
        list[str] | None,
        option(Group.DATA, "N|NAME=N", "What all scores are out of, or those of one task or learner. Repeat for more."),
    ] = None,
    test_rows: Annotated[
        int | None, option(Group.DATA, "N", "The number of test rows of your smallest task. Default: a cautious 20.", 1)
    ] = None,
    decimal: Annotated[str | None, READING["decimal"].declared()] = None,
    encoding: Annotated[str | None, READING["encoding"].declared()] = None,
    sheet: Annotated[str | None, READING["sheet"].declared()] = None,
) -> None:
    """Make a report from runs that you already have.

    \b
    Examples:
      Report on scores from your own training loop:
        taskorder report scores.csv --test-rows 1000 --out results/mine
      Put earlier results side by side:
        taskorder report results/lora results/full --out results/both

    FILE is a table with the columns learner, run, step, trained, task and score, and optionally seed. Each row holds
    the score on `task` after the step that learned the task `trained`. The table may instead have one column of scores
    for each task.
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
    """Run the Snakemake workflow in the current folder.

    \b
    Examples:
      taskorder run
      taskorder run --cores 8 --config preset=paper
      taskorder run --profile slurm --configfile mine.yaml

    All arguments go to Snakemake. A config.yaml in the current folder overrides the defaults.
    """
    from taskorder.commands.workflow import snakemake

    os.execv(sys.executable, snakemake(context.args))


@app.command("list")
def list_() -> None:
    """List the built-in orderers, learners and data sets."""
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
