"""Pixels from sensor_msgs Image and CompressedImage, as rclpy or rosbags gives them."""

import io
import struct
from typing import Any

import cv2
import numpy as np
from PIL import Image

from ..errors import ClutterError
from ..frame import MAX_PIXELS
from .rvl import decode_rvl

# encoding: (sample type, channels, conversion to RGB). OpenCV names Bayer patterns by their second row.
COLOR_ENCODINGS: dict[str, tuple[str, int, int | None]] = {
    "rgb8": ("u1", 3, None),
    "bgr8": ("u1", 3, cv2.COLOR_BGR2RGB),
    "8UC3": ("u1", 3, cv2.COLOR_BGR2RGB),
    "rgba8": ("u1", 4, cv2.COLOR_RGBA2RGB),
    "bgra8": ("u1", 4, cv2.COLOR_BGRA2RGB),
    "8UC4": ("u1", 4, cv2.COLOR_BGRA2RGB),
    "mono8": ("u1", 1, cv2.COLOR_GRAY2RGB),
    "8UC1": ("u1", 1, cv2.COLOR_GRAY2RGB),
    "rgb16": ("u2", 3, None),
    "bgr16": ("u2", 3, cv2.COLOR_BGR2RGB),
    "rgba16": ("u2", 4, cv2.COLOR_RGBA2RGB),
    "bgra16": ("u2", 4, cv2.COLOR_BGRA2RGB),
    "yuv422": ("u1", 2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": ("u1", 2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": ("u1", 2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": ("u1", 2, cv2.COLOR_YUV2RGB_YUY2),
    "YUYV": ("u1", 2, cv2.COLOR_YUV2RGB_YUY2),  # RealSense Viewer
    "bayer_rggb8": ("u1", 1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": ("u1", 1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": ("u1", 1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": ("u1", 1, cv2.COLOR_BayerGB2RGB),
}
DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}

_DEPTH_HEADER = struct.Struct("<iff")  # compressedDepth: a format number, then A and B of depth = A / (value - B)
_RVL_HEADER = struct.Struct("<II")  # width, height
_JPEG_SCAN_START, _JPEG_END = b"\xff\xda", b"\xff\xd9"
_LOSSY_DEPTH = "which destroys it: use the raw depth topic or its compressedDepth transport"


def is_compressed(message: Any) -> bool:
    return hasattr(message, "format")


def encoding_of(message: Any) -> str:
    """The encoding of an image, or the one that it had before compression."""
    return str(message.format.partition(";")[0].strip() if is_compressed(message) else message.encoding)


def decode_color(message: Any) -> np.ndarray:
    """(H, W, 3) uint8 RGB. It may share the message's memory."""
    encoding = encoding_of(message)
    if encoding in DEPTH_ENCODINGS:
        raise ClutterError(f"the colour image has the depth encoding {encoding}: check the colour topic")
    if not is_compressed(message):
        if encoding not in COLOR_ENCODINGS:
            raise ClutterError(f"unknown colour encoding {encoding!r}; known are {', '.join(COLOR_ENCODINGS)}")
        sample, channels, conversion = COLOR_ENCODINGS[encoding]
        return _to_rgb(_raw_pixels(message, sample, channels, "colour"), conversion)
    if encoding.startswith("bayer") and encoding in COLOR_ENCODINGS:  # the mosaic is stored as a grey image
        return _to_rgb(_file_pixels(message.data, cv2.IMREAD_GRAYSCALE, "colour"), COLOR_ENCODINGS[encoding][2])
    pixels = _file_pixels(message.data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION, "colour")
    # The transport names the order that it stored, except for TIFF, which it stores unconverted.
    stored = message.format.partition("compressed")[2].strip() or (encoding if "tiff" in message.format else "bgr8")
    return _to_rgb(pixels, None if stored.startswith("rgb") else cv2.COLOR_BGR2RGB)


def decode_depth(message: Any) -> np.ndarray:
    """(H, W) uint16 millimetres or float32 metres. It may share the message's memory."""
    encoding = encoding_of(message)
    if is_compressed(message) and "compressedDepth" not in message.format:
        if "jpeg" in message.format or "jpg" in message.format:
            raise ClutterError(f"depth is compressed as JPEG ({message.format!r}), {_LOSSY_DEPTH}")
        return _depth_file_pixels(message.data)
    if encoding not in DEPTH_ENCODINGS:
        raise ClutterError(f"unknown depth encoding {encoding!r}; known are {', '.join(DEPTH_ENCODINGS)}")
    if is_compressed(message):
        return _compressed_depth_pixels(message)
    return _raw_pixels(message, DEPTH_ENCODINGS[encoding], 1, "depth")[..., 0]


def check_size(width: int, height: int, stream: str) -> None:
    if width * height == 0:
        raise ClutterError(f"the {stream} image is empty: {width}x{height}")
    if width * height > MAX_PIXELS:
        raise ClutterError(
            f"the {stream} image is too large: {width}x{height} is past the limit of {MAX_PIXELS} pixels"
        )


def _raw_pixels(message: Any, sample: str, channels: int, stream: str) -> np.ndarray:
    """(H, W, channels), contiguous and in this machine's byte order."""
    width, height, step = int(message.width), int(message.height), int(message.step)
    check_size(width, height, stream)
    stored = np.dtype((">" if message.is_bigendian else "<") + sample)
    row_bytes = width * channels * stored.itemsize
    data = np.frombuffer(message.data, np.uint8)
    if step < row_bytes or len(data) != step * height:
        raise ClutterError(
            f"the {stream} image is truncated or mislabelled: {width}x{height} {message.encoding} needs rows of "
            f"{row_bytes} bytes, but step is {step} and data has {len(data)} bytes"
        )
    rows = np.ascontiguousarray(data.reshape(height, step)[:, :row_bytes])
    return rows.view(stored).astype(sample, copy=False).reshape(height, width, channels)


def _to_rgb(pixels: np.ndarray, conversion: int | None) -> np.ndarray:
    if pixels.dtype == np.uint16:
        pixels = (pixels >> 8).astype(np.uint8)
    if pixels.shape[2:] == (2,) and pixels.shape[1] % 2:
        raise ClutterError(f"a YUV 4:2:2 image must have an even width, not {pixels.shape[1]}")
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def _file_pixels(data: Any, flags: int, stream: str) -> np.ndarray:
    """Decode an image file, after reading its size: a few kilobytes can unpack to gigabytes."""
    content = bytes(data)
    damaged = ClutterError(f"the {stream} image is truncated or is no JPEG, PNG or TIFF: {len(content)} bytes")
    try:
        header = Image.open(io.BytesIO(content), formats=("JPEG", "PNG", "TIFF"))
    except Image.DecompressionBombError as error:
        raise ClutterError(f"the {stream} image is too large: it is past the limit of {MAX_PIXELS} pixels") from error
    except (OSError, ValueError) as error:
        raise damaged from error
    check_size(*header.size, stream)
    if header.format == "JPEG":
        if stream == "depth":
            raise ClutterError(f"depth is compressed as JPEG, {_LOSSY_DEPTH}")
        if content.rfind(_JPEG_END) < content.rfind(_JPEG_SCAN_START):  # OpenCV would fill the rest with grey
            raise damaged
    try:
        pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    except cv2.error as error:
        raise damaged from error
    if pixels is None:
        raise damaged
    return pixels


def _depth_file_pixels(data: Any) -> np.ndarray:
    pixels = _file_pixels(data, cv2.IMREAD_UNCHANGED, "depth")
    if pixels.ndim != 2 or pixels.dtype not in (np.uint16, np.float32):
        raise ClutterError(f"compressed depth must be one 16-bit or float channel, not {pixels.dtype} {pixels.shape}")
    return pixels


def _compressed_depth_pixels(message: Any) -> np.ndarray:
    data = np.frombuffer(message.data, np.uint8)
    if len(data) < _DEPTH_HEADER.size + _RVL_HEADER.size:
        raise ClutterError(f"the depth image is truncated: {len(data)} bytes of compressedDepth")
    payload = data[_DEPTH_HEADER.size :]
    codec = message.format.partition("compressedDepth")[2].strip() or "png"  # Humble names no codec
    if codec == "png":
        values = _depth_file_pixels(payload)
    elif codec == "rvl":
        width, height = _RVL_HEADER.unpack_from(payload.data)
        check_size(width, height, "depth")
        values = decode_rvl(payload[_RVL_HEADER.size :], height, width)
    else:
        raise ClutterError(f"unknown compressedDepth codec {codec!r}; known are png, rvl")
    if encoding_of(message) != "32FC1":
        return values
    _, scale, offset = _DEPTH_HEADER.unpack_from(data.data)
    if not (0 < scale < np.inf and np.isfinite(offset)):
        raise ClutterError(f"the compressedDepth header is damaged: its quantisation is {scale} and {offset}")
    with np.errstate(divide="ignore", over="ignore"):
        return np.where(values == 0, np.float32(np.nan), np.float32(scale) / (values.astype(np.float32) - offset))
