"""A stand-in for a camera driver: it publishes rendered scenes or a dataset folder, over and over."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from ..config import Settings, setting
from ..errors import ClutterError
from ..frame import Frame
from ..io.dataset import Dataset
from .conversions import depth_message, header_at, image_message, info_message
from .parameters import declare_settings

_VIEW: dict[str, Any] = {"size": (640, 480), "focal": 525.0, "pitch": 42.0, "roll": 0.0, "sensor": "kinect"}


@dataclass(frozen=True)
class ReplaySettings(Settings):
    dataset: str = setting("", "A dataset folder; empty for rendered scenes")
    rate: float = setting(10.0, "Images a second", 0.1, 120.0)
    hold: float = setting(3.0, "How long each frame is repeated, in seconds; 0 for a sequence", 0.0, 3600.0)
    frame_id: str = setting("replay_optical_frame", "The images' frame")


class ReplayNode(Node):
    def __init__(self) -> None:
        super().__init__("replay")
        self._color = self.create_publisher(Image, "~/color/image_raw", 2)
        self._depth = self.create_publisher(Image, "~/depth/image_raw", 2)
        self._info = self.create_publisher(CameraInfo, "~/color/camera_info", 2)
        self._timer = self.create_timer(1.0, self._publish)
        self._apply(declare_settings(self, ReplaySettings(), self._apply))

    def _apply(self, settings: ReplaySettings) -> None:
        frames = self._read(Dataset(settings.dataset)) if settings.dataset else _render()
        repeats = max(1, round(settings.hold * settings.rate))
        self._frames = (frame for frame in frames for _ in range(repeats))
        self._frame_id = settings.frame_id
        self.destroy_timer(self._timer)
        self._timer = self.create_timer(1 / settings.rate, self._publish)

    def _read(self, dataset: Dataset) -> Iterator[Frame]:
        names = list(dataset.names)
        while names:
            for name in list(names):
                try:
                    yield dataset.load(name, annotations=False)
                except ClutterError as error:
                    self.get_logger().warning(f"skipping a frame: {error}")
                    names.remove(name)
        raise ClutterError(f"{dataset.folder}: none of its frames can be read")

    def _publish(self) -> None:
        frame = next(self._frames)
        header = header_at(self.get_clock().now().nanoseconds, self._frame_id)
        self._info.publish(info_message(frame.camera, frame.depth.shape, header))
        self._color.publish(image_message(frame.rgb, "rgb8", header))
        self._depth.publish(depth_message(frame.depth, header))


def _render() -> Iterator[Frame]:
    from ..training.rendering import render_scene  # slow, and a dataset does not need it

    return (render_scene(seed, layout="boxes", **_VIEW) for seed in itertools.count())
