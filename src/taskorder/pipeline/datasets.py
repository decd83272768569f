"""The config's data sets: where each comes from, and whether it can be had."""

import functools
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlparse

from taskorder.data import download
from taskorder.data.catalog import CATALOG, Shape
from taskorder.errors import TaskOrderError, unknown
from taskorder.fingerprint import code_hash, content_hash, digest
from taskorder.names import slug

_NOT_FOR_THE_READER = {"name", "path", "url", "sha256", "scale", "cell", "max_repeats"}


@dataclass(frozen=True)
class Dataset:
    """One entry of `datasets:`."""

    entry: dict[str, Any]

    def __post_init__(self) -> None:
        known, keys = CATALOG.get(self.name), self.entry.keys()
        if known and (keys & {"path", "sha256"} or self.options or ("url" in keys and not known.file)):
            raise TaskOrderError(f"'{self.name}' is the name of a shipped data set. Give yours another.")
        if not known and not keys & {"path", "url"}:
            raise unknown("data set", self.name, [*CATALOG, "or {name: ..., path: ...} for your own"])
        if not known and "url" in keys and ("sha256" not in keys or "path" in keys):
            raise TaskOrderError(f"Data set '{self.name}' needs either a path, or a url and its sha256.")

    @property
    def name(self) -> str:
        return self.entry["name"]

    @property
    def title(self) -> str:
        return CATALOG[self.name].title if self.name in CATALOG else self.name

    @property
    def options(self) -> dict[str, Any]:
        return {key: value for key, value in self.entry.items() if key not in _NOT_FOR_THE_READER}

    @property
    def urls(self) -> tuple[str, ...]:
        if "url" in self.entry:
            return (self.entry["url"],)
        return CATALOG[self.name].urls if self.name in CATALOG else ()

    @property
    def file(self) -> str:
        if self.name in CATALOG:
            return CATALOG[self.name].file
        return slug(self.name) + PurePosixPath(urlparse(self.entry.get("url", "")).path).suffix

    @functools.cached_property
    def sha256(self) -> str:
        """Of the raw data."""
        if "path" in self.entry:
            return content_hash(Path(self.entry["path"]).expanduser())
        return CATALOG[self.name].sha256 if self.name in CATALOG else self.entry["sha256"]

    @functools.cached_property
    def raw(self) -> Path | None:
        """Where the raw data are, or will be once downloaded. A built-in set has none."""
        if "path" in self.entry:
            return Path(self.entry["path"]).expanduser()
        return (download.find(self.file, self.sha256) or download.RAW / self.file) if self.urls else None

    @functools.cached_property
    def key(self) -> str:
        """A hash of the raw data, and of the options and the code that read them."""
        reader = "tables.read" if self.name not in CATALOG else "published" if self.urls else "builtin"
        return digest(self.sha256 or self.name, self.options, code_hash(f"data.{reader}"))

    @property
    def prepared(self) -> Path:
        return Path(f"resources/prepared/{slug(self.name)}-{self.key}.parquet")

    @property
    def job(self) -> str:
        return json.dumps(self.entry, sort_keys=True)

    @functools.cached_property
    def shape(self) -> Shape:
        """Exact where it is known, and otherwise a guess from the file's size."""
        if self.name in CATALOG:
            return CATALOG[self.name].shape
        from taskorder.store.parquet import read_metadata

        if about := read_metadata(self.prepared) or (self.raw and read_metadata(self.raw)):
            return Shape(len(about["sizes"]), len(about["features"]), sum(about["sizes"]))
        return Shape(100, 30, 10_000 + self._bytes // 100)

    @property
    def megabytes(self) -> int:
        """What preparing it may take."""
        return 800 + 20 * self._bytes // 2**20

    @property
    def _bytes(self) -> int:
        files = [] if not self.raw else list(self.raw.iterdir()) if self.raw.is_dir() else [self.raw]
        return sum(file.stat().st_size for file in files if file.is_file())

    def obstacle(self, may_ask: bool) -> str:
        """Why it cannot be had, and what to do; empty if it can. `may_ask` allows use of the network.

        An address counts only if it gives the right bytes. A mere answer could be a login page, and
        the download rule's failure would then hold up every other data set's tables.
        """
        if "path" in self.entry:
            return "" if self.raw and self.raw.exists() else f"{self.raw} is not there. Check its path in the config."
        try:
            if not (self.prepared.exists() or self.raw is None or self.raw.exists()):
                if not may_ask:
                    return "It has not been downloaded."
                with tempfile.TemporaryDirectory() as folder:
                    download.fetch(self.urls, self.sha256, Path(folder, self.file))
        except TaskOrderError as error:
            return f"{error} {download.advice(self.file, self.urls)}"
        return ""
