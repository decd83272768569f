"""Models that the libraries load without a word, though a plain call gives wrong vectors. All are tiny and random."""

import io
import json
import struct

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import taskorder as to
from taskorder.data.encoders import encoder
from taskorder.data.encoders.images import Picture, opened
from tests.contents import messages, picture, tiny_bert, with_extra

pytestmark = pytest.mark.usefixtures("own_cache")
IMAGES = [picture("red"), picture("blue", size=(40, 30))]
SIZE = {"size": {"height": 32, "width": 32}}
LAYER = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
STAGES = {"num_encoder_blocks": 2, "depths": [1, 1], "hidden_sizes": [6, 12], "patch_sizes": [7, 3], "strides": [4, 2]}


def of_texts(folder):
    return to.read_tasks(messages(24).assign(domain="one"), "domain", "intent", encoder=folder)[0].X


def of_images(folder):
    table = pd.DataFrame({"image": IMAGES, "domain": "one", "intent": [0, 1]})
    return to.read_tasks(table, "domain", "intent", encoder=folder)[0].X


def saved(model, folder):
    """Save an image model, and return the pixels that it gets."""
    _, transformers = with_extra()
    processor = transformers.ViTImageProcessorPil(**SIZE)
    processor.save_pretrained(folder)
    model.eval().save_pretrained(folder)
    return processor(IMAGES, return_tensors="pt")["pixel_values"]


@pytest.mark.parametrize(
    ("renamed", "is_refused"),
    [(lambda key: True, True), (lambda key: "layer.1.output.dense" in key, True), (lambda key: "pooler" in key, False)],
)
def test_a_text_model_never_runs_on_random_weights(tmp_path, own_cache, renamed, is_refused):
    whole = of_texts(tiny_bert(tmp_path / "whole"))
    from safetensors.torch import load_file, save_file

    file = tiny_bert(tmp_path / "bert") / "model.safetensors"
    weights = {f"module.{key}" if renamed(key) else key: value.clone() for key, value in load_file(file).items()}
    save_file(weights, file, {"format": "pt"})
    if not is_refused:  # no vector depends on the pooler
        np.testing.assert_array_equal(of_texts(file.parent), whole)
        return
    cached = set(own_cache.glob("*/*"))
    for _ in range(2):
        with pytest.raises(to.TaskOrderError, match="random"):
            of_texts(file.parent)
    assert set(own_cache.glob("*/*")) == cached


def test_vectors_that_other_code_has_cached_are_not_used(tmp_path, own_cache, monkeypatch):
    folder = tiny_bert(tmp_path / "bert")
    for changed in ("models", "pretrained"):
        with monkeypatch.context() as earlier:
            now = encoder.syntax_hash
            earlier.setattr(encoder, "syntax_hash", lambda file, c=changed, now=now: file.stem == c or now(file))
            earlier.setattr(encoder.Encoder, "__call__", lambda self, items: np.ones((len(items), 16), np.float32))
            assert (of_texts(folder) == 1).all()
    assert (of_texts(folder) != 1).all()


def test_a_static_embedding_model_gives_the_mean_of_its_words(tmp_path):
    _, transformers = with_extra()
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_bert(tmp_path / "bert"))
    words = np.random.default_rng(0).normal(size=(len(tokenizer), 5)).astype(np.float32)
    SentenceTransformer(modules=[StaticEmbedding(tokenizer, words)], device="cpu").save(str(tmp_path / "static"))
    expected = [words[tokenizer.encode(text, add_special_tokens=False)].mean(axis=0) for text in messages(24).text]
    np.testing.assert_allclose(of_texts(tmp_path / "static"), expected, atol=1e-6)


@pytest.mark.parametrize("name", ["Segformer", "PoolFormer"])
def test_maps_of_features_are_averaged_over_the_image(tmp_path, name):
    torch, transformers = with_extra()
    model = getattr(transformers, f"{name}Model")(getattr(transformers, f"{name}Config")(**STAGES))
    pixels = saved(model, tmp_path)
    with torch.no_grad():
        maps = model(pixels).last_hidden_state
    assert maps.shape[:2] == (2, 12)
    np.testing.assert_allclose(of_images(tmp_path), maps.flatten(2).mean(dim=2), atol=1e-5)


def test_a_model_with_no_class_token_gives_the_mean_of_its_patches(tmp_path):
    torch, transformers = with_extra()
    model = transformers.IJepaModel(transformers.IJepaConfig(image_size=32, patch_size=8, **LAYER))
    pixels = saved(model, tmp_path)
    with torch.no_grad():
        np.testing.assert_allclose(of_images(tmp_path), model(pixels).last_hidden_state.mean(dim=1), atol=1e-5)


def test_a_masked_autoencoder_sees_the_whole_image(tmp_path):
    torch, transformers = with_extra()
    model = transformers.ViTMAEModel(transformers.ViTMAEConfig(image_size=32, patch_size=8, **LAYER))
    pixels = saved(model, tmp_path / "mae")
    plain = transformers.ViTModel(transformers.ViTConfig(image_size=32, patch_size=8, **LAYER), add_pooling_layer=False)
    plain.load_state_dict(model.state_dict())
    with torch.no_grad():
        expected = plain.eval()(pixels).last_hidden_state[:, 0]
    np.testing.assert_allclose(of_images(tmp_path / "mae"), expected, atol=1e-5)


def test_a_processor_that_needs_torchvision_asks_for_it(tmp_path):
    _, transformers = with_extra()
    if transformers.utils.is_torchvision_available():
        pytest.skip("torchvision is installed")
    saved(transformers.ViTModel(transformers.ViTConfig(image_size=32, **LAYER)), tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(json.dumps({"image_processor_type": "DINOv3ViTImageProcessor"}))
    with pytest.raises(to.TaskOrderError, match="pip install torchvision"):
        of_images(tmp_path)


def test_a_mistyped_exif_tag_does_no_harm():
    """The tag XResolution holds text in place of a fraction, and Orientation says to turn the image."""
    tags = struct.pack("<HHI4s", 274, 3, 1, b"\x06\0\0\0") + struct.pack("<HHI4s", 282, 2, 3, b"72\0\0")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    pixels = np.random.default_rng(0).integers(256, size=(8, 16, 3), dtype=np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", exif=exif)
    expected = np.rot90(np.asarray(Image.open(file)), -1)
    np.testing.assert_array_equal(opened(Picture("a.jpg", file.getvalue)), expected)
