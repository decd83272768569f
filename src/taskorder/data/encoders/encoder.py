"""An encoder, and the work of encoding: each different item once, in parts that are kept for later runs."""

import functools
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from taskorder.core.arrays import Floats, Ints
from taskorder.core.caches import EMBEDDINGS, read_cache, write_cache
from taskorder.core.errors import TaskOrderError
from taskorder.core.fingerprint import digest, syntax_hash
from taskorder.core.progress import Meter
from taskorder.data.encoders import models
from taskorder.data.encoders.images import Picture, opened
from taskorder.data.encoders.models import IMAGES, PLAIN, TEXTS

WORDS, SIDE = 1_024, 16  # the features of `words`, and the side of the square that `pixels` shrinks an image to
PART = {TEXTS: 1_024, IMAGES: 128}
LETTERS = 100_000  # of a text. A model cuts it shorter still
ROUNDING = 1e-4  # of a vector's largest number. A GPU may add up in another order each time
_PROBE = {TEXTS: "a text", IMAGES: Picture("a blank image", lambda: Image.new("RGB", (SIDE, SIDE)))}


@dataclass(frozen=True)
class Encoder:
    """It learns nothing from the data, so an item's vector does not depend on which rows are for testing."""

    kind: str
    name: str
    revision: str = ""
    width: int = 0

    @classmethod
    def of(cls, kind: str, name: str | None) -> "Encoder":
        """A model is fetched if need be. It is loaded only the first time, or if there is something to encode."""
        name = models.anywhere(name or models.DEFAULTS[kind])
        if name in PLAIN.values() and name != PLAIN[kind]:
            raise TaskOrderError(f"The encoder {name} is not for {kind}. Choose {PLAIN[kind]}, or a model.")
        if name not in PLAIN.values():
            models.fetch(name)
        encoder = cls(kind, name if models.is_folder(name) else name.partition("@")[0], models.revision(name))
        probe = encoder._kept([])
        if probe is None:
            probe = encoder._steady_probe() if encoder.revision else encoder([_PROBE[kind]])
            encoder._keep([], probe)
        return replace(encoder, width=probe.size)

    def _steady_probe(self) -> np.ndarray:
        """Return one item's vector, or refuse a model that gives another once it is loaded anew.

        The libraries draw any weights that they do not find at random, and say so only in their logs.
        """
        first = self([_PROBE[self.kind]])
        _loaded.cache_clear()
        second = self([_PROBE[self.kind]])
        if np.abs(first - second).max() > ROUNDING * np.abs(first).max():
            cause = "its vectors are partly random, as when weights are missing, or have a prefix such as 'module.'"
            raise _unfit(self.name, self.kind, cause)
        return first

    @property
    def source(self) -> str:
        """A name that means this very encoder."""
        return f"{self.name}@{self.revision}" if self.revision and not Path(self.name).is_absolute() else self.name

    def __str__(self) -> str:
        return f"{self.name} at revision {self.revision[:12]}" if self.revision else self.name

    def __call__(self, items: Sequence[Any]) -> np.ndarray:
        if self.kind == TEXTS:
            items = [text[:LETTERS] or " " for text in items]  # some tokenizers make no token of nothing
        try:
            vectors = np.asarray(_loaded(self.kind, self.source, self.revision)(items), dtype=np.float32)
        except (TaskOrderError, MemoryError):
            raise
        except Exception as error:
            raise _unfit(self.name, self.kind, error) from None
        if vectors.ndim != 2 or not np.isfinite(vectors).all():
            raise _unfit(self.name, self.kind, "it gives no finite vector for each")
        return vectors

    def fill(self, out: Floats, codes: Ints, items: Sequence[Any], keys: Sequence[str], keep: bool) -> None:
        """Row i of `out` becomes the vector of `items[codes[i]]`. Items of the same key are the same.

        They are taken by length and key, so batches need little padding, and do not depend on the order of the rows.
        """
        different = {keys[code]: items[code] for code in np.unique(codes).tolist()}
        ordered, size = sorted(different, key=lambda key: (len(key), key)), PART[self.kind]
        ranks = dict(zip(ordered, range(len(ordered)), strict=True))
        part_of, place = np.divmod([ranks[keys[code]] for code in codes.tolist()], size)
        parts, missing = [ordered[at : at + size] for at in range(0, len(ordered), size)], []

        def put(number: int, vectors: np.ndarray) -> None:
            rows = np.flatnonzero(part_of == number)
            out[rows] = vectors.reshape(-1, self.width)[place[rows]]

        for number, part in enumerate(parts):
            if keep and (vectors := self._kept(part)) is not None:
                put(number, vectors)
            else:
                missing.append(number)
        total = sum(len(parts[number]) for number in missing)
        if shown := bool(keep and total and self.revision):
            print(f"Encoding {total:,} {self.kind} with {self.name}.", file=sys.stderr, flush=True)
        with Meter(draws=shown).counting("Encoding", total) as advance:
            for number in missing:
                put(number, vectors := self([different[key] for key in parts[number]]))
                if keep:
                    self._keep(parts[number], vectors)
                advance(len(vectors))

    def _kept(self, keys: list[str]) -> np.ndarray | None:
        content = read_cache(EMBEDDINGS, self._file(keys)) if self.revision else None
        return None if content is None else np.frombuffer(content, np.float32)

    def _keep(self, keys: list[str], vectors: np.ndarray) -> None:
        if self.revision:
            write_cache(EMBEDDINGS, self._file(keys), vectors.tobytes())

    def _file(self, keys: list[str]) -> str:
        code = [syntax_hash(Path(__file__).with_stem(name)) for name in ("encoder", "images", "models", "pretrained")]
        return f"{self.revision}/{digest(self.kind, code, keys)}"


@functools.lru_cache(2)
def _loaded(kind: str, name: str, revision: str) -> Callable[[Sequence[Any]], np.ndarray]:
    if not revision:
        return _words if kind == TEXTS else _pixels
    folder = models.fetch(name)
    if models.revision(name) != revision:
        raise TaskOrderError(f"The model in {name} has changed since the tasks were read. Read them again.")
    from taskorder.data.encoders.pretrained import load

    try:
        return load(folder, kind)
    except Exception as error:  # each library has its own ways to fail on a model
        raise _unfit(name.partition("@")[0], kind, error) from None


def _unfit(name: str, kind: str, error: object) -> TaskOrderError:
    if "torchvision" in str(error).lower() and not find_spec("torchvision"):
        return TaskOrderError(f"The model {name} needs a package for its preprocessing: pip install torchvision")
    cause = "it needs code of its own, which is never run" if "trust_remote_code" in str(error) else error
    return TaskOrderError(
        f"The model {name} cannot encode {kind} ({' '.join(str(cause).split())[:200].rstrip('.')}). Choose another."
    )


def _words(texts: Sequence[str]) -> np.ndarray:
    """Runs of letters serve any script, with or without spaces."""
    from sklearn.feature_extraction.text import HashingVectorizer

    return HashingVectorizer(analyzer="char_wb", ngram_range=(2, 4), n_features=WORDS).transform(texts).toarray()


def _pixels(pictures: Sequence[Picture]) -> np.ndarray:
    small = [opened(each).resize((SIDE, SIDE), Image.Resampling.BOX) for each in pictures]
    return np.array(small).reshape(len(small), -1) / 255
