"""Generated texts and images, and tiny models to encode them."""

import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

TOPICS = ["card", "loan", "train", "hotel", "soup", "cake"]
FILLERS = ["please", "what", "about", "my", "the", "new", "old", "help", "with", "today", "again", "now"]
COLOURS = {"red": (220, 30, 30), "green": (30, 220, 30), "blue": (30, 30, 220), "grey": (120, 120, 120)}


def messages(rows=120, seed=0):
    """Three domains of two intents. Each text holds its intent's word among six others."""
    rng, intents = np.random.default_rng(seed), np.arange(rows) % len(TOPICS)
    texts = [" ".join(rng.permutation([TOPICS[intent], *rng.choice(FILLERS, 6)])) for intent in intents]
    return pd.DataFrame({"text": texts, "domain": [f"d{n // 2}" for n in intents], "intent": np.take(TOPICS, intents)})


def picture(colour, seed=0, size=(20, 24)):
    noise = np.random.default_rng(seed).integers(-25, 25, (size[1], size[0], 3))
    return Image.fromarray((COLOURS[colour] + noise).astype(np.uint8))


def saved(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def image_files(folders, each=6):
    """For each folder, which is mapped to a colour, its files' contents by their paths."""
    return {
        f"{folder}/{n}.png": saved(picture(colour, 100 * place + n))
        for place, (folder, colour) in enumerate(folders.items())
        for n in range(each)
    }


def write_files(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def with_extra():
    pytest.importorskip("sentence_transformers", reason="needs the extra: make pretrained")
    return pytest.importorskip("torch"), pytest.importorskip("transformers")


def tiny_bert(folder, seed=0):
    torch, transformers = with_extra()
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *TOPICS, *FILLERS]
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    transformers.BertTokenizer(vocab={word: n for n, word in enumerate(words)}).save_pretrained(folder)
    return folder
