"""The node's settings: the detector's, and those that only a node needs. Each is a ROS parameter."""

from dataclasses import dataclass, field, fields
from functools import cached_property

from ..cell.obstacles import UNKNOWN_HEIGHT_M
from ..cell.robot import PADDING_M
from ..cell.workspace import BOX_FORMAT, EVERYWHERE, Workspace
from ..config import Config, Settings, setting
from ..errors import ClutterError
from ..grasping import Gripper
from ..messages.alignment import TRANSFORM_FORMAT, transform_from
from ..messages.frames import DepthOptions
from ..messages.pairing import DEFAULT_TOLERANCE_S
from .grasp_settings import HandSettings

AUTO = "auto"
_NO_TRANSFORM = (0.0,) * 7
_BOX_FORMAT = f"{BOX_FORMAT}, in target_frame or else the optical frame"


@dataclass(frozen=True)
class CameraSettings(Settings):
    preset: str = setting("", "A preset's name; auto for whichever driver is running; empty for the node's own topics")
    presets_file: str = setting("", "The YAML file of presets; the launch file gives the package's own")
    namespace: str = setting("", "The driver's namespace; empty for the preset's usual one, or for any with auto")


@dataclass(frozen=True)
class InputSettings(Settings):
    reliability: str = setting(
        AUTO,
        "How to subscribe; auto is reliable where the camera offers that",
        choices=(AUTO, "reliable", "best_effort"),
    )
    transport: str = setting(
        AUTO,
        "A preset's raw or compressed topics; auto is raw where that is published",
        choices=(AUTO, "raw", "compressed"),
    )
    lens: str = setting(
        AUTO,
        "Whether the images are rectified; auto goes by the topic's name",
        choices=(AUTO, "rectified", "distorted"),
    )
    sync_tolerance: float = setting(DEFAULT_TOLERANCE_S, "Largest gap between paired stamps, in seconds", 0.0, 10.0)
    check_frame_ids: bool = setting(
        True, "If false, depth is taken as aligned, whatever its frame_id and CameraInfo say"
    )
    depth_info_topic: str = setting("", "The depth camera's CameraInfo; empty for the one beside the depth topic")
    depth_to_color: tuple[float, ...] = setting(
        _NO_TRANSFORM, f"The depth camera's pose in the colour camera's frame: {TRANSFORM_FORMAT}; seven zeros for TF"
    )
    depth_scale: float = setting(0.0, "Units a metre in integer depth or in a cloud; 0 for ROS's usual ones", 0.0, 1e6)
    cloud_topic: str = setting("", "An organised PointCloud2 with colour, in place of the images")
    timeout: float = setting(2.0, "A topic with no message for this long is reported silent, in seconds", 0.1, 3600.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.depth_options.to_color and not self.check_frame_ids:
            raise ClutterError("depth_to_color would be ignored, since input.check_frame_ids is false")

    @cached_property
    def depth_options(self) -> DepthOptions:
        given = self.depth_to_color not in ((), _NO_TRANSFORM)
        pose = transform_from(self.depth_to_color, "depth_to_color") if given else None
        return DepthOptions(self.depth_scale or None, pose, aligned=not self.check_frame_ids)


@dataclass(frozen=True)
class TfSettings(Settings):
    timeout: float = setting(0.1, "How long a frame waits for its transform, in seconds", 0.0, 5.0)
    gravity: bool = setting(True, "Take the z axis of target_frame as up")
    robot_root: bool = setting(False, "Without a target_frame, use the root link of robot_description")


@dataclass(frozen=True)
class RobotSettings(Settings):
    filter: bool = setting(True, "Ignore the readings on the robot of robot_description, and on what it holds")
    padding: float = setting(PADDING_M, "Readings this near the robot are ignored too, in metres", 0.0, 1.0)


@dataclass(frozen=True)
class NodeSettings(Config):
    model: str = setting("", "Path of a model file; empty for the bundled model")
    camera: CameraSettings = field(default_factory=CameraSettings)
    input: InputSettings = field(default_factory=InputSettings)
    target_frame: str = setting("", "Fixed frame to track and publish in; empty for the optical frame and no TF")
    tf: TfSettings = field(default_factory=TfSettings)
    workspace: tuple[float, ...] = setting(EVERYWHERE, f"Only what reaches into this box is published: {_BOX_FORMAT}")
    exclusions: tuple[float, ...] = setting(
        (0.0,) * len(EVERYWHERE), f"Readings in these boxes are ignored. Six numbers each: {_BOX_FORMAT}"
    )
    robot: RobotSettings = field(default_factory=RobotSettings)
    unknown_height: float = setting(
        UNKNOWN_HEIGHT_M, "How tall an unmeasured thing is taken to be in the obstacle cloud, in metres", 0.0, 10.0
    )
    gripper: Gripper = field(default_factory=Gripper)
    hand: HandSettings = field(default_factory=HandSettings)
    tracking: bool = setting(True, "Keep ids and steady the boxes from frame to frame")
    continuous: bool = setting(True, "Detect on every frame; if false, only when ~/detect is called")
    detect_timeout: float = setting(
        5.0, "How long ~/detect and find_objects wait for a usable frame, in seconds", 0.1, 3600.0
    )
    marker_lifetime: float = setting(1.0, "Markers expire this long after their frame, in seconds", 0.01, 3600.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        Workspace(self.workspace, self.exclusions)
        if self.target_frame.startswith("/"):
            raise ClutterError(f"target_frame must not start with a slash, as {self.target_frame!r} does")

    @property
    def config(self) -> Config:
        return Config(**{spec.name: getattr(self, spec.name) for spec in fields(Config)})
