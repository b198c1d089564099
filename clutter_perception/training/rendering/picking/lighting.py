"""The lamps of a picking scene, the shadows that they cast, and the colour camera's response."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ....compiled import kernel
from ....geometry.pose import Pose
from ..fields import COARSE, TILE_PX, noise_tiles
from ..view import View, look_at
from .raster import PARALLEL_M, parallel_projection, rasterise

LAMPS = 3
_SHADOW_MAP_PX = 224
_SHADOW_ROWS = 144  # shadows are soft, so they are found on about this many rows
_LUMA = np.array([0.3, 0.59, 0.11])


@dataclass(frozen=True, eq=False)
class Studio:
    lamps: np.ndarray  # (LAMPS, 3, 3): the last row of each rotation points to a distant lamp
    powers: np.ndarray  # (LAMPS + 1,): the last is the light that comes from everywhere
    softness: np.ndarray  # (LAMPS,) the blur of each lamp's shadows, as a share of the image's height
    span: float  # metres: the width of the scene that has shadows
    unevenness: float
    response: np.ndarray  # (3, 3): exposure, white balance and saturation
    gamma: float
    haze: float  # grey levels that stray light adds to black
    sharpening: float
    photos: np.ndarray  # tiles for textures and reflections
    seed: int

    @classmethod
    def random(cls, rng: np.random.Generator, span: float, eye: np.ndarray, photos: np.ndarray) -> "Studio":
        pitches, headings = rng.uniform(0.55, 1.55, LAMPS), rng.uniform(0, 2 * math.pi, LAMPS)
        pitches[0] = math.atan2(eye[2], math.hypot(*eye[:2])) + rng.uniform(0, 0.5)  # one lamp is near the camera
        headings[0] = math.atan2(eye[0], -eye[1]) + rng.normal(0, 0.4)
        lamps = [
            look_at(np.zeros(3), 1.0, pitch, 0.0, heading).rotation.T * [[1], [-1], [-1]]
            for pitch, heading in zip(pitches, headings, strict=True)
        ]
        ambient = rng.uniform(0.12, 0.5)
        powers = np.append(1.35 * (1 - ambient) * rng.dirichlet(np.full(LAMPS, 1.2)), ambient)
        saturation = 0.0 if rng.random() < 0.05 else rng.uniform(0.7, 1.25)
        balance = np.exp(rng.normal(0, 0.06) * np.array([1, 0, -1]) + rng.normal(0, 0.02, 3)) ** (saturation > 0)
        response = (
            math.exp(rng.normal(0.0, 0.17)) * balance[:, None] * (saturation * np.eye(3) + (1 - saturation) * _LUMA)
        )
        return cls(
            lamps=np.array(lamps),
            powers=powers,
            softness=np.exp(rng.uniform(math.log(0.004), math.log(0.025), LAMPS)),
            span=span,
            unevenness=rng.uniform(0, 0.25),
            response=response,
            gamma=math.exp(rng.normal(0.05, 0.16)),
            haze=max(0.0, rng.uniform(-15, 25)),
            sharpening=max(0.0, rng.uniform(-1.5, 0.9)),
            photos=photos,
            seed=int(rng.integers(TILE_PX - 40)),
        )

    def light(self, vertices: np.ndarray, faces: np.ndarray, depth: np.ndarray, view: View) -> np.ndarray:
        """(H, W, LAMPS + 1) float32: how much of each lamp, and of the ambient light, reaches each pixel."""
        step = max(1, round(len(depth) / _SHADOW_ROWS))
        depth = np.ascontiguousarray(depth[::step, ::step])
        points = view.every(step).camera.back_project(depth).astype(np.float32)
        pixel_m, middle = self.span / _SHADOW_MAP_PX, _SHADOW_MAP_PX / 2
        nearest, shares = np.empty((_SHADOW_MAP_PX,) * 2, np.int32), []
        for lamp, softness in zip(self.lamps, self.softness, strict=True):
            shadow_map = np.full(nearest.shape, 2 * PARALLEL_M, np.float32)
            rasterise(parallel_projection(vertices @ lamp.T, pixel_m, middle), faces, shadow_map, nearest)
            seen = cv2.transform(points, (Pose(lamp) @ view.pose).matrix[:3])
            lit = _lit(seen, cv2.dilate(shadow_map, np.ones((3, 3), np.uint8)), pixel_m)
            shares.append(cv2.GaussianBlur(lit, (0, 0), max(0.6, softness * len(depth))))
        shares.append(_openness(depth, self.span) * (0.55 + 0.15 * sum(shares)))
        patch = noise_tiles()[COARSE, self.seed : self.seed + 40, self.seed : self.seed + 40]
        uneven = np.exp(self.unevenness * cv2.resize(patch, depth.shape[::-1]))
        light = cv2.merge([share * uneven * float(power) for share, power in zip(shares, self.powers, strict=True)])
        return cv2.resize(light, view.size)

    def expose(self, image: np.ndarray) -> np.ndarray:
        """From float32 brightness, about 0 to 1, to uint8. Exposure partly follows the scene, as a camera's does."""
        gain = (0.49 / max(float(image[::8, ::8].mean()), 0.12)) ** 0.5
        if self.sharpening:
            image = cv2.addWeighted(image, 1 + self.sharpening, cv2.blur(image, (5, 5)), -self.sharpening, 0)
        levels = cv2.convertScaleAbs(np.maximum(cv2.transform(image, 255 * gain * self.response), 0))
        return cv2.LUT(
            levels, np.rint(self.haze + (255 - self.haze) * np.linspace(0, 1, 256) ** self.gamma).astype(np.uint8)
        )


def _openness(depth: np.ndarray, span: float) -> np.ndarray:
    """Less than 1 in creases and hollows, which lie behind their surroundings."""
    openness, inverse = np.ones_like(depth), 1 / depth  # inverse depth is linear on a plane
    for window, reach in ((5, 0.006), (17, 0.025)):
        behind = (cv2.blur(inverse, (window, window)) * depth - 1) * depth / (reach * span)
        step = (depth - cv2.erode(depth, np.ones((window, window), np.uint8))) / (reach * span)
        openness *= 1 - 0.5 * np.clip(behind, 0, 1) * np.clip(1.5 - step / 10, 0, 1)  # a deep step is no contact
    return openness


@kernel
def _lit(points: np.ndarray, shadow_map: np.ndarray, pixel_m: float) -> np.ndarray:
    """1 for each of (H, W, 3) points in a lamp's frame that the lamp reaches."""
    side = len(shadow_map)
    lit = np.ones(points.shape[:2], np.float32)
    for row in range(points.shape[0]):
        for column in range(points.shape[1]):
            x, y = points[row, column, 0] / pixel_m + (side + 1) / 2, points[row, column, 1] / pixel_m + (side + 1) / 2
            if 0 <= x < side and 0 <= y < side:
                hidden = PARALLEL_M - points[row, column, 2] - shadow_map[int(y), int(x)]
                lit[row, column] = hidden < 0.3 * pixel_m
    return lit
