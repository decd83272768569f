"""Writing a result folder, as `load_results` reads it."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from taskorder.core.files import write_text
from taskorder.store.formats import FORMAT
from taskorder.store.parquet import write_table
from taskorder.store.results import VERDICTS
from taskorder.store.spreadsheet import csv_text
from taskorder.store.versions import versions


def write_verdicts(folder: Path, entries: Iterable[dict[str, Any]]) -> None:
    write_text(folder / VERDICTS, json.dumps(list(entries), indent=1) + "\n")


def write_folder(folder: Path, frames: dict[str, pd.DataFrame], provenance: dict[str, Any]) -> None:
    config, data = provenance["config"], {name: d["data_hash"] for name, d in provenance["datasets"].items()}
    for name, frame in frames.items():
        table = pa.Table.from_pandas(frame, preserve_index=False)
        write_table(folder / f"{name}.parquet", table, config=config, data=data, code=provenance["code"])
    write_text(folder / "summary.csv", csv_text(frames["summary"]))
    common = {"format": FORMAT, "frames": list(frames), "seed": config["seed"], "versions": versions()}
    write_text(folder / "provenance.json", json.dumps(common | provenance, indent=1) + "\n")
