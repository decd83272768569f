"""One image, in any of the forms that people have it, as upright RGB."""

import hashlib
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from taskorder.core import limits
from taskorder.core.errors import TaskOrderError

FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM", "AVIF")  # some others start a program to be read


class Picture(NamedTuple):
    name: str
    read: Callable[[], bytes | Image.Image]


def fingerprint(picture: Picture) -> str:
    """Of its content. It checks the image's header, so most faults are found before any image is encoded."""
    with _image(picture) as (_, content):
        if isinstance(content, Image.Image):
            content = f"{content.size}".encode() + opened(picture).tobytes()
        return hashlib.sha256(content).hexdigest()


def opened(picture: Picture) -> Image.Image:
    """What is transparent becomes white."""
    with _image(picture) as (image, _):
        unscaled = (image.format, image.mode) == ("TIFF", "I")
        image = _upright(image)
        if image.mode[0] in "IF":  # Pillow would cut 16 bits off at 255
            levels = np.asarray(image) * (255 if image.mode == "F" else 1 / 257)
            if unscaled or not (levels.min() > -32 and levels.max() < 288):
                raise ValueError("its levels have no known range, and it should be saved with 8 or 16 bits")
            image = Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return image.convert("RGB")


def _upright(image: Image.Image) -> Image.Image:
    """Turn an image as its EXIF says. Pillow would write all other tags out again, and fail on a mistyped one."""
    plain = image.copy()
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    plain.info = {key: value for key, value in image.info.items() if key == "transparency"}
    plain.getexif()[ExifTags.Base.Orientation] = orientation
    return ImageOps.exif_transpose(plain)


@contextmanager
def _image(picture: Picture) -> Iterator[tuple[Image.Image, bytes | Image.Image]]:
    smaller = "Make it smaller, or take it out"
    try:
        with warnings.catch_warnings(action="ignore"):
            content = picture.read()
            image = Image.open(io.BytesIO(content), formats=_known()) if isinstance(content, bytes) else content
            limits.check_limit(f"the pixels of {picture.name}", image.width * image.height, limits.PIXELS, smaller)
            sides = max(image.size) // min(image.size)
            limits.check_limit(f"the ratio of the sides of {picture.name}", sides, limits.SIDES, "Crop it")
            yield image, content
    except (TaskOrderError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise TaskOrderError(f"Too large: {picture.name} has over {limits.PIXELS:,} pixels. {smaller}.") from None
    except Exception as error:  # each format has its own ways to fail
        cause = "it is no image of a known format" if isinstance(error, UnidentifiedImageError) else error
        cause = getattr(error, "strerror", None) or cause
        raise TaskOrderError(
            f"The image {picture.name} cannot be read ({cause}). Replace it, or take it out."
        ) from None


def _known() -> list[str]:
    Image.init()
    return [name for name in FORMATS if name in Image.OPEN]
