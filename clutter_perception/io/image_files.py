"""Colour, depth and label images, as people store them."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from ..errors import ClutterError
from ..frame import MAX_PIXELS
from ..messages.units import checked_depth
from .files import MAX_IMAGE_BYTES, blaming, read_bytes

COLOR_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".ppm", ".tif", ".tiff", ".webp")
DEPTH_SUFFIXES = (".png", ".pgm", ".tif", ".tiff", ".npy")
_JPEG_MARK, _TIFF_MARKS = b"\xff\xd8", (b"II", b"MM")


def _check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise ClutterError(f"an image must have 1 to {MAX_PIXELS} pixels, not {width}x{height}")


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    """Has read the header alone, so that the size is checked before memory is spent."""
    try:
        with Image.open(io.BytesIO(data)) as image:
            _check_size(*image.size)
            yield image
    except UnidentifiedImageError as error:
        raise ClutterError("not an image of a known format") from error
    except Image.DecompressionBombError as error:
        raise ClutterError(f"the image has more than {MAX_PIXELS} pixels") from error
    except (OSError, SyntaxError) as error:  # the latter is Pillow's word for a broken PNG
        raise ClutterError(f"the image is damaged or cut short: {error}") from error


def _decode(data: bytes, flags: int) -> np.ndarray:
    """By OpenCV, which is quicker than Pillow and keeps every bit depth."""
    if not data.startswith(_TIFF_MARKS):  # Pillow does not know every TIFF, such as float64
        with _opened(data) as header:
            header.verify()
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        image = None
    if image is None:
        raise ClutterError("the image is damaged or cut short")
    _check_size(image.shape[1], image.shape[0])
    return image


def read_color(path: Path) -> np.ndarray:
    """(H, W, 3) uint8 RGB. EXIF rotation is ignored, as it would break the alignment with depth."""
    with blaming(path):
        data = read_bytes(path, MAX_IMAGE_BYTES)
        if data.startswith(_JPEG_MARK):  # OpenCV 4 would fill in the rest of a JPEG that is cut short
            with _opened(data) as image:
                return np.array(image if image.mode == "RGB" else image.convert("RGB"))
        return cv2.cvtColor(_decode(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION), cv2.COLOR_BGR2RGB)


def read_labels(path: Path) -> np.ndarray:
    """(H, W) uint8 or uint16. A palette image gives its indices."""
    with blaming(path), _opened(read_bytes(path, MAX_IMAGE_BYTES)) as image:
        labels = np.array(image)
        if labels.ndim == 3:  # grey, saved by an editor as colour or with transparency
            if labels.shape[2] > 2 and (labels[..., :3] != labels[..., :1]).any():
                raise ClutterError("labels must be a grey or palette image, but this one has colours")
            labels = labels[..., 0]
        return labels.astype(np.uint8 if labels.itemsize == 1 else np.uint16)


def _read_array(path: Path) -> np.ndarray:
    array: np.ndarray = np.lib.format.open_memmap(path, mode="r")  # takes no pickle, and allocates nothing yet
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim != 2:
        raise ClutterError(f"depth must have the shape (height, width), not {array.shape}")
    _check_size(array.shape[1], array.shape[0])
    return np.array(array, array.dtype.newbyteorder("="), order="C")


def read_depth(path: Path, depth_scale: float | None = None) -> np.ndarray:
    """uint16 millimetres or float32 metres. Floats are metres; integers have `depth_scale` units a metre."""
    with blaming(path):
        is_array = path.suffix.lower() == ".npy"
        depth = _read_array(path) if is_array else _decode(read_bytes(path, MAX_IMAGE_BYTES), cv2.IMREAD_UNCHANGED)
        if depth.itemsize == 1:
            raise ClutterError("8-bit depth is a picture, not a measurement; save uint16 millimetres or float metres")
        if depth.ndim != 2 or depth.dtype.kind not in "uif":
            raise ClutterError(f"depth must be one channel of numbers, not {depth.dtype} of shape {depth.shape}")
        return checked_depth(depth, depth_scale, depth.dtype.name)
