"""Columns of texts and of images: how they are told from categories, and what their rows hold."""

import functools
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from taskorder.core.arrays import Ints
from taskorder.data.encoders.files import IMAGE, Files
from taskorder.data.encoders.images import Picture, fingerprint
from taskorder.data.encoders.models import IMAGES, TEXTS
from taskorder.data.tables.cells import text
from taskorder.data.tables.cells.columns import Categories, as_text, folded
from taskorder.data.tables.cells.sheets import Sheet
from taskorder.data.tables.choices import tidy

MANY = 20
"""Free text has more different values than this, or in a small table mostly different ones."""
SENTENCE = 6
"""Values that typically have so many words are free text."""
PHRASE = 3
"""So are values of so many words, unless most words are capitalised, as in names, or the values recur MANY times."""
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Thai to Chinese: two letters a word
_WORD = re.compile(f"[{_UNSPACED}]{{1,2}}|[^\\s\\d\\W{_UNSPACED}][^\\s{_UNSPACED}]*")


@dataclass
class Contents(Categories):
    """`levels` are texts, or pictures. Only an image can be missing: an empty cell is an empty text."""

    levels: list[Any]
    kind: str = TEXTS
    files: list[Path] = field(default_factory=list)
    """Those that were named in cells."""
    is_chat: bool = False

    @functools.cached_property
    def keys(self) -> list[str]:
        """Equal for levels of the same content."""
        return self.levels if self.kind == TEXTS else list(map(fingerprint, self.levels))

    @functools.cached_property
    def copies(self) -> Ints:
        """Rows that are equal, but for letter case and spaces, get the same number. An empty text gets -1."""
        keys = np.array([folded(tidy(key)) or None for key in self.keys], dtype=object)
        return np.append(pd.factorize(keys)[0], -1)[self.codes]


def kind_of(cells: pd.Series) -> str:
    """Texts, images, or else nothing. Names, and phrases that recur often, are categories."""
    if cells.dtype.kind != "O" or not len(filled := cells[cells.notna()]):
        return ""
    some = filled.iloc[:: 1 + len(filled) // 500].tolist()
    some = [cell for cell in some if not isinstance(cell, str) or cell.strip()]
    if some and np.mean(list(map(_is_image, some))) > 0.5:
        return IMAGES
    different = list({cell for cell in some if isinstance(cell, str)})
    words = np.median([len(_WORD.findall(cell[:200])) for cell in different] or 0)
    if words < PHRASE or text.kind_of(text.as_cells(different)) != "categories":
        return ""
    count, names = filled.astype(str).nunique(), np.mean(list(map(_is_name, different))) > 0.5
    is_free = words >= SENTENCE or (len(filled) < MANY * count and not names)
    return TEXTS if is_free and count > min(MANY, max(5, len(filled) / 2)) else ""


def _is_name(cell: str) -> bool:
    return bool(np.mean([word[0].isupper() for word in _WORD.findall(cell[:200])] or 0) > 0.5)


def _is_image(cell: object) -> bool:
    if isinstance(cell, str | os.PathLike):
        return bool(IMAGE.search(str(cell).strip()))
    return isinstance(cell, Image.Image) or (isinstance(cell, Mapping) and cell.keys() == {"bytes", "path"})


def read_contents(sheet: Sheet, name: str, kind: str) -> Contents:
    cells = sheet.columns.pop(name).astype(object)
    cells = cells.where(cells.notna(), "")
    if kind == TEXTS:
        codes, texts = pd.factorize(np.array(list(map(as_text, cells)), dtype=object))
        return Contents(codes, list(texts), [])
    rows = [at for at, cell in enumerate(cells) if not isinstance(cell, str) or cell.strip()]
    column, files = Contents(np.full(len(cells), -1), [], [], IMAGES), None
    column.codes[rows] = range(len(rows))
    for at, cell in zip(rows, cells.iloc[rows], strict=True):
        if isinstance(cell, Mapping):  # as Hugging Face's data sets store an image
            cell = cell.get("bytes") or cell.get("path")
        if isinstance(cell, bytes | Image.Image):
            column.levels.append(Picture(f"in row {sheet.rows[at]}", functools.partial(_itself, cell)))
            continue
        if not isinstance(cell, str | os.PathLike):
            raise sheet.fault(at, name, f"'{str(cell)[:40]}' is no image, and no path of one. Correct it.")
        path = str(cell) if sheet.of_images else str(cell).strip().replace("\\", "/")
        files = files or (sheet.files if sheet.of_images or _is_there(sheet.files, path) else Files(Path()))
        if not (sheet.of_images or _is_there(files, path)):
            raise sheet.fault(at, name, f"'{path[:200]}' is no file. Give paths that start at the table's folder.")
        column.levels.append(Picture(path, functools.partial(files.read, path)))
        column.files += [files.path(path)] * files.root.is_dir()
    return column


def _is_there(files: Files, name: str) -> bool:
    return os.path.isfile(files.path(name))  # noqa: PTH113 - it never raises, whatever the text


def _itself(content: bytes | Image.Image) -> bytes | Image.Image:
    return content
