"""One checked frame from a camera's messages, for topics and bags alike."""

import logging
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from ..errors import ClutterError
from ..frame import Frame, check_depth_unit, to_metres
from ..geometry.camera import Camera
from ..geometry.pose import Pose
from ..geometry.registration import register_depth
from .alignment import TRANSFORM_FORMAT, resized_depth, same_lens, same_proportions
from .calibration import camera_from_info, described_shape, is_calibrated, pinhole
from .clouds import CloudDecoder, cloud_points, is_cloud
from .images import decode_color, decode_depth, encoding_of
from .units import checked_depth

LookUp = Callable[[str, str], Pose | None]  # the transform to a colour frame from a depth frame, if it is known

# The stock kinect_ros2 driver names its depth frame so, and publishes no transform to its colour camera.
_KINECT_V1_FRAMES = ("kinect_depth", "kinect_camera_optical")
_KINECT_V1_OFFSET = Pose(translation=np.array([-0.025, 0.0, 0.0]))
_IF_ALIGNED = "If depth is in fact aligned, give --aligned or set input.check_frame_ids to false"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CameraMessages:
    """What a camera sent for one frame. An organised cloud is both `color` and `depth`, and has no CameraInfo."""

    color: Any
    depth: Any
    info: Any
    rectified: bool
    _: KW_ONLY
    depth_info: Any = None  # the depth topic's own CameraInfo
    depth_rectified: bool = False

    @property
    def color_frame(self) -> str:
        return _frame_of(self.color) or _frame_of(self.info)

    @property
    def spans_two_frames(self) -> bool:
        """Whether registering the depth could take a transform from TF."""
        return self.depth_info is not None and self.color_frame != _frame_of(self.depth)

    @property
    def frame_id(self) -> str:
        """The optical frame of the result. Only depth with a CameraInfo of its own can have been moved."""
        if self.depth_info is None:
            return _frame_of(self.depth) or self.color_frame
        return self.color_frame or _frame_of(self.depth)


@dataclass(frozen=True)
class DepthOptions:
    """What a user knows about the depth, beyond what the input tells."""

    scale: float | None = None  # units a metre in integer depth
    to_color: Pose | None = None  # from the depth camera's optical frame to the colour camera's
    aligned: bool = False  # whatever its frame id and its own calibration say


class FrameDecoder:
    """Decodes one camera's messages, and registers depth to colour where it is not aligned."""

    def __init__(self, look_up: LookUp) -> None:
        self._look_up = look_up
        self._clouds = CloudDecoder()
        self._announced = ""

    def decode(self, messages: CameraMessages, options: DepthOptions, name: str = "") -> Frame:
        """Raises ClutterError with the cause and its fix."""
        if is_cloud(messages.depth):
            return self._clouds.decode(name, *cloud_points(messages.depth), options.scale)
        rgb, depth = decode_color(messages.color), decode_depth(messages.depth)
        if depth.dtype.kind == "f":  # as it is, since its infinities tell too near from too far
            check_depth_unit(depth, encoding_of(messages.depth))
        else:
            depth = checked_depth(depth, options.scale, encoding_of(messages.depth))
        camera = camera_from_info(messages.info, messages.rectified, rgb.shape)
        if options.aligned or _is_patched_kinect_v1(messages, options):
            return Frame(name, rgb, resized_depth(depth, rgb.shape), camera)
        lens = _depth_camera(messages, depth.shape)
        if doubt := _sign_of_misalignment(messages, options, lens is None or _shares_lens(messages, rgb.shape)):
            if lens is None:
                raise ClutterError(
                    f"depth is not aligned to colour: {doubt}. Registering it needs the depth camera's own "
                    f"CameraInfo, beside the depth topic or as input.depth_info_topic. {_IF_ALIGNED}"
                )
            pose = self._transform(messages, options, doubt)
            depth = register_depth(to_metres(depth), lens, pose, camera, rgb.shape)
        elif lens is None or same_proportions(depth.shape, rgb.shape):
            depth = resized_depth(depth, rgb.shape)
        else:  # aligned, and cut or stretched to other proportions
            lens = replace(lens, distortion=camera.distortion, fisheye=camera.fisheye)
            depth = register_depth(to_metres(depth), lens, Pose(), camera, rgb.shape)
        return Frame(name, rgb, depth, camera)

    def _transform(self, messages: CameraMessages, options: DepthOptions, doubt: str) -> Pose:
        color_frame, depth_frame = messages.color_frame, _frame_of(messages.depth) or _frame_of(messages.depth_info)
        if pose := options.to_color:
            origin = "the given transform"
        elif pose := self._look_up(color_frame, depth_frame):
            origin = "the camera's own transform"
        elif _is_stock_kinect_v1(messages):
            pose, origin = _KINECT_V1_OFFSET, "a Kinect v1's nominal offset, which is not this camera's calibration"
        else:
            raise ClutterError(
                f"depth is not aligned to colour: {doubt}, and the transform between the two cameras is unknown. "
                f"Publish it on TF, give it as --depth-to-color or input.depth_to_color ({TRANSFORM_FORMAT}), or "
                f"use the driver's aligned depth. {_IF_ALIGNED}"
            )
        if origin != self._announced:
            self._announced = origin
            _log.info(
                "registering depth to colour, %.1f mm apart, by %s", 1000 * np.linalg.norm(pose.translation), origin
            )
        return pose


def _frame_of(message: Any) -> str:
    return "" if message is None else str(message.header.frame_id).lstrip("/")  # ROS 1 allows a leading slash


def _is_stock_kinect_v1(messages: CameraMessages) -> bool:
    return _frame_of(messages.depth) in _KINECT_V1_FRAMES and _frame_of(messages.color) != _frame_of(messages.depth)


def _is_patched_kinect_v1(messages: CameraMessages, options: DepthOptions) -> bool:
    """Patched to register its depth and to send colour in that frame, the driver keeps the depth lens's CameraInfo."""
    return not options.to_color and _frame_of(messages.color) == _frame_of(messages.depth) == _KINECT_V1_FRAMES[0]


def _depth_camera(messages: CameraMessages, shape: tuple[int, ...]) -> Camera | None:
    """None if no CameraInfo describes this image. One in another frame belongs to another stream beside it."""
    info = messages.depth_info
    if info is None or len({_frame_of(info), _frame_of(messages.depth)} - {""}) > 1 or not is_calibrated(info):
        return None
    described = described_shape(info)
    try:
        camera = camera_from_info(
            info, messages.depth_rectified, described if same_proportions(described, shape) else shape
        )
    except ClutterError as error:
        raise ClutterError(f"the depth topic's own CameraInfo is unusable: {error}. {_IF_ALIGNED}") from error
    return camera.scaled(shape[1] / described[1], shape[0] / described[0])


def _shares_lens(messages: CameraMessages, shape: tuple[int, ...]) -> bool:
    """Drivers copy the colour's K, its P or both into the CameraInfo of aligned depth."""
    described = described_shape(messages.depth_info)
    return any(
        same_lens(pinhole(messages.depth_info, first), described, pinhole(messages.info, second), shape)
        for first in (False, True)
        for second in (False, True)
    )


def _sign_of_misalignment(messages: CameraMessages, options: DepthOptions, shares_lens: bool) -> str:
    """An empty frame id says nothing, except on a Kinect v1."""
    color_frame, depth_frame = _frame_of(messages.color), _frame_of(messages.depth)
    if _is_stock_kinect_v1(messages):
        return f"frames {depth_frame!r} and {color_frame!r} are those of the stock Kinect v1 driver"
    if color_frame and depth_frame and color_frame != depth_frame:
        return f"depth is in frame {depth_frame!r} and colour in {color_frame!r}"
    if not shares_lens:
        focals = (pinhole(info, False).fx for info in (messages.depth_info, messages.info))
        return "its own CameraInfo shows another lens (fx {:.0f}, against {:.0f} for colour)".format(*focals)
    return "a transform between the two cameras is given" if options.to_color else ""
