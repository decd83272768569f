"""Fonts for the letters that matplotlib's own lacks, such as those of Japanese."""

from contextlib import suppress

import matplotlib
from matplotlib import font_manager, ft2font


def use_fonts_for(text: str) -> None:
    """Figures that are drawn from now on take such letters from the machine's fonts, if any has them."""
    missing = _lacking(font_manager.findfont("DejaVu Sans"), {ord(letter) for letter in text if letter.isprintable()})
    if not missing:
        return
    families = ["DejaVu Sans"]
    for path in sorted(font_manager.findSystemFonts(), key=_plainest):
        with suppress(RuntimeError, OSError, NotImplementedError):  # no font that matplotlib can draw
            if (left := _lacking(path, missing)) != missing:
                font_manager.fontManager.addfont(path)  # its list may be older than the font
                families.append(ft2font.FT2Font(path).family_name)
                missing = left
        if not missing:
            break
    matplotlib.rcParams["font.family"] = families
    if families[1:]:
        matplotlib.rcParams["pdf.fonttype"] = 3  # type 42 cannot hold OpenType outlines


def _lacking(path: str, letters: set[int]) -> set[int]:
    return letters - ft2font.FT2Font(path).get_charmap().keys()


def _plainest(path: str) -> tuple[bool, bool, str]:
    return any(word in path.lower() for word in ("bold", "italic", "oblique")), "sans" not in path.lower(), path
