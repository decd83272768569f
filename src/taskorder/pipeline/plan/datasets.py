"""The config's data sets: where each comes from, and whether it can be had."""

import functools
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.fingerprint import code_hash, content_hash, digest
from taskorder.core.names import slug
from taskorder.data.catalog import CATALOG, Entry, RawFile, Shape
from taskorder.data.encoders import models
from taskorder.data.named import download
from taskorder.data.offline import OFFLINE
from taskorder.data.tables.files.endings import holds_images, title_of
from taskorder.pipeline.plan.hashes import step_modules
from taskorder.pipeline.plan.inputs import changes

_NOT_FOR_THE_READER = {"name", "path", "url", "sha256", "scale", "cell", "max_repeats"}
_PACKED = {".gz", ".bz2", ".xz", ".zip"}
_MODEL_MEGABYTES, _MODEL_MINUTES, _MODEL_THREADS = 4_000, 240, 4


@dataclass(frozen=True)
class Dataset:
    """One entry of `datasets:`. Once prepared, it is kept with the `shards`, so that no other run touches it."""

    entry: dict[str, Any]
    shards: Path = Path()
    for_trainer: bool = False
    """Nothing is then encoded unasked."""

    def __post_init__(self) -> None:
        known, keys = self.shipped, self.entry.keys()
        options = known and self.options.keys() - known.options
        if known and (keys & {"path", "sha256"} or options or ("url" in keys and not known.files)):
            raise TaskOrderError(f"'{self.name}' is the name of a built-in data set. Give yours another.")
        if not known and not keys & {"path", "url"}:
            raise unknown("data set", self.name, [*CATALOG, "or {name: ..., path: ...} for your own"])
        if not known and "url" in keys and ("sha256" not in keys or "path" in keys):
            raise TaskOrderError(f"Data set '{self.name}' needs either a path, or a url and its sha256.")

    @property
    def name(self) -> str:
        return self.entry["name"]

    @property
    def shipped(self) -> Entry | None:
        return CATALOG.get(self.name)

    @property
    def title(self) -> str:
        return self.shipped.title if self.shipped else title_of(self.name)

    @property
    def options(self) -> dict[str, Any]:
        return {key: value for key, value in self.entry.items() if key not in _NOT_FOR_THE_READER}

    @functools.cached_property
    def files(self) -> tuple[RawFile, ...]:
        """Those to download. For a shipped data set of several, `url` names their folder."""
        url = self.entry.get("url")
        if not self.shipped:
            path = re.sub(r"^\w+://[^/]*|[?#].*", "", self.public_entry.get("url", ""))
            endings = PurePosixPath(path).suffixes[-2 if PurePosixPath(path).suffix.lower() in _PACKED else -1 :]
            return (RawFile(slug(self.name) + "".join(endings), self.entry["sha256"], (url,)),) if url else ()
        files = self.shipped.files
        if not url:
            return files
        names = [file.urls[0].rpartition("/")[2] for file in files]
        return tuple(
            file._replace(urls=(f"{url.rstrip('/')}/{name}" if files[1:] else url,))
            for file, name in zip(files, names, strict=True)
        )

    @functools.cached_property
    def sha256(self) -> str:
        """Of the raw data: of each file, if there are several."""
        if "path" in self.entry:
            return content_hash(self.raw[0])
        return " ".join(file.sha256 for file in self.files)

    @functools.cached_property
    def raw(self) -> list[Path]:
        """Where the raw data are, or will be once downloaded. A built-in set has none."""
        if "path" in self.entry:
            return [Path(self.entry["path"]).expanduser()]
        return [download.find(file.name, file.sha256) or download.RAW / file.name for file in self.files]

    @functools.cached_property
    def key(self) -> str:
        """A hash of the raw data, and of the options, the model and the code that read them."""
        return digest(self.sha256 or self.name, self.options, code_hash(*self.modules), *self.beside)

    @functools.cached_property
    def beside(self) -> list[str]:
        """The revision of an encoder that is named, and the changes to the images that a table names."""
        revision = models.revision(self.model) if self.model and "encoder" in self.entry else ""
        return list(filter(None, [revision, changes(self.reads)]))

    @property
    def reads(self) -> str:
        """The folder of the notes on those images."""
        return str(self.shards / "reads" / digest(self.sha256, self.options)) if "path" in self.entry else ""

    @functools.cached_property
    def model(self) -> str:
        """The pretrained encoder, where that is known without reading the data."""
        kinds = [kind for key, kind in (("text", models.TEXTS), ("images", models.IMAGES)) if key in self.entry]
        kinds += [self.shipped.holds] if self.shipped and self.shipped.holds else []
        is_zip = self.files and self.files[0].name.lower().endswith(".zip") and "target" not in self.entry
        if holds_images(self.raw[0], self.entry.get("target", "")) if "path" in self.entry else is_zip:
            kinds.append(models.IMAGES)
        name = self.entry.get("encoder") or (models.DEFAULTS[kinds[0]] if kinds and not self.for_trainer else "")
        return "" if name in models.PLAIN.values() else name

    @property
    def reader(self) -> str:
        return "data.named.load" if self.shipped else "data.tables.read"

    @property
    def modules(self) -> tuple[str, ...]:
        return *step_modules("prepare"), self.reader

    @property
    def prepared(self) -> Path:
        return self.shards / f"prepared/{slug(self.name)}-{self.key}.parquet"

    @property
    def public_entry(self) -> dict[str, Any]:
        """As it may be printed and stored."""
        return self.entry | ({"url": download.without_password(self.entry["url"])} if "url" in self.entry else {})

    @property
    def job(self) -> str:
        return json.dumps({"entry": self.entry, "shards": str(self.shards)}, sort_keys=True)

    @functools.cached_property
    def shape(self) -> Shape:
        """Exact where it is known, and otherwise a guess from the file's size."""
        stored, components = self._stored_shape(), self.entry.get("components")
        return stored._replace(features=components, unprojected=stored.features) if components else stored

    def _stored_shape(self) -> Shape:
        if self.shipped and not self.options:
            return self.shipped.shape._replace(loss=self.shipped.loss)
        from taskorder.store.parquet import read_metadata

        if about := read_metadata(self.prepared) or ("path" in self.entry and read_metadata(self.raw[0])):
            return Shape(len(about["sizes"]), len(about["features"]), sum(about["sizes"]), loss=about["loss"])
        if self.shipped:
            return self.shipped.shape._replace(loss=self.shipped.loss)
        return Shape(
            5 if "classes_per_task" in self.entry else 100, 384 if self.model else 30, 10_000 + self._bytes // 100
        )

    @property
    def megabytes(self) -> int:
        """What preparing it may take."""
        return 800 + 20 * self._bytes // 2**20 + (_MODEL_MEGABYTES if self.model else 0)

    @property
    def minutes(self) -> int:
        return _MODEL_MINUTES if self.model else 15

    @property
    def threads(self) -> int:
        return _MODEL_THREADS if self.model else 1

    @property
    def _bytes(self) -> int:
        """Roughly, once unpacked."""
        files = [file for path in self.raw for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file()]
        return sum(file.stat().st_size * (5 if file.suffix.lower() in _PACKED else 1) for file in files)

    def to_download(self) -> list[RawFile]:
        """None if it is prepared already. None either if a wrong file is in the way, which is an obstacle.

        A model stands as a file with no hash, whose address is its name.
        """
        with suppress(TaskOrderError, OSError):
            if (self.files or self.model) and not self.prepared.exists():
                files = [file for file, path in zip(self.files, self.raw, strict=False) if not path.exists()]
                return files + [RawFile(slug(self.model), "", (self.model,))] * self._lacks_model
        return []

    @property
    def _lacks_model(self) -> bool:
        return bool(self.model) and not models.at_hand(self.model)

    def obstacle(self) -> str:
        """Why it cannot be had without a download, and what to do. Empty if it can."""
        if "path" in self.entry and not self.raw[0].exists():
            return self.unavailable(f"{self.raw[0]} does not exist. Check its path in the config.")
        try:
            if ("path" in self.entry and not self.model) or self.prepared.exists():
                return ""
            if self._lacks_model:
                raise TaskOrderError(models.absent(self.model, OFFLINE))
        except TaskOrderError as error:
            return self.unavailable(str(error), of_files=False)
        try:
            return "" if all(path.exists() for path in self.raw) else self.unavailable(OFFLINE)
        except TaskOrderError as error:
            return self.unavailable(str(error))

    def unavailable(self, reason: str, of_files: bool = True) -> str:
        advice = f" {download.advice(self.files)}" if self.files and of_files else ""
        return f"{self.title} is not available. {reason}{advice}"
