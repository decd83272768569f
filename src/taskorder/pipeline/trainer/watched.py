"""The sizes and times of the files that a command may read, less logs and caches. A job imports this."""

import fnmatch
import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from taskorder.core.files import stamp

Stamps = dict[str, list[int]]
"""Files' sizes and times, by their full paths."""

CONFIG_ENDINGS = (".yaml", ".yml", ".toml", ".jsonnet", ".cfg", ".ini", ".conf", ".gin", ".env")
SCRIPT_ENDINGS = (".py", ".sh", ".bash", ".sbatch", ".slurm", ".R", ".r", ".jl", ".js", ".lua", ".pl", ".rb")
MAX_FILES = 200_000
"""Of one folder. A larger one is watched by those that sort first."""

_LOGS_AND_CACHES = (
    "log logs lightning_logs tb_logs wandb mlruns tensorboard *.log *.log.* *.tfevents.* "
    "slurm-*.out slurm-*.err nohup.out "
    "cache *_cache *-cache cache-*.arrow __pycache__ *.pyc *.lock *.tmp *~ node_modules "
    "README* LICENSE* test_*.py order.csv"
)
_IGNORED = re.compile("|".join(map(fnmatch.translate, _LOGS_AND_CACHES.split())))
_OF_THE_SYSTEM = re.compile(r"/(tmp|var|var/tmp|dev/shm)$|/(dev(?!/shm/)|proc|sys|etc|run|s?bin|usr(?!/src))(/|$)")
_MARKS_OF_OTHER_FOLDERS = {".taskorder", "pyvenv.cfg", "conda-meta"}  # results and environments


def is_script_or_config(file: Path) -> bool:
    return file.suffix in CONFIG_ENDINGS or file.suffix in SCRIPT_ENDINGS


def is_log_or_cache(name: str) -> bool:
    """Return whether a file or folder of this name is one that no training depends on."""
    return bool(_IGNORED.match(name))


@dataclass(frozen=True)
class Watched:
    """`patterns` are globs of full paths, of files or folders. `skipped` are files and folders that do not count."""

    patterns: list[str]
    skipped: list[str]

    def stamps(self) -> Stamps:
        skipped = set(self.skipped)
        matches = {path for pattern in self.patterns for path in glob.glob(pattern)}  # noqa: PTH207
        found = {}
        for path in sorted(matches):
            if _OF_THE_SYSTEM.match(path) or not skipped.isdisjoint(map(str, Path(path).parents)):
                continue
            for file in islice(_files_below(path, skipped, ()), MAX_FILES):
                found[file] = stamp(file)
        return {file: each for file, each in found.items() if each}


def _files_below(path: str, skipped: set[str], above: tuple[str, ...]) -> Iterator[str]:
    """Yield a file itself, or those of a folder. Links are followed, unless they lead to a folder `above`."""
    if path in skipped or is_log_or_cache(os.path.basename(path)):  # noqa: PTH119
        return
    try:
        names = sorted(os.listdir(path))  # noqa: PTH208
    except NotADirectoryError:
        yield path
        return
    except OSError:
        return
    real = os.path.realpath(path)
    if real in above or not _MARKS_OF_OTHER_FOLDERS.isdisjoint(names):
        return
    for name in names:
        if not name.startswith("."):
            yield from _files_below(f"{path}{os.sep}{name}", skipped, (*above, real))
