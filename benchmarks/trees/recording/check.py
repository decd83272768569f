"""Compare the three forward passes with those of `transformers`, on three rows each, on the CPU.

The two T5 losses should be close, and the cosines close to 1. They are not exact, since a pack's weights are rounded.

python -m benchmarks.trees.recording.check PACK
"""

import argparse
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel, T5ForConditionalGeneration

from benchmarks.trees.recording.device import HAS_GPU
from benchmarks.trees.recording.dino import DinoFashion, to_pixels
from benchmarks.trees.recording.encoder import Encoder
from benchmarks.trees.recording.minilm import MiniLMClinc
from benchmarks.trees.recording.packed import DINO_SOURCE, MINILM_SOURCE, PADDING_TOKEN, T5_SOURCE, load
from benchmarks.trees.recording.t5 import T5
from benchmarks.trees.recording.training import stacked

ROWS = torch.tensor([[0, 2000, 4000], [5, 6, 7]])
"""The rows of a stack's two checkpoints. Those of the first are compared, and the others must not disturb them."""
COMPARED_ROWS = ROWS[0]


def t5_losses(pack: Path) -> tuple[Tensor, Tensor]:
    """Return each row's loss under the packed T5, and under that of `transformers` on the same vocabulary."""
    model = T5(pack)
    losses, _ = model.forward(stacked([model.start(seed=0)]), ROWS)

    vocabulary = _vocabulary(pack / T5_SOURCE.file)
    inputs = model.inputs[COMPARED_ROWS]
    targets = model.targets[COMPARED_ROWS]
    reference = T5ForConditionalGeneration.from_pretrained(T5_SOURCE.name).eval()
    logits = reference(vocabulary[inputs], inputs != PADDING_TOKEN, labels=vocabulary[targets]).logits[..., vocabulary]
    is_text = targets != PADDING_TOKEN
    token_losses = functional.cross_entropy(logits.transpose(1, 2), targets, reduction="none") * is_text
    return losses[0], token_losses.sum(1) / is_text.sum(1)


def minilm_cosines(pack: Path) -> Tensor:
    """Return each row's cosine between the features of the packed MiniLM and those of `transformers`."""
    model = MiniLMClinc(pack)
    vocabulary = _vocabulary(pack / MINILM_SOURCE.file)
    tokens = model.inputs[COMPARED_ROWS]
    is_text = tokens != PADDING_TOKEN
    reference = AutoModel.from_pretrained(MINILM_SOURCE.name)
    hidden = reference(vocabulary[tokens], is_text.long()).last_hidden_state
    return _cosines(model, (hidden * is_text[..., None]).sum(1))


def dino_cosines(pack: Path) -> Tensor:
    """Return each row's cosine between the features of the packed DINOv2 and those of `transformers`."""
    _, rows = load(pack / DINO_SOURCE.file)
    pixels = to_pixels(rows["x"][COMPARED_ROWS.numpy()])
    reference = AutoModel.from_pretrained(DINO_SOURCE.name)
    return _cosines(DinoFashion(pack), reference(pixels).pooler_output)


def _cosines(model: Encoder, expected: Tensor) -> Tensor:
    features = model.features(stacked([model.start(seed=0)]), ROWS)
    return torch.cosine_similarity(features[0], expected)


def _vocabulary(path: Path) -> Tensor:
    """Return, for each token of a pack's file, its number in the model's whole vocabulary."""
    _, rows = load(path)
    return torch.tensor(rows["used"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pack", metavar="PACK", type=Path, help="the folder that the command `pack` wrote")
    pack = parser.parse_args().pack
    if HAS_GPU:
        parser.error("The check runs on the CPU. Hide the GPU with CUDA_VISIBLE_DEVICES=''.")
    with torch.no_grad():
        print("t5 loss", *t5_losses(pack))
        print("minilm cosine", minilm_cosines(pack))
        print("dino cosine", dino_cosines(pack))


if __name__ == "__main__":
    main()
