"""A pretrained model as a function from texts or images to vectors. None of the model's own code is run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from taskorder.core.errors import TaskOrderError
from taskorder.data.encoders.images import Picture, opened
from taskorder.data.encoders.models import TEXTS

BATCH = 32
_SAFE: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}


def load(folder: Path, kind: str) -> Callable[[Sequence[Any]], np.ndarray]:
    """It runs on a GPU if there is one, and in single precision on any device."""
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    with _quietly():
        return (_of_texts if kind == TEXTS else _of_images)(str(folder), device)


def _of_texts(folder: str, device: torch.device) -> Callable[[Sequence[str]], np.ndarray]:
    """With the model's own pooling and length. One that states no pooling gets the library's."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(folder, device=str(device), model_kwargs={"dtype": torch.float32}, **_SAFE)
    tokenizer = model.tokenizer
    if isinstance(tokenizer, transformers.PreTrainedTokenizerBase) and len(tokenizer) <= len(tokenizer.all_special_ids):
        raise TaskOrderError("it has no tokenizer")
    return lambda texts: model.encode(list(texts), batch_size=BATCH, show_progress_bar=False)


def _of_images(folder: str, device: torch.device) -> Callable[[Sequence[Picture]], np.ndarray]:
    """Return the encoder of an image model, with its own preprocessing."""
    processor = transformers.AutoImageProcessor.from_pretrained(folder, backend="pil", **_SAFE)
    model, found = transformers.AutoModel.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True, **_SAFE
    )
    missing = sorted(key for key in found["missing_keys"] if "pooler" not in key)
    if missing:
        raise TaskOrderError(f"it has no weights for {missing[0]}")
    has_pooler = not found["missing_keys"]
    has_class_token = any("cls_token" in name or "class_embedding" in name for name, _ in model.named_parameters())
    forward = getattr(model.to(device), "get_image_features", model)
    if model.config.model_type == "vit_mae":
        forward = _without_masking(model)

    def batch(pictures: Sequence[Picture]) -> np.ndarray:
        pixels = torch.cat([processor(opened(each), return_tensors="pt")["pixel_values"] for each in pictures])
        with torch.inference_mode():
            output = forward(pixel_values=pixels.to(device))
        pooled = output.get("pooler_output") if has_pooler else None
        if pooled is None:
            pooled = _pooled(output.last_hidden_state, has_class_token)
        return pooled.flatten(1).cpu().numpy().copy()

    return lambda pictures: np.concatenate([batch(pictures[at : at + BATCH]) for at in range(0, len(pictures), BATCH)])


def _pooled(hidden: torch.Tensor, has_class_token: bool) -> torch.Tensor:
    """Return each image's class token, or else its mean over places. `hidden` holds tokens, or maps of features."""
    if hidden.ndim == 4:
        return hidden.mean(dim=(2, 3))
    return hidden[:, 0] if has_class_token else hidden.mean(dim=1)


def _without_masking(model: Any) -> Callable[..., Any]:
    """Return a masked autoencoder's `forward`, with all patches in their order. By itself it hides some at random."""
    model.config.mask_ratio = 0.0
    places = torch.arange(model.embeddings.patch_embeddings.num_patches, dtype=torch.float32, device=model.device)
    return lambda pixel_values: model(pixel_values=pixel_values, noise=places.expand(len(pixel_values), -1))


@contextmanager
def _quietly() -> Iterator[None]:
    logging = transformers.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
