"""Pack three pretrained models and their tasks into a folder, from which the other commands read.

Large matrices are rounded to 8 bits, and the vocabularies are cut to the tokens in use.

python -m benchmarks.trees.recording.pack DATA OLORA SAPT OUT
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from benchmarks.trees.recording import datasets
from benchmarks.trees.recording.dino import FIRST_OMNIGLOT_LABEL, IMAGE_SIZE, PATCH_SIZE
from benchmarks.trees.recording.packed import DINO_SOURCE, MINILM_SOURCE, PADDING_TOKEN, T5_SOURCE, Source, save

T5_SAMPLING_SEED = 0
T5_ROWS_PER_TASK = 1536
T5_TEXT_CHARACTERS = 600
T5_INPUT_TOKENS = 96
T5_TARGET_TOKENS = 8
T5_END_TOKEN = 1

MINILM_INPUT_TOKENS = 24

DINO_PRETRAINED_GRID = (37, 37)
DINO_GRID = (IMAGE_SIZE // PATCH_SIZE, IMAGE_SIZE // PATCH_SIZE)


def pack_t5(tasks: list[datasets.TextTask], out: Path) -> None:
    """Write T5 with a random sample of each task. A prompt holds the question, the possible labels and the text."""
    tokenizer = _tokenizer(T5_SOURCE)
    rng = np.random.default_rng(T5_SAMPLING_SEED)
    prompts = []
    answers = []
    task_numbers = []
    for number, task in enumerate(tasks):
        examples = list(dict(task.examples).items())  # each text once
        options = ", ".join(sorted({label for _, label in examples}))
        chosen = rng.permutation(len(examples))[:T5_ROWS_PER_TASK]
        for index in chosen:
            text, label = examples[index]
            tokens = tokenizer.encode(f"{task.question} Options: {options}. {text[:T5_TEXT_CHARACTERS]}").ids
            without_end = tokens[:-1]
            prompts.append([*without_end[: T5_INPUT_TOKENS - 1], T5_END_TOKEN])
            answers.append(tokenizer.encode(label).ids)
            task_numbers.append(number)
        print(task.name, len(chosen), tokenizer.decode(prompts[-1]), "->", tokenizer.decode(answers[-1]))

    inputs = _padded(prompts, T5_INPUT_TOKENS)
    targets = _padded(answers, T5_TARGET_TOKENS)
    vocabulary = np.unique(np.r_[PADDING_TOKEN, T5_END_TOKEN, inputs.ravel(), targets.ravel()])
    weights = _weights(T5_SOURCE, left_out=("embed_tokens", "lm_head"))
    weights["shared.weight"] = weights["shared.weight"][vocabulary]
    save(
        out / T5_SOURCE.file,
        weights,
        x=_renumbered(inputs, vocabulary),
        y=_renumbered(targets, vocabulary),
        task=np.array(task_numbers, np.int8),
        names=[task.name for task in tasks],
        used=vocabulary,
    )


def pack_minilm(data: Path, out: Path) -> None:
    """Write MiniLM with its texts. The labels number CLINC150's intents, domain by domain, and then Banking77's."""
    domains = datasets.clinc_domains(data)
    clinc = datasets.clinc_examples(data)
    banking = datasets.banking_examples(data)
    clinc_intents = [intent for intents in domains.values() for intent in intents]
    banking_intents = sorted({intent for _, intent in banking})
    labels = [clinc_intents.index(intent) for _, intent in clinc]
    labels += [len(clinc_intents) + banking_intents.index(intent) for _, intent in banking]

    tokenizer = _tokenizer(MINILM_SOURCE)
    tokenizer.no_padding()
    tokenizer.enable_truncation(MINILM_INPUT_TOKENS)
    encodings = tokenizer.encode_batch([text for text, _ in clinc + banking])
    inputs = _padded([encoding.ids for encoding in encodings], MINILM_INPUT_TOKENS)
    vocabulary = np.unique(np.r_[PADDING_TOKEN, inputs.ravel()])

    weights = _weights(MINILM_SOURCE, left_out=("pooler", "position_ids"))
    words = "embeddings.word_embeddings.weight"
    positions = "embeddings.position_embeddings.weight"
    weights[words] = weights[words][vocabulary]
    weights[positions] = weights[positions][:MINILM_INPUT_TOKENS]
    save(
        out / MINILM_SOURCE.file,
        weights,
        x=_renumbered(inputs, vocabulary),
        y=np.array(labels, np.int16),
        names=list(domains),
        used=vocabulary,
    )


def pack_dino(data: Path, out: Path) -> None:
    """Write DINOv2 with its images. The labels number Fashion-MNIST's classes, and then Omniglot's characters."""
    weights = _weights(DINO_SOURCE)
    positions = "embeddings.position_embeddings"
    weights[positions] = _resized_positions(weights[positions])
    clothes, clothes_labels = datasets.fashion_images(data)
    drawings, characters = datasets.omniglot_images(data)
    images = np.concatenate([clothes, drawings])
    labels = np.concatenate([clothes_labels, FIRST_OMNIGLOT_LABEL + characters])
    save(out / DINO_SOURCE.file, weights, x=images, y=labels.astype(np.int16))


def _resized_positions(positions: Tensor) -> Tensor:
    """Return DINOv2's position embeddings for the smaller grid of patches. That of the class token stays first."""
    grid = positions[:, 1:].reshape(1, *DINO_PRETRAINED_GRID, -1).permute(0, 3, 1, 2)
    resized = functional.interpolate(grid, size=DINO_GRID, mode="bicubic")
    return torch.cat([positions[:, :1], resized.flatten(2).transpose(1, 2)], 1)


def _weights(source: Source, left_out: tuple[str, ...] = ()) -> dict[str, Tensor]:
    """Return a model's pretrained weights, except those whose names contain a word of `left_out`."""
    weights = load_file(hf_hub_download(source.name, "model.safetensors"))
    return {name: weight for name, weight in weights.items() if not any(word in name for word in left_out)}


def _tokenizer(source: Source) -> Tokenizer:
    return Tokenizer.from_file(hf_hub_download(source.name, "tokenizer.json"))


def _padded(rows: list[list[int]], length: int) -> np.ndarray:
    return np.array([row + [PADDING_TOKEN] * (length - len(row)) for row in rows])


def _renumbered(tokens: np.ndarray, vocabulary: np.ndarray) -> np.ndarray:
    """Return each token's index in the sorted vocabulary."""
    return np.searchsorted(vocabulary, tokens).astype(np.int16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", metavar="DATA", type=Path, help="the folder of the data files that README.md lists")
    parser.add_argument("olora", metavar="OLORA", type=Path, help="a git clone of cmnfriend/O-LoRA")
    parser.add_argument("sapt", metavar="SAPT", type=Path, help="a git clone of circle-hit/SAPT")
    parser.add_argument("out", metavar="OUT", type=Path, help="the folder to write to")
    arguments = parser.parse_args()
    pack_t5(datasets.text_tasks(arguments.data, arguments.olora, arguments.sapt), arguments.out)
    pack_minilm(arguments.data, arguments.out)
    pack_dino(arguments.data, arguments.out)


if __name__ == "__main__":
    main()
