"""The config's data sets: where each comes from, and whether it can be had."""

import functools
import json
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from taskorder.data import download
from taskorder.data.catalog import CATALOG, Shape
from taskorder.errors import TaskOrderError, unknown
from taskorder.fingerprint import code_hash, content_hash, digest
from taskorder.names import slug
from taskorder.pipeline.jobs import step_modules

_NOT_FOR_THE_READER = {"name", "path", "url", "sha256", "scale", "cell", "max_repeats"}


@dataclass(frozen=True)
class Dataset:
    """One entry of `datasets:`. Once prepared, it is kept with the `shards`, so that no other run touches it."""

    entry: dict[str, Any]
    shards: Path = Path()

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
        path = re.sub(r"^\w+://[^/]*|[?#].*", "", self.public_entry.get("url", ""))
        return slug(self.name) + PurePosixPath(path).suffix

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
        return digest(self.sha256 or self.name, self.options, code_hash(*self.modules))

    @property
    def modules(self) -> tuple[str, ...]:
        return *step_modules("prepare"), "data.load" if self.name in CATALOG else "data.tables.read"

    @property
    def prepared(self) -> Path:
        return self.shards / f"prepared/{slug(self.name)}-{self.key}.parquet"

    @property
    def public_entry(self) -> dict[str, Any]:
        """As it may be printed and stored."""
        return self.entry | ({"url": download.without_password(self.entry["url"])} if "url" in self.entry else {})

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

    def needs_download(self) -> bool:
        return bool(self.urls) and self.obstacle() == self.unavailable(download.OFFLINE)

    def obstacle(self) -> str:
        """Why it cannot be had without a download, and what to do. Empty if it can."""
        if "path" in self.entry:
            there = self.raw and self.raw.exists()
            return "" if there else self.unavailable(f"{self.raw} is not there. Check its path in the config.")
        try:
            there = self.prepared.exists() or self.raw is None or self.raw.exists()
        except TaskOrderError as error:
            return self.unavailable(str(error))
        return "" if there else self.unavailable(download.OFFLINE)

    def unavailable(self, reason: str) -> str:
        advice = f" {download.advice(self.file, self.urls)}" if self.urls else ""
        return f"{self.title} is not available. {reason}{advice}"
