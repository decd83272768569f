"""Files of text to sheets: separated values, JSON and ARFF."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

import arff
import chardet
import pandas as pd

from taskorder.core.errors import TaskOrderError
from taskorder.data.tables.cells import sheets
from taskorder.data.tables.cells.sheets import HEAD, Row, Sheet
from taskorder.data.tables.choices import Choices
from taskorder.data.tables.files.endings import SAVE_AS, TEXT
from taskorder.data.tables.files.json_records import read_json

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_LONGEST = 100_000_000  # letters in a cell. The csv module's own limit is too short for a vector
_TABLES = ("csv", "tsv", "txt", "tab", "dat", "data", "")  # endings under which separated values are usual
_NO_TABLE = r"\A\W?\s*[{\[<]|[\0-\x08]|(?im:^@relation\s)|\A\S+( \d+:\S+){2}"  # JSON, XML, no text, ARFF or LIBSVM
_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ARFF_COMMENT = re.compile(rf"(?P<quoted>{_QUOTED})|[ \t]+%[^\r\n]*")
_ARFF_TABS = re.compile(rf"(?P<quoted>{_QUOTED})|\t+")
_ARFF_ROW = re.compile(rf"""(?m)^(?:{_QUOTED}|[^,'"{{%\r\n])+(?=\r?$)""")


def read_text(path: Path, choices: Choices) -> Sheet:
    opened, ending = _OPENERS.get(path.suffix.lower(), open), TEXT.search(path.name)
    if not (encoding := choices.encoding):
        if int(chardet.__version__.partition(".")[0]) < 7:  # installing lm-evaluation-harness downgrades it
            raise TaskOrderError(f"chardet {chardet.__version__} is too old to read it. Run: pip install -U chardet")
        with opened(path, "rb") as file:
            found = chardet.detect(data := file.read(), max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
        encoding = found["encoding"]
        del data
    try:
        if not encoding:
            raise UnicodeError
        with io.TextIOWrapper(opened(path, "rb"), encoding, newline="") as file:
            inside = Path(file.name if opened is _only_member else path.name if opened is open else path.stem)
            kind = ending[1].lower() if ending else inside.suffix[1:].lower()
            if kind in ("json", "jsonl", "ndjson"):
                sheet = read_json(file.read(), choices, is_lines=kind != "json")
            elif kind == "arff":
                sheet = sheets.from_frame(_arff(file), choices)
            else:
                sheet = _separated(file, choices, is_table=kind in _TABLES)
    except (UnicodeError, LookupError):
        other = f"It is not a table in {encoding or 'plain'} text" if ending else "Its format is not read"
        raise TaskOrderError(f"{other}. {SAVE_AS} If it is CSV, name it .csv, and give its encoding.") from None
    if "1252" in encoding and not choices.encoding:
        sheet.notes.append("It is not UTF-8, and was read as Windows-1252. If names look wrong, give its encoding.")
    return sheet


def _only_member(path: Path, mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not Path(name).name.startswith(".")]
        if len(names) != 1:
            raise TaskOrderError(f"It holds {len(names)} files. Unpack it, and give the folder or one of them.")
        return archive.open(names[0])


def _separated(file: IO[str], choices: Choices, is_table: bool) -> Sheet:
    """A column is blamed for being absent only if the file's ending and its start are those of a table."""
    head = "".join(islice(file, HEAD))
    marks = ",;\t|" if re.match(r"\s*[^\r\n]*[,;\t|]", head) else ",;\t| "
    tried = {each: list(_rows(io.StringIO(head, newline=""), each)) for each in marks}
    fits = {each: sheets.header_at(rows, choices.roles) is not None for each, rows in tried.items()}
    if not any(fits.values()) and (not is_table or re.search(_NO_TABLE, head)):
        raise UnicodeError
    widths = {each: sheets.usual_width(rows) for each, rows in tried.items()}
    delimiter = max(marks, key=lambda each: (fits[each], each != " " and widths[each] > 1, widths[each]))
    spaced = f"{delimiter} " in head.partition("\n")[0]  # otherwise a comma before a space is that of a sentence
    file.seek(0)
    rows = _rows(file, delimiter, re.escape(delimiter) + "(?! )" * (not spaced))
    return replace(sheets.from_rows(rows, choices, delimiter), semicolons=delimiter == ";")


def _rows(lines: Iterable[str], delimiter: str, separator: str = "") -> Iterator[Row]:
    """With the pattern of the file's `separator`, a row that cannot be read is refused."""
    csv.field_size_limit(_LONGEST)
    if delimiter == " ":  # NumPy writes its header as a comment
        lines = (line.strip().removeprefix("# ") + "\n" for line in lines)
    reader, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if separator and reader.line_num > number and _holds_rows(cells, delimiter, separator):
                raise csv.Error("a quoted cell swallows the next rows")
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        if separator:
            fix = "Look for a stray quotation mark. If there is none, save the table as Parquet or xlsx."
            raise TaskOrderError(f"Row {number} cannot be read ({error}). {fix}") from None


def _holds_rows(cells: list[str], delimiter: str, separator: str) -> bool:
    """Whether most lines of a row are as wide as the whole, unlike those of an address or a comment."""
    lines = [line for line in delimiter.join(cells).splitlines() if line.strip()]
    ends = [line.rstrip().removesuffix(",") if len(cells) == 2 else line for line in lines]  # as in "Dear Ann,"
    wide = [line for line in ends if len(re.findall(separator, line)) >= len(cells) - 1]
    return len(wide) > max(1, len(lines) / 2)


def _arff(file: IO[str]) -> pd.DataFrame:
    """Read ARFF, after rewriting what the library refuses or would change.

    It knows no dates, ranges, tabs or comments at a line's end, and would cut an integer's decimals off.
    """
    text = _ARFF_COMMENT.sub(lambda found: found["quoted"] or "", file.read())
    text = _ARFF_TABS.sub(lambda found: found["quoted"] or " ", text)
    for kind, read_as in ((r"(integer|real|numeric)( *[\[(].*)?", "numeric"), (r"date( +\S.*)?", "string")):
        text = re.sub(rf"""(?im)^( *@attribute\s+('.*?'|".*?"|\S+)\s+){kind}\s*$""", rf"\1{read_as}", text)
    head, *data = re.split(r"(?im)^ *@data\b", text, maxsplit=1)
    text = "@data".join([head, *(_ARFF_ROW.sub(_with_commas, rows) for rows in data)])
    found = arff.loads(text)
    frame = pd.DataFrame(found["data"], columns=[name for name, _ in found["attributes"]])
    return frame.astype({name: "category" for name, kind in found["attributes"] if isinstance(kind, list)})


def _with_commas(row: re.Match[str]) -> str:
    """Return a row of ARFF whose values are parted by white space alone, with commas."""
    return ",".join(re.findall(rf"{_QUOTED}|\S+", row[0]))


_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _only_member}
