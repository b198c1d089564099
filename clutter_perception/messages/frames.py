"""One checked frame from a colour, a depth and a CameraInfo message, for topics and bags alike."""

from typing import Any

from ..errors import ClutterError
from ..frame import Frame, check_depth_unit
from .calibration import camera_from_info
from .images import decode_color, decode_depth, encoding_of

_ALIGNMENT_FIX = (
    "use the driver's depth that is registered to colour (RealSense: align_depth.enable:=true; "
    "Orbbec and OpenNI2: depth_registration:=true; Kinect v2: both topics from one of sd, qhd and hd)"
)
_KINECT_V1_DEPTH_FRAME = "kinect_depth"


def frame_from_messages(color: Any, depth: Any, info: Any, rectified: bool, name: str = "",
                        check_frame_ids: bool = True) -> Frame:  # fmt: skip
    """Decode and check. Raises ClutterError with the cause and its fix."""
    rgb, readings = decode_color(color), decode_depth(depth)
    if rgb.shape[:2] != readings.shape:
        raise ClutterError(
            f"depth is not aligned to colour: depth is {readings.shape[1]}x{readings.shape[0]} and colour is "
            f"{rgb.shape[1]}x{rgb.shape[0]}; {_ALIGNMENT_FIX}"
        )
    if check_frame_ids:
        check_same_frame(color.header.frame_id, depth.header.frame_id)
    check_depth_unit(readings, encoding_of(depth))
    return Frame(name, rgb, readings, camera_from_info(info, rectified, readings.shape))


def check_same_frame(color_frame: str, depth_frame: str) -> None:
    """Registered depth is in the colour camera's frame. An empty frame id says nothing, except on a Kinect v1."""
    color_frame, depth_frame = color_frame.lstrip("/"), depth_frame.lstrip("/")  # ROS 1 allows a leading slash
    if color_frame == depth_frame:
        return
    if depth_frame == _KINECT_V1_DEPTH_FRAME:
        raise ClutterError(
            f"depth is not aligned to colour: frames {depth_frame!r} and {color_frame!r} are those of the stock Kinect "
            "v1 driver; patch it to ask for FREENECT_DEPTH_REGISTERED and to give both images the same frame_id"
        )
    if color_frame and depth_frame:
        raise ClutterError(
            f"depth is not aligned to colour: depth is in frame {depth_frame!r} and colour in {color_frame!r}; "
            f"{_ALIGNMENT_FIX}"
        )
