"""Frames from organised point clouds: images of points, from which the camera can be recovered."""

from typing import Any

import numpy as np

from ..errors import ClutterError
from ..frame import Frame, check_depth_unit
from ..geometry.camera import Camera
from .images import check_size

COLOR_FIELDS = ("rgb", "rgba")
_FLOAT_TYPES = {7: "f4", 8: "f8"}  # PointField's FLOAT32 and FLOAT64
_PACKED_TYPES = (5, 6, 7)  # those of four bytes
_SAMPLES = 2000
_FEWEST_POINTS = 30
_EXACT_PX = 0.1  # a camera that misses by less is the one that made the cloud
_FITTING_PX = 1.5  # five coefficients do not describe every wide lens exactly


def is_cloud(message: Any) -> bool:
    return hasattr(message, "point_step")


def check_cloud(width: int, height: int, fields: list[str]) -> str:
    """The name of the colour field of a cloud that can make a frame."""
    if min(width, height) <= 1:
        raise ClutterError(
            f"the cloud is unorganised: it is a list of {width * height} points, not an image of them. Use the "
            "camera's colour and depth images, or its organised cloud (RealSense: pointcloud.ordered_pc:=true; "
            "Orbbec: ordered_pc:=true; PCL filters: keep_organized)"
        )
    check_size(width, height, "cloud")
    color = next((name for name in COLOR_FIELDS if name in fields), None)
    if color is None or not set("xyz") <= set(fields):
        raise ClutterError(f"a cloud needs the fields x, y, z and rgb, but this one has {', '.join(fields):.200}")
    return color


def cloud_points(message: Any) -> tuple[np.ndarray, np.ndarray]:
    """(H, W, 3) points and (H, W) uint32 packed colours of a sensor_msgs PointCloud2."""
    width, height, point_step, row_step = message.width, message.height, message.point_step, message.row_step
    fields = {field.name: field for field in message.fields}
    color = check_cloud(width, height, list(fields))
    data = np.frombuffer(message.data, np.uint8)
    if row_step < width * point_step or len(data) != row_step * height:
        raise ClutterError(
            f"the cloud is truncated or mislabelled: {width}x{height} points of {point_step} bytes, "
            f"but row_step is {row_step} and data has {len(data)} bytes"
        )

    def values(name: str, sample: str | None) -> np.ndarray:
        offset = fields[name].offset
        if sample is None or offset + np.dtype(sample).itemsize > point_step:
            raise ClutterError(f"the cloud's field {name} has the datatype {fields[name].datatype} at offset {offset}")
        stored = (">" if message.is_bigendian else "<") + sample
        return np.ndarray((height, width), stored, data, offset, (row_step, point_step)).astype(sample)

    points = np.dstack([values(axis, _FLOAT_TYPES.get(fields[axis].datatype)) for axis in "xyz"])
    return points, values(color, "u4" if fields[color].datatype in _PACKED_TYPES else None)


class CloudDecoder:
    """Keeps the camera for as long as it fits, so that rounding does not change it from frame to frame."""

    def __init__(self) -> None:
        self._camera: Camera | None = None

    def decode(self, name: str, points: np.ndarray, colors: np.ndarray, scale: float | None = None) -> Frame:
        """(H, W, 3) `points` are in the optical frame, with `scale` units a metre, or else in metres."""
        sample = _sample(points)
        if self._camera is None or (len(sample[0]) and _miss(self._camera, *sample) > _EXACT_PX):
            self._camera = _fitted_camera(*sample, self._camera)
        depth = np.divide(points[..., 2], scale or 1, dtype=np.float32)
        check_depth_unit(depth, "point cloud")
        rgb = colors.astype("<u4")[..., None].view(np.uint8)[..., 2::-1]
        return Frame(name, np.ascontiguousarray(rgb), depth, self._camera)


def _sample(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some (N, 3) measured points, and their (N, 2) columns and rows."""
    measured = np.flatnonzero(np.isfinite(points[..., 2]) & (points[..., 2] != 0))
    rows, columns = np.divmod(measured[:: len(measured) // _SAMPLES | 1], points.shape[1])
    chosen = points[rows, columns]
    finite = np.isfinite(chosen).all(axis=1)
    return chosen[finite].astype(np.float64), np.c_[columns, rows][finite]


def _miss(camera: Camera, points: np.ndarray, pixels: np.ndarray) -> float:
    """How far from their own pixels nine in ten points land."""
    return float(np.quantile(np.linalg.norm(camera.project(points) - pixels, axis=1), 0.9))


def _fitted_camera(points: np.ndarray, pixels: np.ndarray, last: Camera | None) -> Camera:
    """A pinhole if that is exact, or else the better of one with distortion and the last camera."""
    if len(points) < _FEWEST_POINTS or np.ptp(pixels, axis=0).min() == 0:
        if last is not None:
            return last
        raise ClutterError(f"the cloud has too few measured points to recover its camera: {len(points)}")
    misses = {}
    if np.mean(points[:, 2] > 0) > 0.9:
        for distorted in (False, True):
            if camera := _least_squares(points, pixels, distorted):
                misses[camera] = _miss(camera, points, pixels)
                if misses[camera] <= _EXACT_PX:
                    return camera
    if not misses or not min(misses.values()) <= _FITTING_PX:
        raise ClutterError(
            "no camera fits the cloud: its points must be in the camera's optical frame, with x right, y down and "
            "z forward. Use the cloud from before it was transformed, or the camera's colour and depth images"
        )
    if last is not None and _miss(last, points, pixels) <= min(misses.values()) + _EXACT_PX:
        return last
    return min(misses, key=misses.__getitem__)


def _least_squares(points: np.ndarray, pixels: np.ndarray, distorted: bool) -> Camera | None:
    """A pixel is linear in the principal point, the focal length, and that times each of OpenCV's coefficients."""
    x, y = (points[:, :2] / points[:, 2:]).clip(-10, 10).T
    r2, one = x * x + y * y, np.ones(len(x))
    across = [one, x, x * r2, x * r2**2, 2 * x * y, r2 + 2 * x * x, x * r2**3]
    down = [one, y, y * r2, y * r2**2, r2 + 2 * y * y, 2 * x * y, y * r2**3]
    (cx, fx, *first), (cy, fy, *second) = (
        np.linalg.lstsq(np.column_stack(terms if distorted else terms[:2]), pixels[:, axis], rcond=None)[0]
        for axis, terms in enumerate((across, down))
    )
    if not min(fx, fy) > 1:
        return None
    distortion = np.round((np.divide(first, fx) + np.divide(second, fy)) / 2, 6)
    fx, fy, cx, cy = np.round([fx, fy, cx, cy], 3)
    return Camera(fx, fy, cx, cy, tuple(distortion), cropped=True)
