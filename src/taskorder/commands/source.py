"""A command's FILE: a path, or the name of a shipped data set."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from taskorder.advice.request import Request
from taskorder.advice.setup import Setup
from taskorder.commands.terminal import Terminal, say
from taskorder.core.errors import TaskOrderError
from taskorder.core.fingerprint import content_hash
from taskorder.core.names import split_list
from taskorder.core.tasks import TaskSet
from taskorder.data.catalog import CATALOG, Entry
from taskorder.data.encoders.models import anywhere
from taskorder.data.named import load
from taskorder.data.tables import read
from taskorder.data.tables.files.endings import title_of
from taskorder.pipeline.plan.plan import require_apart

LISTS_OF_COLUMNS = ("features", "exclude", "categorical")


class Source(NamedTuple):
    """The FILE as the user typed it, with the options for reading it as the readers take them."""

    text: str
    options: dict[str, Any]
    shipped: Entry | None
    """The data set that it names, unless there is a file of that name."""

    @classmethod
    def of(cls, request: Request) -> "Source":
        text = request.source
        if text is None:
            raise TaskOrderError("Give a FILE with your tasks, or a --trainer that lists them.")
        shipped = CATALOG[text] if text in CATALOG and not Path(text).exists() else None
        options = dict(request.reading)
        for name in options:
            if shipped and name not in shipped.options:
                raise TaskOrderError(f"'{text}' is a built-in data set, and takes no --{name}.")
        if "encoder" in options:
            options["encoder"] = anywhere(options["encoder"])
        options |= {name: split_list(options[name]) for name in LISTS_OF_COLUMNS if name in options}
        return cls(text, options, shipped)

    @property
    def path(self) -> Path:
        return Path(self.text).expanduser()

    @property
    def name(self) -> str:
        """The data set's name in results."""
        if self.shipped:
            return self.text
        name = Path(self.text).resolve().name
        return f"{name} (yours)" if name in CATALOG else name

    @property
    def title(self) -> str:
        return self.shipped.title if self.shipped else title_of(self.name)

    @property
    def data_hash(self) -> str:
        return self.text if self.shipped else content_hash(self.path)

    def read(self) -> TaskSet:
        reader = load.unprojected if self.shipped else read.unprojected
        return reader(self.text, **self.options)

    def require_apart(self, out: Path) -> None:
        """Refuse a result folder whose files would replace the data."""
        if not self.shipped:
            require_apart(self.path, out)


@contextmanager
def setup_of(request: Request, source: Source, terminal: Terminal) -> Iterator[Setup]:
    """Read the tasks, and yield their setup. What was inferred may cause a fault, so it is said before one."""
    tasks = source.read()
    if not tasks._shipped:
        terminal.notes += tasks.notes
    try:
        yield Setup(request, tasks, terminal, source.name)
    except TaskOrderError:
        for note in terminal.notes:
            say(note)
        raise
