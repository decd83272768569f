"""The families by name, and how the commands read arguments such as FAMILY:DEAL."""

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import Any

from benchmarks.trees.recording.device import HAS_GPU, TRIAL_SCORED_ROWS, TRIAL_STEPS
from benchmarks.trees.recording.dino import DinoFashion, DinoOmniglot
from benchmarks.trees.recording.minilm import MiniLMBanking, MiniLMClinc
from benchmarks.trees.recording.model import Model
from benchmarks.trees.recording.t5 import T5

ENCODER_FAMILIES = {
    "minilm_clinc": MiniLMClinc,
    "minilm_banking": MiniLMBanking,
    "dino_fashion": DinoFashion,
    "dino_omniglot": DinoOmniglot,
}
FAMILIES = {"t5_lora": T5, **ENCODER_FAMILIES}


def load_for_training(family: str, pack: Path) -> Model:
    """Return a family's model. Without a GPU, its trainings and its scored rows are cut down to a trial."""
    model = FAMILIES[family](pack)
    if not HAS_GPU:
        print(f"There is no GPU, so {family} runs only as a tiny trial.", flush=True)
        model.steps = TRIAL_STEPS
        model.scored_rows = TRIAL_SCORED_ROWS
    return model


def command_parser(description: str | None, families: Collection[str], **fields: type) -> argparse.ArgumentParser:
    """Return a parser of PACK, OUT and `requests`. Each request is a family and these fields, joined by colons."""
    layout = ":".join(["family", *fields]).upper()
    expected = f"FAMILY is one of {', '.join(families)}"

    def parse_request(text: str) -> tuple[Any, ...]:
        family, *parts = text.split(":")
        if family not in families:
            raise argparse.ArgumentTypeError(f"'{family}' is not a family of this command. {expected}.")
        try:
            values = [convert(part) for convert, part in zip(fields.values(), parts, strict=True)]
        except ValueError:
            raise argparse.ArgumentTypeError(f"'{text}' does not have the form {layout}.") from None
        if any(value < 0 for value in values):
            raise argparse.ArgumentTypeError(f"'{text}' has a negative number.")
        return family, *values

    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pack", metavar="PACK", type=Path, help="the folder that the command `pack` wrote")
    parser.add_argument("out", metavar="OUT", type=Path, help="the folder to write to")
    parser.add_argument("requests", metavar=layout, type=parse_request, nargs="+", help=expected)
    return parser
