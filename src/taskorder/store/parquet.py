"""Parquet files that carry their format version and their settings."""

import json
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import Damaged, atomic_write
from taskorder.store.formats import FORMAT, check_format

_KEY = b"taskorder"


class _NoPandas:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def do_without_pandas() -> None:
    """pyarrow imports pandas at its first conversion, which takes longer than many a job's runs. Let it find none."""
    sys.meta_path.insert(0, _NoPandas)
    pa.array([])
    sys.meta_path.remove(_NoPandas)


def write_table(path: Path, table: pa.Table, **metadata: Any) -> None:
    table = table.replace_schema_metadata({_KEY: json.dumps({"format": FORMAT, **metadata}, sort_keys=True)})
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        pq.write_table(table, file, compression="zstd", write_page_checksum=True)


def read_table(path: Path) -> tuple[pa.Table, dict[str, Any]]:
    try:
        with path.open("rb") as file:
            table = pq.ParquetFile(file, page_checksum_verification=True).read(use_threads=False)
        metadata = json.loads((table.schema.metadata or {})[_KEY])
    except (FileNotFoundError, PermissionError) as error:
        raise TaskOrderError(f"Cannot read {path}: {error.strerror}.") from None
    except (OSError, KeyError, ValueError, pa.ArrowException):
        raise Damaged([path]) from None
    check_format(path, metadata)
    return table, metadata


def read_metadata(path: Path) -> dict[str, Any]:
    """Our metadata from the footer alone. Empty for any file that is not one of ours."""
    try:
        with path.open("rb") as file:
            return json.loads((pq.read_schema(file).metadata or {})[_KEY])
    except (OSError, KeyError, ValueError, pa.ArrowException):
        return {}
