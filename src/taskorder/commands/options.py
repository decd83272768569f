"""The options that `order` and `compare` share, and the groups in which --help shows all options."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperCommand


class Group(StrEnum):
    """The headings of --help, in their order."""

    DATA = "Your data"
    TRAINER = "Your own training script"
    QUESTION = "What to compare"
    RUNNING = "Running and output"
    COLUMNS = "Columns and splits"
    ENCODING = "Texts and images"
    FILE = "Unusual files"
    ELLA = "ELLA's hyperparameters, which are tuned unless you give them"
    OTHER = "Other options"


class GroupedCommand(TyperCommand):
    """A command whose --help lists the options under the headings of their groups."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows: dict[str, list[tuple[str, str]]] = {group: [] for group in Group}
        for parameter in self.get_params(ctx):
            record = parameter.get_help_record(ctx)
            if record and parameter.param_type_name == "option":
                rows[getattr(parameter, "rich_help_panel", None) or Group.OTHER].append(record)
        for heading, records in rows.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records, col_max=24)


def option(group: Group, placeholder: str, text: str, least: int | None = None) -> Any:
    """Declare an option to Typer. `placeholder` stands for its value in --help."""
    return typer.Option(help=text, metavar=placeholder, min=least, rich_help_panel=group, show_default=False)


class Shared(NamedTuple):
    """An option of both `order` and `compare`."""

    kind: Any
    group: Group
    placeholder: str
    help: str
    least: int | None = None

    def declared(self) -> Any:
        return option(self.group, self.placeholder, self.help, self.least)


READING = {
    "task": Shared(str, Group.DATA, "COLUMN", "The column that names each row's task."),
    "target": Shared(str, Group.DATA, "COLUMN", "The column to predict."),
    "classes_per_task": Shared(
        str,
        Group.DATA,
        "N|4,3,3|a+b,c+d",
        "Make tasks from the target's classes, if there is no task column. Give the number of classes in each task, "
        "or list the groups.",
    ),
    "first": Shared(
        list[str],
        Group.QUESTION,
        "TASK|none",
        "Start every order with this task. Repeat the option for more tasks. By default, a first task with more "
        "classes than the others stays first.",
    ),
    "text": Shared(
        str,
        Group.ENCODING,
        "COLUMN",
        "A column of texts to encode. By default, a column of free text is encoded if there is no other feature.",
    ),
    "images": Shared(str, Group.ENCODING, "COLUMN", "A column with the paths of images to encode."),
    "encoder": Shared(
        str,
        Group.ENCODING,
        "NAME",
        "A Hugging Face model, its folder, 'words' or 'pixels'. Default: MiniLM for texts, and DINOv2 for images.",
    ),
    "features": Shared(str, Group.COLUMNS, "A,B", "Use only these columns as features."),
    "exclude": Shared(str, Group.COLUMNS, "A,B", "Do not use these columns as features."),
    "categorical": Shared(str, Group.COLUMNS, "A,B", "Treat these columns as categories, even if they hold numbers."),
    "time": Shared(
        str,
        Group.COLUMNS,
        "COLUMN|none",
        "Train on earlier rows and test on later rows. Default: a column of dates that the target follows.",
    ),
    "group": Shared(
        str,
        Group.COLUMNS,
        "COLUMN|none",
        "Keep all rows of one subject on the same side of each split. Default: an ID column whose values recur.",
    ),
    "components": Shared(int, Group.COLUMNS, "N", "Replace the features by N principal components."),
    "loss": Shared(
        str, Group.COLUMNS, "squared|logistic", "Force regression or classification. By default, the target decides."
    ),
    "missing": Shared(str, Group.FILE, "refuse|drop", "What to do with rows that have empty cells. Default: refuse."),
    "decimal": Shared(str, Group.FILE, ".|,", "The decimal mark, if the file is ambiguous."),
    "encoding": Shared(str, Group.FILE, "NAME", "The text encoding, such as cp1250. By default, it is detected."),
    "sheet": Shared(str, Group.FILE, "NAME", "The sheet to read from a workbook."),
}
ELLA = {
    "k": Shared(int, Group.ELLA, "N", "The number of components in the shared basis."),
    "ridge": Shared(str, Group.ELLA, "X", "The penalty on single-task fits, such as 0.5 or e^-1."),
    "mu": Shared(str, Group.ELLA, "X", "The penalty on each task's code."),
    "lam": Shared(str, Group.ELLA, "X", "The penalty on the basis, lambda."),
}
_SETTINGS = {
    "protocol": Shared(
        str,
        Group.QUESTION,
        "transfer|retention",
        "What a good order achieves: doing well on new tasks soon (transfer), or forgetting little (retention). "
        "Default: transfer, or retention with --trainer or --budget.",
    ),
    "heads": Shared(
        str,
        Group.QUESTION,
        "shared|task|class",
        "Domain-incremental (shared), task-incremental (task) or class-incremental (class) learning. Default: shared.",
    ),
    "scale": Shared(bool, Group.COLUMNS, "", "Whether to standardise. By default, your own data are standardised."),
    "seed": Shared(int, Group.RUNNING, "N", "The seed of every random draw. Default: 0.", least=0),
}
_WORK = {
    "trainer": Shared(
        list[str], Group.TRAINER, "FILE", "A YAML file with your commands that train and score. compare takes several."
    ),
    "strategies": Shared(
        list[str],
        Group.TRAINER,
        "all|A,B",
        "The ways to train: mixed, merged, replay, sequence, averaged or reviewed. Default: those in the trainer "
        "file, or else sequence.",
    ),
    "budget": Shared(
        int,
        Group.TRAINER,
        "N",
        "The most trainings to spend, where a training is one task learned once. It also works for a --learner. "
        "Default for a trainer: 3 for each task, plus what the other strategies need.",
        least=1,
    ),
    "changes": Shared(
        str,
        Group.TRAINER,
        "retrain|reuse",
        "Whether to train again or to reuse the stored scores, after a run has stopped because a file changed.",
    ),
    "cores": Shared(
        int,
        Group.RUNNING,
        "N",
        "The cores to use. Default: all. With --trainer, the jobs to run at once. Default: one, or one for each GPU.",
        least=1,
    ),
    "profile": Shared(str, Group.RUNNING, "NAME", "Send the jobs to a cluster: slurm, generic, or your own profile."),
}
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Print the cost, and train nothing.", rich_help_panel=Group.TRAINER)
]


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Put the shared options into a command's signature in place of `**shared`, since Typer reads them from there."""
    *own, _ = inspect.signature(command).parameters.values()
    shared = []
    for name, each in (_WORK | READING | _SETTINGS | ELLA).items():
        annotation = Annotated[each.kind | None, each.declared()]  # type: ignore[name-defined]
        shared.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    vars(command)["__signature__"] = inspect.Signature([*own, *shared])
    return command
