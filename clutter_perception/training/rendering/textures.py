"""A bank of patterns. A pattern holds no colours, only how much of each of three inks covers the base colour."""

from functools import cache

import cv2
import numpy as np

from .fields import smooth_noise

PATTERNS = ("mottle", "grain", "speckle", "checker", "stripes", "print", "text", "keys", "drawers")
VARIANTS = 16
SIDE_PX = 128
_INKS = ((255, 0, 0), (0, 255, 0), (0, 0, 255))


@cache
def texture_bank() -> np.ndarray:
    """(patterns, VARIANTS, SIDE_PX, SIDE_PX, 3) uint8."""
    rng = np.random.default_rng(0)
    return np.array([[_draw(rng, pattern) for _ in range(VARIANTS)] for pattern in PATTERNS])


def _draw(rng: np.random.Generator, pattern: str) -> np.ndarray:
    image = np.zeros((SIDE_PX, SIDE_PX, 3), np.uint8)
    rows, columns = np.indices((SIDE_PX, SIDE_PX))
    if pattern in ("mottle", "grain", "speckle"):
        sigma = {"mottle": (5.0, 5.0), "grain": (rng.uniform(0.5, 2), 14.0), "speckle": (0.6, 0.6)}[pattern]
        image[..., 0] = np.clip(128 + 50 * smooth_noise(rng, SIDE_PX, sigma), 0, 255)
        if pattern == "grain" and rng.random() < 0.3:
            image[rows % (SIDE_PX // 2) == 0] = _INKS[2]  # the joints of planks
    elif pattern in ("checker", "stripes"):
        cell = rng.choice([16, 32])
        across, down = columns // cell, rows // cell * (pattern == "checker")
        cells = rng.integers(4, size=(8, 8)) if rng.random() < 0.6 else np.indices((8, 8)).sum(0) % 2
        image[:] = np.array([(0, 0, 0), *_INKS])[cells[down, across]]
    elif pattern == "print":
        _draw_shapes(rng, image)
        _draw_words(rng, image, int(rng.integers(1, 5)), rng.uniform(0.4, 1.1))
    elif pattern == "text":
        _draw_words(rng, image, int(rng.integers(2, 14)), rng.uniform(0.2, 0.4))
    elif pattern == "keys":
        image[(rows % 20 < 3) | (columns % 7 == 0)] = _INKS[0]
    else:
        pitch = SIDE_PX // rng.integers(1, 5)
        handles = (rows % pitch == pitch // 2) & (abs(columns % 64 - 32) < 9)
        image[(rows % pitch == 0) | (columns == rng.choice([0, SIDE_PX // 2])) | handles] = _INKS[2]
    return image


def _draw_shapes(rng: np.random.Generator, image: np.ndarray) -> None:
    for _ in range(rng.integers(1, 7)):
        x, y = rng.integers(SIDE_PX, size=2).tolist()
        width, height = rng.integers(6, 45, 2).tolist()
        ink, shape = _INKS[rng.integers(3)], rng.integers(4)
        if shape == 0:
            image[y : y + height] = ink
        elif shape == 1:
            image[y : y + height, x : x + width] = ink
        elif shape == 2:
            cv2.ellipse(image, (x, y), (width, height), rng.uniform(0, 180), 0, 360, ink, -1)
        else:  # a photograph
            patch = image[y : y + 2 * height, x : x + 2 * width]
            blobs = rng.integers(200, size=(height // 3, width // 3, 3), dtype=np.uint8)
            patch[:] = cv2.resize(blobs, (patch.shape[1], patch.shape[0]))


def _draw_words(rng: np.random.Generator, image: np.ndarray, lines: int, scale: float) -> None:
    ink = _INKS[rng.integers(1, 3)]
    for _ in range(lines):
        word = "".join(map(chr, rng.integers(ord("a"), ord("z"), rng.integers(4, 16))))
        start = (int(rng.integers(4, 40)), int(rng.integers(12, SIDE_PX - 4)))
        cv2.putText(image, word, start, cv2.FONT_HERSHEY_SIMPLEX, scale, ink, 1 + int(scale > 0.6))
