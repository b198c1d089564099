"""What real RGB-D cameras do to an image. Sizes in pixels are those at a focal length of 525."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from ...compiled import kernel
from ...frame import METRES_PER_MM, to_metres
from ...geometry.camera import Camera
from .artefacts import Artefacts
from .fields import COARSE, FINE, MEDIUM, TILE_PX, WHITE, WRAP, noise_tiles

SENSORS = ("clean", "kinect", "stereo")
MAX_RANGE_M = 10.0
_REFERENCE_FOCAL_PX = 525.0
_KINECT_STEP_PER_M = 0.00285  # its steps of inverse depth: 2.85 mm at 1 m
NEVER = 1e6
_LEAST_WEIGHT = 1e-6
_MAX_BLEND = 0.08  # stereo matching moves a reading towards its neighbours by up to this share of its depth


@dataclass(frozen=True)
class Sensor:
    """The flaws of one camera. Errors of depth are in metres at 1 m, and grow with its square."""

    step: float
    white: float
    correlated: float
    waves: float
    jitter_px: float
    wobble_px: float  # stereo matching bends outlines
    baseline_m: float  # signed: the side on which the projector's shadows fall
    steepest: float  # the tangent of the angle beyond which a surface gives no reading
    patch_level: float  # in deviations of a smooth field; holes lie above it
    dropout: float  # how much dark and shiny materials matter
    smoothing_px: float
    lattice_px: float  # between the one-pixel gaps that registration leaves
    border: float  # the share of the width without readings, on the side of the shadows
    blur_px: float
    smear_px: tuple[float, float]  # how far the view moves during one exposure
    colour_noise: float  # grey levels
    colour_shift_px: tuple[float, float]
    seed: int  # of the flaws that stay from frame to frame
    artefacts: Artefacts = field(default_factory=Artefacts)

    @classmethod
    def random(cls, rng: np.random.Generator, kind: str | None = None) -> "Sensor":
        drawn = SENSORS[rng.integers(len(SENSORS))]
        kind = kind or drawn
        rough, stereo = kind != "clean", kind == "stereo"

        def sometimes(share: float, low: float, high: float, otherwise: float = 0.0) -> float:
            return rng.uniform(low, high) if rough and rng.random() < share else otherwise

        smear = (sometimes(1, -12, 12), sometimes(1, -12, 12)) if sometimes(0.25, 1, 1) else (0.0, 0.0)
        return cls(
            step=_KINECT_STEP_PER_M * (rng.uniform(0.05, 0.7) if stereo else rng.uniform(0.85, 1.15)),
            white=rng.uniform(0, 0.0001) if stereo else rng.uniform(0.0003, 0.0016),
            correlated=rng.uniform(0.0003, 0.0015)
            if kind == "kinect"
            else rng.uniform(0, 0.0004 if stereo else 0.0007),
            waves=rng.uniform(0.0004, 0.003) if stereo else sometimes(0.7, 0, 0.001),
            jitter_px=sometimes(0.4 if stereo else 1, 0.4, 1.2, otherwise=rng.uniform(0, 0.4)),
            wobble_px=rng.uniform(0.3, 2) if stereo else 0.0,
            baseline_m=rng.uniform(0.02, 0.08) * rng.choice([-1, 1]),
            steepest=sometimes(0.8, 4, 14, otherwise=NEVER),
            patch_level=sometimes(0.5, 1.8, 3, otherwise=NEVER),
            dropout=float(rough),
            smoothing_px=rng.uniform(1, 8) if stereo else sometimes(0.4, 0.5, 1.5),
            lattice_px=sometimes(0.12, 3, 12),
            border=sometimes(0.4, 0.01, 0.07),
            blur_px=sometimes(1, 0.5, 1.4, otherwise=rng.uniform(0.2, 0.7)),
            smear_px=smear,
            colour_noise=rng.uniform(0.5, 6),
            colour_shift_px=(sometimes(0.6, -3, 3) + smear[0] / 2, sometimes(0.6, -2, 2) + smear[1] / 2),
            seed=int(rng.integers(2**31)),
        )

    def read_depth(
        self, metres: np.ndarray, camera: Camera, rng: np.random.Generator, dropout: np.ndarray | None = None
    ) -> np.ndarray:
        """float32 metres to uint16 millimetres. `dropout` is how badly each pixel reflects, from 0 to 1."""
        scale = camera.fx / _REFERENCE_FOCAL_PX
        lasting = np.random.default_rng(self.seed).integers(TILE_PX, size=(2, 2))
        offsets = np.vstack([lasting, rng.integers(TILE_PX, size=(5, 2))])
        dropout = np.zeros_like(metres) if dropout is None else dropout * np.float32(self.dropout)
        aligned, dropout = self.artefacts.misalign(metres, scale), self.artefacts.misalign(dropout, scale)
        metres = self.artefacts.distort(aligned, scale, rng)
        seen = metres.copy()
        _cast_shadows(seen[:, ::-1] if self.baseline_m > 0 else seen, abs(self.baseline_m) * camera.fx)
        smooth = metres
        if radius := round(self.smoothing_px * scale):
            window = (2 * radius + 1, 2 * radius + 1)
            smooth = cv2.blur(metres, window)
            if not metres.all():  # holes must not pull their surroundings nearer
                smooth = smooth / np.maximum(cv2.blur(np.sign(metres), window), _LEAST_WEIGHT)
        height, width = metres.shape
        depth = np.empty((height, width), np.uint16)
        _measure(
            metres,
            seen,
            smooth,
            dropout,
            noise_tiles(),
            offsets,
            scale,
            self.jitter_px * scale,
            self.wobble_px * scale,
            self.steepest / camera.fx,
            self.patch_level,
            self.step,
            (self.white, self.correlated, self.waves),
            depth,
        )
        if self.lattice_px:
            depth[np.arange(height) % self.lattice_px < 1] = 0
            depth[:, np.arange(width) % self.lattice_px < 1] = 0
        (depth if self.baseline_m > 0 else depth[:, ::-1])[:, : int(self.border * width)] = 0
        return self.artefacts.mask(depth, aligned, scale, rng)

    def read_colour(self, rgb: np.ndarray, camera: Camera, rng: np.random.Generator) -> np.ndarray:
        scale = camera.fx / _REFERENCE_FOCAL_PX
        right, down = (round(shift * scale) for shift in self.colour_shift_px)
        blurred = cv2.GaussianBlur(rgb, (5, 5), self.blur_px)
        blurred = cv2.blur(blurred, [1 + round(abs(smear) * scale) for smear in self.smear_px])
        result = np.empty_like(rgb)
        starts = rng.integers(TILE_PX**2, size=len(rgb))
        _shift_and_add_noise(blurred, right, down, noise_tiles()[WHITE].ravel(), starts, self.colour_noise, result)
        return result


def degrade_depth(depth_mm: np.ndarray, camera: Camera, rng: np.random.Generator) -> np.ndarray:
    """Give a smooth depth image, such as an in-painted one, the holes, shadows and noise of a random sensor."""
    return Sensor.random(rng).read_depth(to_metres(depth_mm), camera, rng)


@kernel
def _cast_shadows(metres: np.ndarray, disparity_at_1m: float) -> None:
    """Clear the pixels that a projector to the left of the camera cannot reach."""
    for row in range(metres.shape[0]):
        reached = -np.inf
        for column in range(metres.shape[1]):
            if metres[row, column] > 0:
                projected = column + disparity_at_1m / metres[row, column]
                if projected < reached - 0.5:
                    metres[row, column] = 0
                reached = max(reached, projected)


@kernel
def _measure(
    metres: np.ndarray,
    seen: np.ndarray,
    smooth: np.ndarray,
    dropout: np.ndarray,
    tiles: np.ndarray,
    offsets: np.ndarray,
    scale: float,
    jitter: float,
    wobble: float,
    steepest: float,
    patch_level: float,
    step: float,
    errors: tuple[float, float, float],
    depth: np.ndarray,
) -> None:
    height, width = metres.shape
    layers = (COARSE, MEDIUM, MEDIUM, FINE, FINE, FINE, WHITE)
    fields = np.empty((len(layers), width), np.float32)
    columns = np.empty((len(layers), width), np.uint32)
    for k in range(len(layers)):
        for column in range(width):
            columns[k, column] = (int(column / scale if layers[k] > FINE else column) + offsets[k, 1]) & WRAP
    patches, lasting, passing, sideways, upwards, fine, white = fields
    for row in range(height):
        for k in range(len(layers)):
            line = tiles[layers[k], (int(row / scale if layers[k] > FINE else row) + offsets[k, 0]) & WRAP]
            for column in range(width):
                fields[k, column] = line[columns[k, column]]
        for column in range(width):
            y = min(max(int(row + 0.5 + jitter * upwards[column] + wobble * lasting[column]), 0), height - 1)
            x = min(max(int(column + 0.5 + jitter * sideways[column] + wobble * passing[column]), 0), width - 1)
            z = seen[y, x]
            # The smaller of the two differences, so that a step in depth does not count as a slope.
            slope_x = min(abs(metres[y, max(x - 1, 0)] - z), abs(metres[y, min(x + 1, width - 1)] - z))
            slope_y = min(abs(metres[max(y - 1, 0), x] - z), abs(metres[min(y + 1, height - 1), x] - z))
            hole = 0.85 * patches[column] + 0.45 * lasting[column] + 0.2 * fine[column]
            lost = (max(slope_x, slope_y) > steepest * z * (1 + 0.15 * fine[column])) | (hole > patch_level)
            lost |= (dropout[y, x] > 0) & (hole > 2 - 4 * dropout[y, x])
            if lost or not 0 < z <= MAX_RANGE_M:
                depth[row, column] = 0
                continue
            if abs(smooth[y, x] - z) < _MAX_BLEND * z or (fine[column] > 1.5 and smooth[y, x] > z):
                z = smooth[y, x]
            wave = 0.6 * (patches[column] + lasting[column]) + 0.5 * passing[column]
            error = errors[0] * white[column] + errors[1] * fine[column] + errors[2] * wave
            inverse = max(np.rint((1 / z + error) / step) * step, 0.5 / MAX_RANGE_M)
            depth[row, column] = int(1 / (inverse * METRES_PER_MM) + 0.5)


@kernel
def _shift_and_add_noise(
    rgb: np.ndarray, right: int, down: int, noise: np.ndarray, starts: np.ndarray, deviation: float, result: np.ndarray
) -> None:
    height, width, _ = rgb.shape
    for row in range(height):
        y = min(max(row - down, 0), height - 1)
        for column in range(width):
            x = min(max(column - right, 0), width - 1)
            for channel in range(3):
                grain = deviation * noise[(starts[row] + 3 * column + channel) & (TILE_PX**2 - 1)]
                result[row, column, channel] = min(max(int(rgb[y, x, channel] + grain + 0.5), 0), 255)
