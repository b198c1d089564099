"""Images, calibrations and cuboids as ROS messages."""

from collections.abc import Iterable

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from ..geometry import pose as rigid
from ..geometry.camera import Camera
from ..geometry.cuboid import Cuboid
from ..messages.calibration import info_fields
from ..messages.pairing import NANOSECONDS


def header_at(stamp_ns: int, frame_id: str) -> Header:
    return Header(stamp=Time(sec=stamp_ns // NANOSECONDS, nanosec=stamp_ns % NANOSECONDS), frame_id=frame_id)


def raw_bytes(values: np.ndarray) -> np.ndarray:
    """For `message.data.frombytes`. Assigning to `data` would check each element in Python."""
    return np.ascontiguousarray(values).reshape(-1).view(np.uint8)


def image_message(pixels: np.ndarray, encoding: str, header: Header) -> Image:
    height, width = pixels.shape[:2]
    message = Image(header=header, height=height, width=width, encoding=encoding, step=pixels[0].nbytes)
    message.data.frombytes(raw_bytes(pixels))
    return message


def depth_message(depth: np.ndarray, header: Header) -> Image:
    if depth.dtype == np.uint16:
        return image_message(depth, "16UC1", header)
    return image_message(depth.astype(np.float32, copy=False), "32FC1", header)


def info_message(camera: Camera, shape: tuple[int, ...], header: Header) -> CameraInfo:
    return CameraInfo(header=header, height=shape[0], width=shape[1], **info_fields(camera))


def pose_message(cuboid: Cuboid) -> Pose:
    return _pose(cuboid.center, cuboid.orientation)


def placement_message(pose: rigid.Pose) -> Pose:
    return _pose(pose.translation, pose.quaternion)


def _pose(position: Iterable[float], quaternion: Iterable[float]) -> Pose:
    point = Point(**dict(zip("xyz", map(float, position), strict=True)))
    return Pose(position=point, orientation=Quaternion(**dict(zip("xyzw", map(float, quaternion), strict=True))))


def size_message(cuboid: Cuboid) -> Vector3:
    return Vector3(**dict(zip("xyz", map(float, cuboid.size), strict=True)))
