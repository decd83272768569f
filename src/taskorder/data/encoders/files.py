"""The image files of a folder or a zip. Planning needs them too, and so this opens none."""

import functools
import os
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

from taskorder.core import limits
from taskorder.core.errors import TaskOrderError

IMAGE = re.compile(r"\.(png|jpe?g|jfif|gif|bmp|tiff?|webp|p[bgp]m|avif)$", re.IGNORECASE)
_LITTER = re.compile(r"(^|/)(\.|__MACOSX/|@eaDir/|(Thumbs\.db|desktop\.ini)$)", re.IGNORECASE)
_DEEPEST = 6  # a link to a folder can lead in a circle


@dataclass(frozen=True)
class Files:
    """`root` is a folder or a zip. `encoding` is that of the names in a zip which does not state it."""

    root: Path
    encoding: str | None = None

    @functools.cached_property
    def _archive(self) -> zipfile.ZipFile:
        try:
            return zipfile.ZipFile(self.root, metadata_encoding=self.encoding or "utf-8")
        except (UnicodeError, LookupError):
            raise TaskOrderError("Its files' names cannot be read. Give their encoding, such as cp437.") from None
        except zipfile.BadZipFile as error:
            raise TaskOrderError(f"It cannot be read as .zip ({error}). Save it again.") from None

    @functools.cached_property
    def _members(self) -> dict[str, zipfile.ZipInfo]:
        return {re.sub(r"^(\.?/)+", "", each.filename.replace("\\", "/")): each for each in self._archive.infolist()}

    @functools.cached_property
    def names(self) -> list[str]:
        """Of all files but those that a system leaves behind, from the root."""
        names = list(self._members) if self.root.is_file() else []
        for folder, below, files in os.walk(self.root, followlinks=True):
            inside = Path(folder).relative_to(self.root)
            below[:] = [name for name in below if len(inside.parts) < _DEEPEST and not _LITTER.search(f"{name}/")]
            names += [(inside / name).as_posix() for name in files]
        return sorted(name for name in names if name and not name.endswith("/") and not _LITTER.search(name))

    def check_size(self) -> None:
        """As a zip states it. No more than that is ever unpacked."""
        if self.root.is_file():
            total = sum(member.file_size for name, member in self._members.items() if IMAGE.search(name))
            limits.check_limit("the bytes of its images, unpacked,", total, limits.UNPACKED, "Give them as a folder")

    def read(self, name: str) -> bytes:
        member, path = self._members[name] if self.root.is_file() else None, self.path(name)
        size = member.file_size if member else path.stat().st_size
        limits.check_limit(f"the bytes of {name}", size, limits.IMAGE_BYTES, "Make it smaller, or take it out")
        with self._archive.open(member) if member else path.open("rb") as file:
            return file.read(size)

    def path(self, name: str) -> Path:
        return self.root / os.path.expanduser(name)  # noqa: PTH111 - it never raises
