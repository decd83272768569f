"""A result folder of an earlier format, as the present one would hold it. Nothing stored is changed or dropped.

Format 1 knew one learner, ELLA, and one reference line. It told the roles of orderers by their names.
Format 2 had no verdicts, and none of the runs on other rows that they need.
The first folders of format 3 have those runs in `curves`, but not their gain in `summary`. Under retention, they
know only the strategy `sequence`.
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_ROLES = {"random": "baseline", "random_control": "control", "oracle": "peeks"}
_OF_THE_LEARNER = ("cell", "tuned", "scaled", "runs", "from_baseline", "caution", "spread")
_NEW_IN_3 = {"curves": "other_rows", "matrices": "other_rows", "spread": "early", "timing": "checks"}
_NEW_IN_SUMMARY = ("aopd", "mopd", "nearest_mean", "joint_ridge", "random_ridge")
_CHECK_IN_SUMMARY = ("gain_on_other_rows", "gain_on_other_rows_low", "gain_on_other_rows_high")
_MARKS = {
    ".csv": b"dataset,",
    ".json": b'"versions": {\n  "taskorder": ',
    ".html": b"<summary>Settings, versions and hashes</summary>",
    ".pdf": b"/Creator (Matplotlib",
    ".png": b"pHYs\x00\x00\x1b\xaf",  # 180 dots to the inch
    ".tex": b"% Needs \\usepackage{booktabs}.",
    ".md": b"\n|---|",
}


def present_provenance(provenance: dict[str, Any]) -> dict[str, Any]:
    if "curves" in provenance["frames"]:  # a folder that names no protocol is of transfer
        config = {"protocol": "transfer", "heads": "shared"} | provenance["config"]
        provenance = provenance | {"config": config, "lines": provenance.get("lines", [])}
    if not _is_first_benchmark(provenance):
        return provenance
    datasets = {
        name: about | {"learners": {"ella": {key: about[key] for key in _OF_THE_LEARNER if key in about}}}
        for name, about in provenance["datasets"].items()
    }
    config = provenance["config"] | {"learners": ["ella"]}
    return provenance | {"config": config, "datasets": datasets, "skipped": []}


def present_frames(frames: dict[str, "pd.DataFrame"], provenance: dict[str, Any]) -> dict[str, "pd.DataFrame"]:
    absent = float("nan")
    if provenance["format"] < 3:
        frames = frames | {
            name: frames[name].assign(**{new: absent}) for name, new in _NEW_IN_3.items() if name in frames
        }
        if "matrices" in frames:
            frames["summary"] = frames["summary"].assign(**dict.fromkeys(_NEW_IN_SUMMARY, absent))
    if "curves" in frames and _CHECK_IN_SUMMARY[0] not in frames["summary"]:
        frames = frames | {"summary": frames["summary"].assign(**dict.fromkeys(_CHECK_IN_SUMMARY, absent))}
    if "matrices" in frames and "strategy" not in frames["summary"]:
        frames = frames | {"summary": frames["summary"].assign(strategy="sequence")}
    if not _is_first_benchmark(provenance):
        return frames
    frames = {name: frame.assign(learner="ella") for name, frame in frames.items()}
    for name in ("summary", "curves"):
        frames[name] = frames[name].assign(pooled=absent, partly_pooled=absent, labels=absent)
    for name in ("summary", "grid"):
        param_grid = frames[name][["k", "ridge", "mu", "lam"]].to_dict("records")
        frames[name] = frames[name].assign(cell=list(map(json.dumps, param_grid)))
    roles = [_ROLES.get(name, "ranked") for name in frames["summary"].orderer]
    return frames | {"summary": frames["summary"].assign(enough=absent, role=roles)}


def is_from_a_release(file: Path) -> bool:
    """Folders of formats 1 and 2 have no record of what was written, so their files are known by their content."""
    from taskorder.store.parquet import read_metadata

    if not file.is_file():
        return False
    if file.suffix == ".parquet":
        return bool(read_metadata(file).keys() & {"config", "series"})
    content = file.read_bytes()
    if file.name == "verdicts.json":  # a later folder may have been copied without its hidden record
        return b'"gain_on_other_rows": ' in content
    if written_before := {".csv": ".parquet", ".png": ".pdf", ".md": ".tex"}.get(file.suffix):
        return _MARKS[file.suffix] in content and is_from_a_release(file.with_suffix(written_before))
    return file.suffix in _MARKS and _MARKS[file.suffix] in content and b"/CreationDate" not in content


def _is_first_benchmark(provenance: dict[str, Any]) -> bool:
    """A curriculum folder has not changed."""
    return provenance["format"] == 1 and "curves" in provenance["frames"]
