"""The RVL depth codec of compressed_depth_image_transport (Wilson 2017), decoding only."""

import numpy as np

from ..compiled import kernel
from ..errors import ClutterError

_NIBBLES_PER_WORD = 8
_MAX_NUMBER_BITS = 33


def decode_rvl(stream: np.ndarray, height: int, width: int) -> np.ndarray:
    """(height, width) uint16 from a stream of bytes."""
    words = np.frombuffer(stream, "<u4", len(stream) // 4).astype(np.uint32)
    pixels = np.zeros(height * width, np.uint16)
    if not _fill(words, pixels):
        raise ClutterError(f"the RVL data is truncated or damaged: {len(stream)} bytes for {width}x{height} pixels")
    return pixels.reshape(height, width)


@kernel
def _fill(words: np.ndarray, pixels: np.ndarray) -> bool:
    nibble = filled = value = 0
    while filled < len(pixels):
        zeros, nibble = _read_number(words, nibble)
        readings, nibble = _read_number(words, nibble)
        if zeros < 0 or readings < 0 or not 0 < zeros + readings <= len(pixels) - filled:
            return False
        filled += zeros
        for _ in range(readings):
            zigzag, nibble = _read_number(words, nibble)
            if zigzag < 0:
                return False
            value += (zigzag >> 1) ^ -(zigzag & 1)
            pixels[filled] = value & 0xFFFF
            filled += 1
    return True


@kernel
def _read_number(words: np.ndarray, nibble: int) -> tuple[int, int]:
    """The number that starts at this nibble, or -1 if it does not end; and the nibble after it."""
    number = shift = 0
    while shift < _MAX_NUMBER_BITS and nibble < _NIBBLES_PER_WORD * len(words):
        bits = int(words[nibble // _NIBBLES_PER_WORD]) >> (28 - 4 * (nibble % _NIBBLES_PER_WORD))
        nibble += 1
        number |= (bits & 7) << shift
        if not bits & 8:
            return number, nibble
        shift += 3
    return -1, nibble
