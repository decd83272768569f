"""What the user said about a table, and which of its columns that makes needed."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.limits import check_size
from taskorder.core.tasks import LOSSES, Loss
from taskorder.data.deal import ClassesPerTask

_LISTS, _SINGLE = ("features", "exclude", "categorical"), ("task", "target", "time", "group", "text", "images")
ID_NAME = re.compile(r"(.* )?(id|uid|uuid)|id .*|.* key|unnamed: \d+")
_DATE_NAME = re.compile(r"(.* )?(date|datetime|timestamp|time|day|week|month)( .*)?|.* (at|on)")
SPLIT_NAME = re.compile(r"(.* )?(split|set|subset|partition)")
_VALID = {"loss": LOSSES, "missing": ("refuse", "drop"), "decimal": (".", ",")}


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", re.sub("[\0\ufeff\u200b]", "", text)).split())


def header_key(name: object) -> str:
    """Headers match whatever their letter case, and their spaces, hyphens or underscores."""
    return re.sub(r"[ _-]+", " ", tidy(str(name)).casefold())


def words_of(name: str) -> str:
    """As `header_key`, with CustomerID as two words."""
    return header_key(re.sub("(?<=[a-z])(?=(ID|Id|Key|Date)$)", " ", name))


@dataclass(frozen=True)
class Choices:
    """`read_tasks` explains each. A column that was not named is ""."""

    task: str = ""
    target: str = ""
    time: str = ""
    group: str = ""
    text: str = ""
    images: str = ""
    encoder: str | None = None
    off: Sequence[str] = ()
    """Those of "time" and "group" that were set to none, and are not looked for either."""
    features: Sequence[str] = ()
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    loss: Loss | None = None
    missing: str = "refuse"
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    classes_per_task: ClassesPerTask | None = None
    components: int | None = None
    numbered: bool = False
    """Whether the rows are for a user's script, which gets them as they are. A last feature then numbers them.

    They need no other feature and no target, and nothing is encoded unless an encoder is named.
    """

    @classmethod
    def of(cls, **options: Any) -> "Choices":
        given = {key: value for key, value in options.items() if value is not None}
        for key, value in given.items():
            if key in _VALID and value not in _VALID[key]:
                raise unknown(f"setting of {key}", value, [f"'{each}'" for each in _VALID[key]])
            if key in (*_SINGLE, "encoder"):
                given[key] = str(value)
            elif key in _LISTS:
                given[key] = [value] if isinstance(value, str) else list(map(str, value))
        off = [key for key in ("time", "group") if given.get(key) == "none"]
        return cls(**{key: value for key, value in given.items() if key not in off}, off=off)

    @property
    def roles(self) -> list[str]:
        """The named columns that are not features."""
        return [name for name in (self.task, self.target, self.time, self.group) if name]

    def spelt_as(self, header: Sequence[str]) -> "Choices":
        exact, alike = {"", *header}, dict[str, list[str]]()
        for name in header:
            alike.setdefault(header_key(name), []).append(name)

        def match(name: str) -> str:
            found = [name] if name in exact else alike.get(header_key(name))
            if not found:
                raise unknown("column", name, [each[:40] for each in header[:50]])
            if len(found) > 1:
                raise TaskOrderError(f"'{name}' could mean the columns {', '.join(found)}. Spell it exactly.")
            return found[0]

        names: dict[str, Any] = {key: match(getattr(self, key)) for key in _SINGLE}
        names |= {key: list(map(match, getattr(self, key))) for key in _LISTS}
        return replace(self, **names)

    def without(self, columns: Sequence[str]) -> "Choices":
        """For a part of a table that lacks these."""
        gone = set(map(header_key, columns))
        names: dict[str, Any] = {key: "" for key in _SINGLE if header_key(getattr(self, key)) in gone}
        names |= {key: [name for name in getattr(self, key) if header_key(name) not in gone] for key in _LISTS}
        return replace(self, **names)

    def candidates(self, header: Sequence[str]) -> list[str]:
        """The columns that may become features."""
        spelt = self.spelt_as(header)
        named = [name for name in (spelt.text, spelt.images) if name]
        if len(set(spelt.roles)) < len(spelt.roles) or {spelt.task, spelt.target} & {*spelt.features, *named}:
            raise TaskOrderError(
                "The task, the target, the time, the group and the features must be different columns."
            )
        others = {"", *spelt.exclude, *([] if spelt.features else spelt.roles)}
        return [
            name for name in dict.fromkeys([*(spelt.features or header), *named]) if name in named or name not in others
        ]

    def clues(self, header: Sequence[str]) -> list[str]:
        """Columns that were not chosen, but whose names suggest a split, or the group or the time that is sought."""
        sought = [
            form
            for key, form in (("group", ID_NAME), ("time", _DATE_NAME))
            if not (getattr(self, key) or key in self.off)
        ]
        sought.append(SPLIT_NAME)
        chosen = {*self.candidates(header), *self.spelt_as(header).roles}
        return [
            name for name in header if name not in chosen and any(form.fullmatch(words_of(name)) for form in sought)
        ]

    def needed(self, header: Sequence[str], rows: int = 0) -> list[str]:
        """The columns to read. Too many are refused before any is."""
        candidates = self.candidates(header)
        check_size(1, len(candidates), rows, self.components)
        wanted = {*candidates, *self.spelt_as(header).roles, *self.clues(header)}
        return [name for name in header if name in wanted]
