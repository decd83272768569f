"""An answer as plain text: headings, each with its indented lines."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from taskorder.report.tables import Table

INDENT = "  "


class Section(NamedTuple):
    heading: str
    lines: Sequence[str]
    table: Table | None = None
    bullet: str = ""


def as_text(sections: Sequence[Section], width: int | None = None) -> str:
    """Join the sections that are not empty. Lines are wrapped only if a `width` is given, and tables never are."""
    return "\n\n".join(_text(section, width) for section in sections if section.lines or section.table)


def _text(section: Section, width: int | None) -> str:
    paragraphs = []
    if section.lines:
        paragraphs.append("\n".join(_wrapped(INDENT + section.bullet + line, width) for line in section.lines))
    if section.table:
        paragraphs.append(textwrap.indent(section.table.plain(), INDENT))
    return f"{section.heading}\n" + "\n\n".join(paragraphs)


def _wrapped(line: str, width: int | None) -> str:
    if width is None:
        return line
    return textwrap.fill(line, width, subsequent_indent=2 * INDENT, break_long_words=False, break_on_hyphens=False)
