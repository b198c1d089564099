"""Random views of an example, as other cameras would have seen it under other light."""

import math
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from .examples import FIRST_OBJECT, LAST_OBJECT, STRUCTURE_SEGMENT, Example

WIDTH, HEIGHT = 224, 160
_VIEW_CELLS = 352 * 264  # the whole image at the middle zoom
_SAME_SURFACE = 0.01
_NOISE_SIDE = 512
_LUMA = np.array([0.3, 0.59, 0.11])


def cut(example: Example, rng: np.random.Generator) -> Example:
    """Zoomed, turned and mirrored, mostly around an object, with the depth a little off the colour."""
    h, w = example.inverse_depth.shape
    zoom = math.sqrt(_VIEW_CELLS / (h * w)) * math.exp(
        rng.uniform(-0.45, 0.3) if example.exact else rng.uniform(-0.3, 0.1)
    )
    angle = rng.uniform(-math.pi, math.pi) if rng.random() < 0.15 else rng.normal(0, 0.1)
    cos, sin = math.cos(angle), math.sin(angle)
    linear = np.array([[cos, -sin], [sin, cos]]) * (rng.choice([-1, 1]), 1) / zoom  # from the crop to the example
    spots = rng.integers((w, h), size=(200, 2))
    on_object = example.labels[spots[:, 1], spots[:, 0], 0] >= FIRST_OBJECT
    centre = spots[on_object.argmax() if rng.random() < 0.85 else 0] + rng.normal(0, 25 / zoom, 2)
    reach = np.minimum(0.92 * abs(linear) @ (WIDTH / 2, HEIGHT / 2), (w / 2, h / 2))
    origin = centre.clip(reach, (w, h) - reach) - linear @ (WIDTH / 2, HEIGHT / 2)

    def warped(image: np.ndarray, method: int, shift: np.ndarray | float = 0.0) -> np.ndarray:
        matrix = np.column_stack([linear, origin + shift])
        return cv2.warpAffine(image, matrix, (WIDTH, HEIGHT), flags=method | cv2.WARP_INVERSE_MAP)

    shift = rng.normal(0, rng.choice([0.2, 0.8, 2.0], p=[0.6, 0.3, 0.1]) / zoom, 2)
    nearest, blended = (warped(example.inverse_depth, way, shift) for way in (cv2.INTER_NEAREST, cv2.INTER_LINEAR))
    inverse_depth = np.where(abs(blended - nearest) < _SAME_SURFACE * nearest, blended, nearest)
    lens = np.r_[example.lens[:2] * zoom, np.linalg.solve(linear, example.lens[2:] - origin)]
    rgb, labels = warped(example.rgb, cv2.INTER_LINEAR), warped(example.labels, cv2.INTER_NEAREST)
    return Example(rgb, inverse_depth, labels, lens, example.exact)


def paste(crop: Example, donor: Example, rng: np.random.Generator) -> Example:
    """Stand a few of the donor's objects on what the crop shows."""
    segments = donor.labels[..., 0]
    present = np.flatnonzero(np.bincount(segments.ravel())[FIRST_OBJECT:]) + FIRST_OBJECT
    rgb, inverse_depth, labels = crop.rgb.copy(), crop.inverse_depth.copy(), crop.labels.copy()
    for number, segment in enumerate(rng.permutation(present)[: rng.integers(1, 4)], LAST_OBJECT + 1):
        mask = segments == segment
        both = mask & (donor.inverse_depth > 0) & (inverse_depth > 0)
        if not both.any() or mask.mean() > 0.3:
            continue
        # Scaling depth keeps the object's shape.
        scale = np.quantile(inverse_depth[both] / donor.inverse_depth[both], 0.97)
        inverse_depth[mask] = scale * donor.inverse_depth[mask]
        opacity = cv2.GaussianBlur(mask.astype(np.float32), (3, 3), 0.6)
        rgb = cv2.blendLinear(donor.rgb, rgb, opacity, 1 - opacity)
        labels[mask, 0], labels[mask, 1] = number, donor.labels[mask, 1]
    return replace(crop, rgb=rgb, inverse_depth=inverse_depth, labels=labels)


def print_on(crop: Example, photo: np.ndarray, rng: np.random.Generator) -> Example:
    """Print part of a photograph on some of the objects, or on the structure. The shading stays."""
    h, w = photo.shape[:2]
    height, width = (np.array([h, w]) * rng.uniform(0.3, 1)).astype(int).clip(1)
    top, left = rng.integers(h - height + 1), rng.integers(w - width + 1)
    picture = cv2.resize(photo[top : top + height, left : left + width], (WIDTH, HEIGHT))
    chosen = rng.random(256) < 0.4
    chosen[:FIRST_OBJECT] = False
    chosen[STRUCTURE_SEGMENT] = rng.random() < 0.25
    printed = cv2.multiply(crop.rgb, picture, scale=1 / max(float(picture[::8, ::8].mean()), 30))
    mask = cv2.LUT(crop.labels[..., 0], chosen.astype(np.uint8))
    return replace(crop, rgb=cv2.copyTo(printed, mask, crop.rgb.copy()))


def vary_colour(rgb: np.ndarray, rng: np.random.Generator, any_hue: bool) -> np.ndarray:
    saturation = 0.0 if rng.random() < 0.06 else math.exp(rng.normal(0.05, 0.3))
    mixing = saturation * np.eye(3) + (1 - saturation) * _LUMA
    if any_hue and rng.random() < 0.5:
        mixing = mixing[:, rng.permutation(3)] if saturation else mixing
    gains = np.exp(rng.normal(-0.03, 0.25) + rng.normal(0, 0.06, 3) * (saturation > 0))
    rgb = cv2.transform(rgb, np.column_stack([gains[:, None] * mixing, np.full(3, rng.normal(-2, 9))]))
    if rng.random() < 0.5:  # uneven light, or a shadow's edge
        field = _field(rng, rng.uniform(15, 70))
        field = np.clip(field * rng.uniform(1, 12), -1, 0.3) if rng.random() < 0.4 else field
        light = cv2.convertScaleAbs(field, alpha=rng.uniform(10, 45), beta=128)
        rgb = cv2.multiply(rgb, cv2.cvtColor(light, cv2.COLOR_GRAY2RGB), scale=1 / 128)
    curve = 255 * np.linspace(0, 1, 256) ** math.exp(rng.normal(0.05, 0.25))
    rgb = cv2.LUT(rgb, curve.round().astype(np.uint8))
    if rng.random() < 0.55:  # out of focus, or sharpened as cameras do
        sharpness = rng.uniform(0, 2.5)
        rgb = cv2.addWeighted(rgb, sharpness, cv2.GaussianBlur(rgb, (5, 5), rng.uniform(0.6, 1.3)), 1 - sharpness, 0)
    if rng.random() < 0.5:
        grain = cv2.merge([_white_noise(rng, HEIGHT, WIDTH) for _ in range(3)])
        rgb = cv2.addWeighted(rgb, 1, grain, rng.uniform(0, 6), 0, dtype=cv2.CV_8U)
    if rng.random() < 0.25:
        encoded = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])[1]
        rgb = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return rgb


def vary_depth(inverse_depth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Flaws on top of the sensor's own, so that no two crops share their noise."""
    inverse_depth = inverse_depth * np.float32(math.exp(rng.normal(0, 0.12)))
    if rng.random() < 0.2:  # ragged outlines
        size, amount = rng.uniform(2, 10), rng.uniform(0.3, 1.3)
        rows, columns = np.indices((HEIGHT, WIDTH), np.float32)
        columns, rows = (place + amount * _field(rng, size) for place in (columns, rows))
        inverse_depth = cv2.remap(inverse_depth, columns, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    if rng.random() < 0.2:  # smoothed, and half the time in-painted
        measured, side = (inverse_depth > 0).astype(np.float32), int(rng.choice([3, 3, 5, 7]))
        total, share = (cv2.blur(image, (side, side)) for image in (inverse_depth, measured))
        inverse_depth = total / np.maximum(share, 1e-3) * (measured if rng.random() < 0.5 else share > 1e-3)
    if rng.random() < 0.4:  # ripples
        inverse_depth *= 1 + math.exp(rng.uniform(-8, -5.4)) * _field(rng, math.exp(rng.uniform(0.3, 2.8)))
    if rng.random() < 0.15:  # holes
        inverse_depth *= _field(rng, math.exp(rng.uniform(0.5, 3.5))) < rng.uniform(0.7, 2)
    if rng.random() < 0.08 and inverse_depth.any():  # a short range
        inverse_depth *= inverse_depth > np.quantile(inverse_depth[inverse_depth > 0], rng.uniform(0.03, 0.3))
    return inverse_depth


def _field(rng: np.random.Generator, size: float) -> np.ndarray:
    """Smooth noise with a deviation near 1, whose bumps are `size` cells apart."""
    coarse = _white_noise(rng, int(HEIGHT / size) + 2, int(WIDTH / size) + 2)
    return cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def _white_noise(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    top, left = rng.integers((_NOISE_SIDE - height, _NOISE_SIDE - width))
    return _noise_tile()[top : top + height, left : left + width]


@cache
def _noise_tile() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((_NOISE_SIDE, _NOISE_SIDE), np.float32)
