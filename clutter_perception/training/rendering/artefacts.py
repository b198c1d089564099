"""Flaws of depth images beyond noise and shadows. Sizes in pixels are those at a focal length of 525."""

from dataclasses import dataclass

import cv2
import numpy as np

from .fields import FINE, MEDIUM, TILE_PX, WHITE, noise_tiles

_STEP_SHARE = 0.025  # neighbours whose depths differ by this share lie on an edge
_TILE_SIGMA_PX = 4.0  # of the MEDIUM tile


def noise_image(rng: np.random.Generator, layer: int, shape: tuple[int, ...], zoom: float = 1.0) -> np.ndarray:
    """One of the noise tiles from a random offset, magnified by `zoom`."""
    x, y = rng.integers(TILE_PX, size=2)
    to_tile = np.array([[1 / zoom, 0, x], [0, 1 / zoom, y]])
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if zoom == 1 else cv2.INTER_LINEAR)
    return cv2.warpAffine(noise_tiles()[layer], to_tile, shape[::-1], flags=flags, borderMode=cv2.BORDER_WRAP)


def _disc(radius: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius) + 1,) * 2)


@dataclass(frozen=True)
class Artefacts:
    """The defaults change nothing."""

    offset_px: tuple[float, float] = (0.0, 0.0)  # of depth against colour, in the middle of the image
    stretch: float = 0.0  # of depth against colour, which adds to the offset towards the borders
    fattening_px: float = 0.0  # near things spread over far ones
    rounding_px: float = 0.0  # edges become slopes
    flying: float = 0.0  # the share of pixels on edges that lie between both sides
    multipath_m: float = 0.0  # light that bounces in creases makes them seem this much deeper
    edge_gap_px: float = 0.0  # no readings this near to an edge
    ripple_m: float = 0.0  # the deviation of correlated noise
    ripple_px: float = _TILE_SIGMA_PX  # how far it is correlated
    ripple_at_m: float = 0.0  # the depth at which it has that deviation, and from which it grows; 0 for all depths
    bow_m: tuple[float, ...] = ()  # a lasting bend of the whole image, by three rows of knots
    darkness: float = 0.0  # how much dark colours lose readings
    speckle: float = 0.0  # the share of single pixels without a reading
    range_m: float = np.inf
    inpainted: bool = False

    def misalign(self, image: np.ndarray, scale: float) -> np.ndarray:
        """Move an image from where the colour camera sees it to where the depth image has it."""
        if not (any(self.offset_px) or self.stretch):
            return image
        shift = np.multiply(self.offset_px, scale) - self.stretch * np.divide(image.shape[::-1], 2)
        warp = np.column_stack([np.eye(2) * (1 + self.stretch), shift])
        return cv2.warpAffine(image, warp, image.shape[::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)

    def distort(self, metres: np.ndarray, scale: float, rng: np.random.Generator) -> np.ndarray:
        """What happens to the surfaces before they are measured. `scale` is the focal length over 525."""
        if round(self.fattening_px * scale):
            nearest = cv2.erode(metres, _disc(self.fattening_px * scale))
            metres = np.where(metres - nearest > _STEP_SHARE * metres, nearest, metres)
        if self.rounding_px:
            rounded = 1 / cv2.GaussianBlur(1 / metres, (0, 0), self.rounding_px * scale)
            metres = np.where(abs(rounded - metres) < 2 * _STEP_SHARE * metres, rounded, metres)
        if self.multipath_m:
            hollow = metres - 1 / cv2.blur(1 / metres, (2 * round(10 * scale) + 1,) * 2)
            metres = metres + cv2.blur(np.clip(hollow, 0, self.multipath_m), (2 * round(5 * scale) + 1,) * 2)
        if self.flying:
            share = np.clip(self.flying + 0.5 * noise_image(rng, WHITE, metres.shape), 0, 1.3)
            metres = metres + share * np.clip(cv2.blur(metres, (3, 3)) - metres, -0.3 * metres, 0.3)
        if self.bow_m:
            knots = np.array(self.bow_m, np.float32).reshape(3, -1)
            metres = metres + cv2.resize(knots, metres.shape[::-1], interpolation=cv2.INTER_CUBIC)
        if self.ripple_m:
            ripple = self.ripple_m * noise_image(rng, MEDIUM, metres.shape, self.ripple_px * scale / _TILE_SIGMA_PX)
            metres = metres + ripple * (np.minimum(metres / self.ripple_at_m, 4) ** 2 if self.ripple_at_m else 1)
        return metres

    def mask(self, depth: np.ndarray, metres: np.ndarray, scale: float, rng: np.random.Generator) -> np.ndarray:
        """Take readings out of uint16 `depth`, or fill its holes. `metres` is the depth before it was measured."""
        depth = depth * (metres < self.range_m)
        if self.edge_gap_px:
            steps = cv2.morphologyEx(metres, cv2.MORPH_GRADIENT, _disc(1)) > _STEP_SHARE * metres
            near_edge = cv2.GaussianBlur(steps.astype(np.float32), (0, 0), self.edge_gap_px * scale)
            ragged = noise_image(rng, MEDIUM, depth.shape) + 0.5 * noise_image(rng, FINE, depth.shape)
            depth *= near_edge * (1 + 0.6 * ragged) < 0.4 / max(1.0, self.edge_gap_px * scale)
        if self.speckle:
            depth *= rng.random(depth.shape, np.float32) > self.speckle
        if self.inpainted and depth.any():
            depth = np.rint(_inpaint(depth.astype(np.float32), (depth > 0).astype(np.float32))).astype(np.uint16)
        return depth


def _inpaint(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Fill holes smoothly, from ever coarser copies of the image."""
    if weights.min() > 0:
        return np.asarray(sums / weights)
    coarse = cv2.resize(_inpaint(cv2.pyrDown(sums), cv2.pyrDown(weights)), sums.shape[::-1])
    return np.asarray(sums + (1 - weights) * coarse)
