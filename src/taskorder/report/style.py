"""One look for every figure, and one colour to an orderer throughout."""

import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from taskorder.files import whole
from taskorder.names import parse

matplotlib.rcParams.update(
    {
        "font.size": 8,
        "axes.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "lines.linewidth": 1.2,
        "lines.markersize": 3.2,
        "pdf.fonttype": 42,
        "svg.hashsalt": "taskorder",
        "text.parse_math": False,  # a $ in a user's name stays a $
    }
)
warnings.filterwarnings("ignore", "Glyph .* missing from font")

WIDTH = 7.2  # inches: a page of two columns

# Okabe and Ito's colours and Tol's, safe for colour-blind readers. Markers tell them apart in grey too.
_LOOKS = {
    "random": ("#000000", ""),
    "random_control": ("#999999", "."),
    "infomax": ("#E69F00", "s"),
    "diversity": ("#56B4E9", "^"),
    "diversity_pp": ("#332288", "v"),
    "qr": ("#009E73", "D"),
    "minimal_loss": ("#CC79A7", "P"),
    "minimal_loss_pool": ("#882255", "X"),
    "lookahead": ("#D55E00", "o"),
    "oracle": ("#000000", ""),
    "rehearsal": ("#D55E00", "o"),
    "best_order": ("#555555", "s"),
    "worst_order": ("#555555", "s"),
}
PALETTE = ("#0072B2", "#999933", "#AA4499", "#44AA99", "#661100", "#DDCC77", "#117733")
_DASHES = ("-", "--", "-.", (0, (1, 1)), (0, (5, 1, 1, 1, 1, 1)))


def looks(orderers: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """From each orderer's role. A variant keeps its orderer's colour, and takes another dash."""
    bases = {name: parse(name)[0] for name in orderers}
    others = sorted(set(bases.values()) - set(_LOOKS))
    known = _LOOKS | {base: (PALETTE[i % len(PALETTE)], "<>ph*"[i % 5]) for i, base in enumerate(others)}
    found = {}
    for name, base in bases.items():
        dash = sorted(other for other in orderers if bases[other] == base).index(name) % len(_DASHES)
        colour, marker = known[base]
        line = ":" if orderers[name] == "peeks" else _DASHES[dash]
        found[name] = {"color": colour, "marker": marker, "linestyle": line}
    return found


def panels(
    titles: Sequence[str], columns: int = 3, height: float = 2.3, letters: int = 88
) -> tuple[Figure, list[Axes]]:
    """A row has room for titles of so many `letters` in all."""
    columns = 2 if (columns, len(titles)) == (3, 4) else min(columns, len(titles))
    rows = math.ceil(len(titles) / columns)
    figure = Figure(figsize=(WIDTH, rows * height + 0.6), layout="constrained")
    axes, room = [figure.add_subplot(rows, columns, i + 1) for i in range(len(titles))], letters // columns
    for ax, title in zip(axes, titles, strict=True):
        if max(map(len, titles)) <= room:
            ax.set_title(title)
        else:  # in small type, with the learner below the data set
            ax.set_title("\n".join(shorten(part, room * 3 // 2) for part in title.split(", ", 1)), fontsize=6.5)
    return figure, axes


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def blank(axes: Axes, text: str) -> None:
    axes.set_axis_off()
    axes.text(0.5, 0.5, text, ha="center", va="center", color="#555555", transform=axes.transAxes)


def legend(figure: Figure) -> None:
    """One legend below all panels. Lines carry their label as `gid`, where a leading _ is not special."""
    lines = {line.get_gid(): line for axes in figure.axes for line in axes.lines if line.get_gid()}
    if lines:
        labels = [shorten(str(label), 60) for label in lines]
        columns = max(1, min(6, 120 // (max(map(len, labels)) + 6)))
        figure.legend(lines.values(), labels, loc="outside lower center", ncols=columns)
    for line in (line for axes in figure.axes for line in axes.lines):
        line.set_gid(None)


def save(figure: Figure, stem: Path) -> None:
    for suffix, options in ((".pdf", {"metadata": {"CreationDate": None}}), (".png", {"dpi": 180})):
        with whole(stem.with_suffix(suffix)) as temporary:
            figure.savefig(temporary, **options)
        figure.set_layout_engine(None)  # laid out once, for every format
