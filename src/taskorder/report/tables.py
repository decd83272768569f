"""A table of text, as LaTeX or Markdown. Whatever the text holds, it stays text."""

import math
import re
import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path

from taskorder.core.files import write_text

PAGE, NOTES = 36, 4  # rows of a LaTeX table that fit on a page, and notes that fit below them


class Bold(str):
    """A cell that is set in bold."""


@dataclass
class Table:
    caption: str
    header: list[str]
    groups: list[list[list[str]]]
    """Groups of rows, with a rule between them."""
    notes: list[str] = field(default_factory=list)
    left: int = 1
    """How many columns are aligned left."""
    upright: bool = False
    """Whether the other columns' headings are turned on end, where that can be done."""

    def markdown(self) -> str:
        def line(row: list[str]) -> str:
            return "| " + " | ".join(f"**{markdown(c)}**" if isinstance(c, Bold) else markdown(c) for c in row) + " |"

        rule = "|" + "---|" * self.left + "--:|" * (len(self.header) - self.left)
        body = "\n".join([line(self.header), rule, *(line(row) for rows in self.groups for row in rows)])
        return "\n\n".join([markdown(self.caption), body, *map(markdown, self.notes)]) + "\n"

    def plain(self) -> str:
        """For a terminal, without the caption."""
        rows = [self.header, *(row for rows in self.groups for row in rows)]
        sides = ["<" if place < self.left else ">" for place in range(len(self.header))]
        specs = [f"{side}{max(map(len, cells))}" for side, cells in zip(sides, zip(*rows, strict=True), strict=True)]
        return "\n".join("  ".join(map(format, row, specs)).rstrip() for row in rows)

    def latex(self) -> str:
        """One that is too long for a page is continued under the same number, between groups where it can be."""
        pages: list[list[list[list[str]]]] = [[]]
        for rows in (group[at : at + PAGE] for group in self.groups for at in range(0, len(group), PAGE)):
            if sum(map(len, pages[-1])) + len(rows) > PAGE:
                pages.append([])
            pages[-1].append(rows)
        parts = [replace(self, caption="Continued.", groups=groups, notes=[]) for groups in pages]
        parts[0].caption, parts[-1].notes = self.caption, self.notes[: NOTES if pages[1:] else None]
        needs = "% Needs \\usepackage{booktabs}. With graphicx, a table that is too wide is shrunk to fit.\n"
        floats = "\\addtocounter{table}{-1}\n".join(part._float() for part in parts)
        if more := self.notes[len(parts[-1].notes) :]:
            floats += f"\\clearpage\n{_footnotes(more)}"
        return needs + floats

    def _float(self) -> str:
        def line(row: list[str]) -> str:
            return " & ".join(rf"\textbf{{{latex(c)}}}" if isinstance(c, Bold) else latex(c) for c in row) + " \\\\\n"

        headings = list(map(latex, self.header))
        if self.upright:
            turned = (
                rf"\ifdefined\rotatebox\rotatebox{{90}}{{{text}}}\else {text}\fi" for text in headings[self.left :]
            )
            headings[self.left :] = turned
        parts = [" & ".join(headings) + " \\\\\n", *("".join(map(line, rows)) for rows in self.groups)]
        body = "\\midrule\n".join(parts)
        return (
            f"\\begin{{table}}[htbp]\n\\centering\n\\caption{{{latex(self.caption)}}}\n"
            f"\\sbox0{{\\small\\begin{{tabular}}{{{'l' * self.left}{'r' * (len(self.header) - self.left)}}}\n"
            f"\\toprule\n{body}\\bottomrule\n\\end{{tabular}}}}\n\\smallskip\n"
            "\\ifdefined\\resizebox\\ifdim\\wd0>\\linewidth\\sbox0{\\resizebox{\\linewidth}{!}{\\usebox0}}\\fi\\fi\n"
            f"\\usebox0\n{_footnotes(self.notes)}\\end{{table}}\n"
        )


def _footnotes(notes: list[str]) -> str:
    return "".join(f"\\par\\smallskip{{\\footnotesize {latex(note)}\\par}}\n" for note in notes)


def save_tables(stem: Path, *tables: Table) -> None:
    write_text(stem.with_suffix(".tex"), "\n".join(table.latex() for table in tables))
    write_text(stem.with_suffix(".md"), "\n".join(table.markdown() for table in tables))


def number(value: float, spec: str = ".1f") -> str:
    """A dash for no value, and no sign before a zero."""
    if value is None or math.isnan(value):
        return "-"
    text = format(value, spec)
    return format(0.0, spec.lstrip("+")) if float(text) == 0 else text


def decimals(value: float, digits: int) -> int:
    """How many decimals show that many digits of a value.

    >>> decimals(-10.07, 4), decimals(0.778, 3), decimals(0, 3)
    (2, 3, 0)
    """
    return max(0, digits - 1 - math.floor(math.log10(abs(value)))) if abs(value) > 1e-12 else 0


def bound(value: float, spec: str = ".1f") -> str:
    """An end of an interval. One that would round to 0 gets more decimals, since its sign is the verdict."""
    if abs(value) > 1e-9 and float(format(value, spec)) == 0:
        spec = f"{spec.partition('.')[0]}.{decimals(value, 1)}f"
    return number(value, spec)


def ranged(value: float, low: float, high: float, spec: str = ".1f") -> str:
    """
    >>> ranged(12.34, 0.012, 20, "+.1f"), ranged(0, 0, 0, "+.1f"), ranged(1, math.nan, math.nan)
    ('+12.3 [+0.01, +20.0]', '0.0 [0.0, 0.0]', '1.0')
    """
    return number(value, spec) + ("" if math.isnan(low) else f" [{bound(low, spec)}, {bound(high, spec)}]")


def markdown(text: str) -> str:
    text = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"[\\`*|$~]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[])", r"\\\g<0>", text)


_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "[": "{[}",  # after a line break, [ and * would be read as its options
    "*": "{*}",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
    **{c: f"\\{name}{{}}" for c, name in zip("ßæÆøØœŒłŁ", "ss ae AE o O oe OE l L".split(), strict=True)},  # noqa: SIM905
}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
_LATEX |= {c: f"$\\{name}$" for c, name in zip("αβγδεζηθκλμνξπρστφχψω", _GREEK.split(), strict=True)}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def latex(text: str) -> str:
    r"""Plain ASCII that pdflatex sets with no package. A letter that its fonts lack shows its code point.

    >>> print(latex("50% of a_b é 日"))
    50\% of a\_b \'{e} {[}U+65E5]
    """

    def one(character: str) -> str:
        base, *marks = list(unicodedata.normalize("NFD", character))
        if character in _LATEX or (character.isascii() and character.isprintable()):
            return _LATEX.get(character, character)
        if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
            return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
        return f"{{[}}U+{ord(character):04X}]"

    escaped = "".join(map(one, " ".join(unicodedata.normalize("NFC", text).split())))
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped).replace("--", "-{}-")
