"""Which files of a result folder taskorder wrote. It changes and removes no other.

A folder's record holds the hash of each file that was put there. So a file that was replaced or edited since is the
user's. Shards need no record: their names hold a hash of their settings.
"""

import json
import os
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import sha256, write_text
from taskorder.store.migrations import is_from_a_release

WORK = ".taskorder"
"""In a result folder: the record, and whatever else only the workflow reads."""
_RECORD = f"{WORK}/written.json"


def require_ours(folder: Path, files: Collection[Path]) -> None:
    """Refuse to go on if writing these files of the folder would replace something of the user's."""
    record = _record(folder)
    taken = [file for file in files if os.path.lexists(file) and not _is_ours(folder, file, record)]
    taken += dict.fromkeys(at for file in files for at in file.parents if at.exists() and not at.is_dir())
    if taken:
        more = f" (and {len(taken) - 1} more)" if taken[1:] else ""
        raise TaskOrderError(
            f"The results would replace {taken[0].absolute()}{more}, which taskorder did not write, or which was "
            "edited since. Move it, or choose another folder for the results."
        )


def start_record(folder: Path, files: Iterable[Path]) -> None:
    """In a folder that has no record, note those of the files that an earlier release wrote."""
    if _record(folder) is None:
        _write(folder, {_name(folder, file): [sha256(file)] for file in files if _is_ours(folder, file, None)})


def remove_ours(folder: Path, files: Iterable[Path]) -> None:
    record = _record(folder)
    for file in [file for file in files if _is_ours(folder, file, record)]:
        file.unlink()


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """An empty folder to write to. Its files are recorded first, and then take their places in `folder`."""
    (folder / WORK).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder / WORK) as draft:
        yield Path(draft)
        made = sorted(filter(Path.is_file, Path(draft).rglob("*")), key=lambda file: file.name == "provenance.json")
        places = {file: folder / file.relative_to(draft) for file in made}  # the provenance marks a finished folder
        require_ours(folder, places.values())
        record = _record(folder) or {}
        for file, place in places.items():  # a kill may leave the old file or the new one
            record[_name(folder, place)] = [sha256(each) for each in (file, place) if each.exists()]
        _write(folder, record)
        for file, place in places.items():
            place.parent.mkdir(exist_ok=True)
            file.replace(place)


def _is_ours(folder: Path, file: Path, record: dict[str, list[str]] | None) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    return is_from_a_release(file) if record is None else sha256(file) in record.get(_name(folder, file), ())


def _name(folder: Path, file: Path) -> str:
    return file.relative_to(folder).as_posix()


def _record(folder: Path) -> dict[str, list[str]] | None:
    try:
        return dict(json.loads((folder / _RECORD).read_bytes())["taskorder wrote"])
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (KeyError, TypeError, ValueError):
        raise TaskOrderError(f"{(folder / _RECORD).absolute()} is damaged. Remove it, and run again.") from None


def _write(folder: Path, record: dict[str, list[str]]) -> None:
    write_text(folder / _RECORD, json.dumps({"taskorder wrote": record}, indent=1) + "\n")
