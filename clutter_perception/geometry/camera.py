"""The camera model: from pixels to rays and back."""

import math
from dataclasses import dataclass, field, replace
from functools import lru_cache

import cv2
import numpy as np

from ..errors import ClutterError

_COEFFICIENT_COUNTS = (4, 5, 8, 12, 14)
_UNDISTORT_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-3)
_USUAL_SIZES = (
    *((width, width * 3 // 4) for width in (160, 320, 640, 800, 1024, 1280, 1600, 2048, 4096)),
    *((width, width * 9 // 16) for width in (320, 480, 640, 960, 1280, 1920, 2560, 3840)),
    *((424, 240), (848, 480), (512, 424), (640, 400), (640, 576), (1280, 800), (1280, 1024)),
)
_OFF_CENTER = 0.09  # of the image's side: the principal point of a whole image is nearer to its middle
_SIZE_TOLERANCE = 0.08


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels. Give `distortion`, in OpenCV's order, only for images that are not rectified."""

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    fisheye: bool = False  # the four coefficients are those of the equidistant model
    cropped: bool = field(default=False, compare=False, repr=False)  # so the principal point may be anywhere

    def __post_init__(self) -> None:
        for name in ("fx", "fy", "cx", "cy"):
            object.__setattr__(self, name, float(getattr(self, name)))
        distorted = self.fisheye or any(self.distortion)
        object.__setattr__(self, "distortion", tuple(map(float, self.distortion)) if distorted else ())
        if not all(map(math.isfinite, (self.fx, self.fy, self.cx, self.cy, *self.distortion))):
            raise ClutterError(f"the calibration is not finite: {self}")
        if self.fx <= 0 or self.fy <= 0:
            raise ClutterError(f"the camera is not calibrated: fx is {self.fx} and fy is {self.fy}")
        if distorted and len(self.distortion) not in ((4,) if self.fisheye else _COEFFICIENT_COUNTS):
            raise ClutterError(f"{len(self.distortion)} distortion coefficients fit no camera model")

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def scaled(self, x: float, y: float) -> "Camera":
        """The camera of the same view with `x` times as many columns and `y` times as many rows."""
        return replace(self, fx=self.fx * x, fy=self.fy * y, cx=(self.cx + 0.5) * x - 0.5, cy=(self.cy + 0.5) * y - 0.5)

    def check_resolution(self, shape: tuple[int, ...]) -> None:
        """Refuse intrinsics whose principal point is the middle of an image of another size than (H, W) `shape`."""
        size, implied = np.array(shape[1::-1]), np.array([2 * self.cx + 1, 2 * self.cy + 1])
        if self.cropped or np.abs(implied / size - 1).max() <= 2 * _OFF_CENTER:
            return
        others = [size * factor for factor in (2, 3, 4, 1 / 2, 1 / 3, 1 / 4)]
        if tuple(size) in _USUAL_SIZES:
            others += [np.array(other) for other in _USUAL_SIZES]
        other = min(others, key=lambda other: np.abs(implied / other - 1).max())
        if np.abs(implied / other - 1).max() <= _SIZE_TOLERANCE:
            raise ClutterError(
                f"the intrinsics are for another resolution: the principal point ({self.cx:g}, {self.cy:g}) is the "
                f"middle of a {other[0]:.0f}x{other[1]:.0f} image, but the image is {size[0]}x{size[1]}. Use the "
                "calibration of this resolution. If the image is a crop, say so: roi in a CameraInfo, `cropped: true` "
                "in a calibration file, or Camera(..., cropped=True)"
            )

    def rays(self, shape: tuple[int, ...]) -> np.ndarray:
        """(2, H, W) float32: x/z and y/z of each pixel. Shared between callers, so read-only."""
        return _rays(self, shape[0], shape[1])

    def back_project(self, metres: np.ndarray) -> np.ndarray:
        """(H, W) depth to (H, W, 3) points."""
        x, y = self.rays(metres.shape)
        return np.dstack([x * metres, y * metres, metres])

    def project(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) points in front of the camera to (N, 2) pixel columns and rows."""
        points = np.asarray(points, np.float64)
        if not self.distortion or not len(points):
            return points[:, :2] / points[:, 2:] * (self.fx, self.fy) + (self.cx, self.cy)
        project = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        return project(points[:, None], np.zeros(3), np.zeros(3), self.matrix, np.array(self.distortion))[0][:, 0]


@lru_cache(maxsize=2)
def _rays(camera: Camera, height: int, width: int) -> np.ndarray:
    rays = np.empty((2, height, width), np.float32)
    if camera.distortion:
        pixels = np.indices((height, width), np.float32)[::-1].reshape(2, -1).T[:, None].copy()
        lens = (camera.matrix, np.array(camera.distortion))
        if camera.fisheye:
            ideal = cv2.fisheye.undistortPoints(pixels, *lens)
        elif hasattr(cv2, "undistortPointsIter"):  # OpenCV 5 folded it into undistortPoints
            ideal = cv2.undistortPointsIter(pixels, *lens, np.eye(3), np.eye(3), _UNDISTORT_CRITERIA)
        else:
            ideal = cv2.undistortPoints(pixels, *lens, criteria=_UNDISTORT_CRITERIA)
        rays[:] = ideal.reshape(height, width, 2).transpose(2, 0, 1)
    else:
        rays[0] = (np.arange(width) - camera.cx) / camera.fx
        rays[1] = (np.arange(height)[:, None] - camera.cy) / camera.fy
    rays.flags.writeable = False
    return rays
