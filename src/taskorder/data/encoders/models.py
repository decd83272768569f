"""Which encoder a name means, and where its files are. Planning needs that too, and so this loads no model."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from taskorder.core.errors import TaskOrderError
from taskorder.core.fingerprint import content_hash
from taskorder.data.offline import OFFLINE, is_offline

TEXTS, IMAGES = "texts", "images"
PLAIN = {TEXTS: "words", IMAGES: "pixels"}
"""The encoders that need no model."""
DEFAULTS = {
    TEXTS: "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    IMAGES: "facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056",
}
_EXTRA = ("torch", "transformers", "sentence_transformers", "huggingface_hub")
_UNUSED = [
    # Code, which is never run, and what is written for people.
    *("*.py", "*.ipynb", "*.md", "*.pdf", "*.png", "*.jpg", "*.jpeg", "*.gif", "*.mp4", ".*", "LICENSE*", "NOTICE*"),
    # The weights in other formats than safetensors. A small layer in a subfolder may have only pytorch_model.bin.
    *("pytorch_model*.bin", "*.pt", "*.pth", "*.ckpt", "*.h5", "*.msgpack", "*.ot", "*.gguf", "*.tflite", "*.onnx"),
    *("onnx/*", "openvino/*", "coreml/*", "*.onnx_data", "*.tar", "*.tar.gz", "*.zip"),
]
"""The files that are not downloaded. Any other may change the vectors, as a chat template does."""
_HOW_TO_USE = ("modules.json", "preprocessor_config.json")


def is_folder(name: str) -> bool:
    return name not in PLAIN.values() and Path(name).expanduser().is_dir()


def anywhere(name: str) -> str:
    """The same encoder, from any working folder."""
    return str(Path(name).expanduser().resolve()) if is_folder(name) else name


def revision(name: str) -> str:
    """A model's commit, or the hash of its folder. Empty if it needs no model, or has yet to be fetched."""
    if name in PLAIN.values() or not (folder := at_hand(name)):
        return ""
    return content_hash(folder) if is_folder(name) else folder.name


def at_hand(name: str) -> Path | None:
    """The model's folder, if it is whole. This uses no network."""
    if not all(map(find_spec, _EXTRA)):
        raise TaskOrderError(
            f"The encoder {name.partition('@')[0]} needs an extra: pip install 'taskorder[pretrained]'. "
            "Two encoders need nothing: --encoder words for texts, and --encoder pixels for images."
        )
    if is_folder(name):
        return Path(name).expanduser()
    if name.startswith((".", "/", "~")):
        raise TaskOrderError(f"The encoder's folder {name} does not exist. Check the path.")
    import huggingface_hub as hub
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    with suppress(OSError, ValueError, CachedRepoTreeNotFoundError):
        folder = Path(hub.snapshot_download(**_on_hub(name), ignore_patterns=_UNUSED, local_files_only=True))
        if not any((folder / file).exists() for file in _HOW_TO_USE):  # another library may have left them out
            hub.get_cached_repo_tree(**_on_hub(name))
        if any(folder.rglob("*.safetensors")):
            return folder
    return None


def fetch(name: str) -> Path:
    """Into Hugging Face's own cache, unless it is there. Its revision then stays, until that cache gets another."""
    if folder := at_hand(name):
        return folder
    if is_offline():
        raise TaskOrderError(absent(name, OFFLINE))
    import huggingface_hub as hub
    from huggingface_hub.errors import GatedRepoError

    try:
        hub.snapshot_download(**_on_hub(name), ignore_patterns=_UNUSED)
    except GatedRepoError:
        raise TaskOrderError(
            f"The model '{name}' is gated. Accept its terms on its page at Hugging Face, and run `hf auth login`."
        ) from None
    except Exception as error:  # the hub's and its HTTP client's have no common base
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise TaskOrderError(
            f"The encoder '{name}' is no folder, and cannot be fetched ({cause}). Check its name and the network."
        ) from None
    if not (folder := at_hand(name)):
        raise TaskOrderError(f"The model '{name}' has no weights in safetensors. Save it in a folder, and give that.")
    return folder


def absent(name: str, why: str) -> str:
    command = f"hf download {name.replace('@', ' --revision ')}"
    return f"The model {name.partition('@')[0]} is not here. {why} Fetch it by `{command}`, or give its folder."


def _on_hub(name: str) -> dict[str, Any]:
    repository, _, version = name.partition("@")
    return {"repo_id": repository, "revision": version or None}
