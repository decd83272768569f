"""Make the tables of docs/findings/ from the result folders whose provenance files are given."""

from pathlib import Path

from taskorder.files import write_text
from taskorder.studies.findings import write_findings


def main(output: Path, key: str, inputs: list[Path]) -> None:
    write_findings([path.parent for path in inputs], output)
    write_text(output / ".key", key)
