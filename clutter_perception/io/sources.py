"""Frames from any kind of input, for the commands."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import ClutterError
from ..frame import Frame
from ..messages.frames import DepthOptions
from ..messages.pairing import DEFAULT_TOLERANCE_S
from .bag_storage import is_bag
from .bag_topics import CameraTopics
from .bags import read_bag
from .camera_files import CameraFile
from .dataset import Part, frame_name
from .files import blaming
from .frame_files import FrameReader
from .layouts import BOP_CAMERA_FILE, ImageFolder, has_images, open_images
from .pcd import read_pcd

KINDS = (
    "a dataset folder (color/ and depth/), a TUM RGB-D or BOP folder (rgb/ and depth/), a ROS 2 bag (its folder, "
    ".mcap or .db3), a ROS 1 or RealSense Viewer .bag, an organised .pcd cloud or a folder of them, "
    "or one frame as --color, --depth and --camera"
)


@dataclass(frozen=True)
class ReadOptions:
    """What a user says about an input. A camera is a file, or the text of its four numbers."""

    camera: Path | str | None = None
    depth_camera: Path | str | None = None
    rectified: bool = False
    depth: DepthOptions = field(default_factory=DepthOptions)
    topics: CameraTopics = field(default_factory=CameraTopics)
    sync_tolerance: float | None = None

    def refuse(self, kind: str, *groups: str) -> None:
        """An option that would be ignored is an error."""
        topics = {f"{role.replace('_', '-')}-topic": topic for role, topic in self.topics._asdict().items()}
        given: dict[str, dict[str, Any]] = {
            "calibration": {"camera": self.camera, "depth-camera": self.depth_camera, "rectified": self.rectified},
            "topics": topics | {"aligned": self.depth.aligned},
            "pairs": {"depth-to-color": self.depth.to_color, "sync-tolerance": self.sync_tolerance is not None},
        }
        if names := [name for group in groups for name, value in given[group].items() if value]:
            raise ClutterError(f"--{names[0]} cannot be used {kind}")

    @property
    def tolerance(self) -> float:
        return DEFAULT_TOLERANCE_S if self.sync_tolerance is None else self.sync_tolerance

    def reader(self, camera: CameraFile, usual_scale: float | None = None) -> FrameReader:
        depth_camera = CameraFile.read(self.depth_camera) if self.depth_camera else None
        return FrameReader(camera, self.rectified, self.depth, depth_camera, usual_scale)


@dataclass(frozen=True)
class Source:
    """`load` makes a frame of an item, in any thread. Items are frame names, except a bag's, which are its frames."""

    items: Iterable[Any]
    load: Callable[[Any], Frame]
    files: Sequence[Path] = ()  # that results must not replace
    folders: Sequence[Path] = ()


def open_frame(color: Path, depth: Path, options: ReadOptions) -> Source:
    options.refuse("without a bag", "topics")
    if not options.camera:
        raise ClutterError("--color and --depth need --camera: a calibration file, or FX,FY,CX,CY in pixels")
    reader = options.reader(CameraFile.read(options.camera))
    files = [path for path in (color, depth, options.camera, options.depth_camera) if isinstance(path, Path)]
    return Source([frame_name(color.stem)], lambda name: reader.read(name, color, depth), files)


def open_source(path: Path, options: ReadOptions) -> Source:
    if not path.exists():
        raise ClutterError(f"{path}: no such folder or file")
    with blaming(path):
        bag = is_bag(path) and not has_images(path)
        scenes = sorted(file.parent for file in path.glob(f"*/{BOP_CAMERA_FILE}"))
    if bag:
        options.refuse("with a bag, whose topics tell that", "calibration")
        if options.topics.cloud and any(options.topics[:-1]):
            raise ClutterError("--cloud-topic cannot be used with other topics")
        return Source(read_bag(path, options.topics, options.depth, options.tolerance), lambda frame: frame)
    options.refuse("without a bag", "topics")
    if has_images(path):
        return _image_folders({"": path}, options)
    if scenes:
        return _image_folders({f"{frame_name(scene.name)}_": scene for scene in scenes}, options)
    clouds = Part(path.parent, path.name, (".pcd",))
    if path.is_file() and path.suffix.lower() == ".pcd":
        clouds.files = {frame_name(path.stem): [path]}
    if not clouds.files:
        raise ClutterError(f"{path}: is no known kind of input. Give {KINDS}")
    options.refuse("with a cloud, whose points tell that", "calibration", "pairs")
    return Source(list(clouds.files), lambda name: read_pcd(name, clouds.require(name), options.depth.scale))


def _image_folders(paths: dict[str, Path], options: ReadOptions) -> Source:
    """`paths` are by the prefix of their frames' names."""
    frames: dict[str, tuple[ImageFolder, FrameReader, str]] = {}
    for prefix, path in paths.items():
        folder = open_images(path, options.tolerance)
        camera = CameraFile.read(options.camera) if options.camera else folder.camera_file()
        reader = options.reader(camera, folder.usual_scale)
        frames |= {prefix + name: (folder, reader, name) for name in folder.names}

    def load(name: str) -> Frame:
        folder, reader, own_name = frames[name]
        return reader.read(name, *folder.files(own_name))

    return Source(list(frames), load, folders=list(paths.values()))
