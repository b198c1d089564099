"""Textures. A pattern holds no colours: its channels say how much three inks and a photograph cover the base colour.

A tile is a square with its halvings stacked to the right of it (a mipmap), so that far textures do not shimmer.
"""

from collections.abc import Callable, Sequence
from functools import cache

import cv2
import numpy as np

from ....errors import ClutterError
from ..fields import smooth_noise

SIDE_PX, PHOTO_PX = 128, 256
LEVELS = 5
_BASE, _INKS, _PHOTO = (0, 0, 0, 0), ((255, 0, 0, 0), (0, 255, 0, 0), (0, 0, 255, 0)), (0, 0, 0, 255)
_PAINTS = (_BASE, *_INKS)
_STAND_INS = 24
_LETTERS = np.array(list("ABCDEFGHKLMNOPRSTUWZaaabcdeeefghiiklmnnooprrssttuwy0123  "))


def _blank() -> np.ndarray:
    return np.zeros((SIDE_PX, SIDE_PX, 4), np.uint8)


def _inked(amount: np.ndarray) -> np.ndarray:
    image = _blank()
    image[..., 0] = np.clip(amount, 0, 255)
    return image


def _clouds(rng: np.random.Generator) -> np.ndarray:
    octaves = [smooth_noise(rng, SIDE_PX, sigma) * rng.uniform(0.2, 0.8) for sigma in (1.0, 3.0, 9.0)]
    return np.sum(octaves, axis=0) * 50 + 128


def _mottle(rng: np.random.Generator) -> np.ndarray:
    return _inked(_clouds(rng))


def _speckle(rng: np.random.Generator) -> np.ndarray:
    return _inked(128 + 60 * smooth_noise(rng, SIDE_PX, rng.uniform(0.4, 1.3)))


def _grain(rng: np.random.Generator) -> np.ndarray:
    rings = np.sin(smooth_noise(rng, SIDE_PX, (6.0, 25.0)) * rng.uniform(2, 9)) * rng.uniform(0, 50)
    image = _inked(128 + rings + 40 * smooth_noise(rng, SIDE_PX, (rng.uniform(0.4, 1.5), 14.0)))
    for _ in range(rng.choice([0, 0, 3])):
        cv2.ellipse(image, rng.integers(SIDE_PX, size=2).tolist(), (3, 1), 0, 0, 360, _INKS[2], -1)  # knots
    if rng.random() < 0.4:
        image[:: rng.choice([32, 64])] = _INKS[2]  # the joints of planks
    return image


def _scuffs(rng: np.random.Generator) -> np.ndarray:
    """Scratches, stains and screw holes."""
    image = _inked(_clouds(rng) * 0.4)
    for _ in range(rng.integers(3, 25)):
        start, ink = rng.integers(SIDE_PX, size=2), _INKS[rng.integers(1, 3)]
        end = start + rng.normal(0, rng.choice([0.5, 3, 12]), 2).astype(int)
        cv2.line(image, start.tolist(), end.tolist(), ink, 1, cv2.LINE_AA)
    return image


def _grid(rng: np.random.Generator) -> np.ndarray:
    """Tiles, slots, a breadboard's holes, dots, stripes, checks or tartan."""
    image, pitch, kind = _blank(), rng.choice([8, 16, 32, 64]), rng.integers(6)
    rows, columns = np.indices((SIDE_PX, SIDE_PX)) % pitch
    width, ink = rng.integers(1, pitch // 2), _INKS[rng.integers(3)]
    if kind == 0:
        image[np.minimum(rows, columns) < 1] = _INKS[2]
    elif kind == 1:
        image[rows < width] = ink
    elif kind in (2, 3):
        image[np.hypot(rows - pitch / 2, columns - pitch / 2) < (width if kind == 2 else 1 + pitch / 16)] = ink
    elif kind == 4:
        image[(rows < pitch // 2) ^ (columns < pitch // 2)] = ink
    else:
        image[rows < width, 0], image[columns < width, 1] = 127, 127
    return image


def _marker(rng: np.random.Generator) -> np.ndarray:
    """Fiducial markers: one, a board full of them, or a frame of them."""
    count = rng.choice([1, 1, 3, 5, 7])
    cells = np.zeros((count, 10, count, 10), np.uint8)
    cells[:, 2:9, :, 2:9] = 255
    cells[:, 3:8, :, 3:8] = 255 * (rng.random((count, 5, count, 5)) < 0.65)
    if rng.random() < 0.6:
        cells[1:-1, :, 1:-1] = 0
    return _inked(cv2.resize(cells.reshape(10 * count, -1), (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_NEAREST))


def _write(rng: np.random.Generator, image: np.ndarray, start: Sequence[int], scale: float, ink: tuple) -> None:
    word = "".join(rng.choice(_LETTERS, max(3, int(rng.uniform(3, 6.5) / scale))))
    canvas = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    weight = 1 + int(scale * rng.uniform(0.5, 3.5))
    cv2.putText(canvas, word, start, int(rng.choice([0, 2, 3, 6])), scale, 255, weight, cv2.LINE_AA)
    image[canvas > 110] = ink


def _small_print(rng: np.random.Generator, image: np.ndarray, corner: np.ndarray, size: np.ndarray) -> None:
    """A panel with lines of words too small to read, or a bar code."""
    panel = image[corner[1] : corner[1] + size[1], corner[0] : corner[0] + size[0]]
    paper, ink = rng.permutation(4)[:2]
    if rng.random() < 0.7:
        panel[:] = _PAINTS[paper]
    inner = panel[2:-2, 2:-2]
    if rng.random() < 0.25:
        inner[:18, rng.random(inner.shape[1]) < 0.5] = _PAINTS[ink]
    else:
        lines = inner[:: rng.integers(3, 7)]
        lines[rng.random(lines.shape[:2]) < 0.75] = _PAINTS[ink]


def _text(rng: np.random.Generator) -> np.ndarray:
    image = _blank()
    for _ in range(rng.integers(1, 4)):
        _small_print(rng, image, rng.integers(6, 70, 2), rng.integers(20, 56, 2))
    _write(rng, image, rng.integers((6, 16), (40, 120)).tolist(), rng.uniform(0.3, 0.7), _INKS[2])
    return image


def _print(rng: np.random.Generator) -> np.ndarray:
    """The face of a package: bands, logos, pictures and words."""
    image = _blank()
    if rng.random() < 0.25:
        image[:] = _PHOTO if rng.random() < 0.5 else _inked(np.linspace(0, 255, SIDE_PX)[:, None])
    for _ in range(rng.integers(1, 7)):
        (x, y), (width, height) = rng.integers(10, SIDE_PX - 10, 2).tolist(), rng.integers(8, 48, 2).tolist()
        paint, shape = _PHOTO if rng.random() < 0.3 else _PAINTS[rng.integers(4)], rng.integers(7)
        if shape == 0:
            image[y : y + height] = paint
        elif shape == 1:
            image[:height] = paint
        elif shape == 2:
            cv2.rectangle(image, (x - width, y - height), (x + width, y + height), paint, rng.choice([-1, -1, 2]))
        elif shape == 3:
            cv2.fillPoly(image, [rng.integers(-20, SIDE_PX + 20, (rng.integers(3, 6), 2), np.int32)], paint)
        elif shape == 4:
            _small_print(rng, image, rng.integers(4, 80, 2), rng.integers(16, 70, 2))
        else:
            angle = rng.uniform(0, 180)
            cv2.ellipse(image, (x, y), (width, height), angle, 0, 360, paint, -1)
            cv2.ellipse(image, (x, y), (width, height), angle, 0, rng.choice([0, 360]), _INKS[rng.integers(3)], 2)
    for _ in range(rng.integers(1, 5)):
        start = rng.integers((4, 18), (36, SIDE_PX - 4)).tolist()
        _write(rng, image, start, rng.uniform(0.35, 1.3), _INKS[rng.integers(3)])
    return np.rot90(image) if rng.random() < 0.25 else image


def _patches(rng: np.random.Generator) -> np.ndarray:
    """Blots of colour, as on a painted toy or a patterned cloth."""
    image = _blank()
    for ink in _INKS[: rng.integers(1, 4)]:
        image[smooth_noise(rng, SIDE_PX, rng.uniform(3, 16)) > rng.uniform(0.2, 1.3)] = ink
    return image


def _photo(_: np.random.Generator) -> np.ndarray:
    return np.full_like(_blank(), _PHOTO)


# How to draw each kind of pattern, and how many variants of it there are.
_KINDS: dict[str, tuple[Callable[[np.random.Generator], np.ndarray], int]] = {
    "mottle": (_mottle, 8),
    "speckle": (_speckle, 6),
    "grain": (_grain, 16),
    "scuffs": (_scuffs, 12),
    "grid": (_grid, 40),
    "marker": (_marker, 16),
    "text": (_text, 24),
    "print": (_print, 320),
    "patches": (_patches, 24),
    "photo": (_photo, 1),
}
_ENDS = np.cumsum([count for _, count in _KINDS.values()]).tolist()
VARIANTS = {kind: range(end - count, end) for (kind, (_, count)), end in zip(_KINDS.items(), _ENDS, strict=True)}


def _tile(image: np.ndarray) -> np.ndarray:
    side = len(image)
    tile = np.zeros((side, side * 3 // 2, 4), np.uint8)
    tile[:, :side, : image.shape[2]] = image
    for level in range(1, LEVELS):
        small = side >> level
        image = cv2.resize(np.ascontiguousarray(image), (small, small), interpolation=cv2.INTER_AREA)
        tile[small : 2 * small, side : side + small, : image.shape[2]] = image
    return tile


@cache
def pattern_tiles() -> np.ndarray:
    """(N, SIDE_PX, 1.5 SIDE_PX, 4) uint8, indexed by the numbers in VARIANTS."""
    rng = np.random.default_rng(0)
    return np.array([_tile(draw(rng)) for draw, count in _KINDS.values() for _ in range(count)])


@cache
def _stand_ins() -> list[np.ndarray]:
    """Overlapping discs and bars of all sizes, which have much the statistics of photographs ("dead leaves")."""
    rng, images = np.random.default_rng(0), []
    for _ in range(_STAND_INS):
        image = np.full((PHOTO_PX, PHOTO_PX, 3), 128, np.uint8)
        colours = rng.uniform(0, 255, (300, 1)) + rng.normal(0, rng.uniform(10, 60), (300, 3))
        for colour, size in zip(colours.tolist(), np.geomspace(90, 3, 300), strict=True):
            start = rng.integers(PHOTO_PX, size=2)
            end = start + rng.normal(0, size, 2).astype(int)
            cv2.line(image, start.tolist(), end.tolist(), colour, 1 + int(size * rng.random()))
        images.append(cv2.GaussianBlur(image, (5, 5), 1.0))
    return images


def photo_tiles(rng: np.random.Generator, photos: Sequence[np.ndarray] | None, count: int) -> np.ndarray:
    """(count, PHOTO_PX, 1.5 PHOTO_PX, 4) uint8: random squares of the RGB `photos`, or of drawn stand-ins."""
    photos = _stand_ins() if photos is None or not len(photos) else photos
    tiles = []
    for _ in range(count):
        photo = photos[int(rng.integers(len(photos)))]
        if photo.dtype != np.uint8 or photo.shape[2:] != (3,) or not photo.size:
            raise ClutterError(f"a photo must be uint8 of shape (height, width, 3), not {photo.dtype} {photo.shape}")
        side = max(1, int(min(photo.shape[:2]) * rng.uniform(0.35, 1)))
        top, left = rng.integers(np.subtract(photo.shape[:2], side - 1))
        tiles.append(_tile(cv2.resize(photo[top : top + side, left : left + side], (PHOTO_PX, PHOTO_PX))))
    return np.array(tiles)
