"""The robot's own body, from the collision shapes of its URDF."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import ClutterError
from ..frame import to_metres
from ..geometry.boxes import CORNER_SIGNS
from ..geometry.camera import Camera
from ..geometry.pose import Pose
from ..geometry.pose_argument import PoseLike, to_pose
from .hulls import Hulls

PADDING_M = 0.02
_OUTLINE_SHARE = 0.003  # of the image's width: readings this near an outline blend the robot with what is behind it
_READ_TAGS = {"robot": ("link", "joint"), "link": ("collision",), "joint": ("parent", "child")}

FindPackage = Callable[[str], str | Path]


class RobotBody:
    """Each collision shape counts as its convex hull, as in MoveIt's own filter.

    `find_package` gives the folder of a package that a mesh's `package://` address names.
    """

    def __init__(self, urdf: str, find_package: FindPackage | None = None) -> None:
        robot, self.root = _parse(urdf)
        self.links: dict[str, Hulls] = {}  # those that have a shape, each in its own frame
        self.unread: dict[str, str] = {}  # the links whose shape could not be read, and why
        for link in robot.links:
            try:
                if link.collisions:
                    self.links[link.name] = Hulls.concatenate([_hull(each, find_package) for each in link.collisions])
            except Exception as error:  # mesh readers raise all kinds
                self.unread[link.name] = str(error)
        # The links that stand on the support: those fixed to the root, and the first that move, such as wheels.
        self.base = [
            name
            for name in self.links
            if sum(robot.joint_map[joint].type != "fixed" for joint in robot.get_chain(self.root, name, links=False))
            <= 1
        ]

    def pixels(
        self, depth: np.ndarray, camera: Camera, poses: Mapping[str, PoseLike], padding: float = PADDING_M
    ) -> np.ndarray:
        """(H, W) bool: the robot's pixels, for `detect_ignoring`. `poses` lead from links to the optical frame."""
        placed = [hulls.transformed(to_pose(poses[name])) for name, hulls in self.links.items() if name in poses]
        return body_pixels(Hulls.concatenate(placed).padded(padding), depth, camera)


def body_pixels(hulls: Hulls, depth: np.ndarray, camera: Camera) -> np.ndarray:
    """(H, W) bool: the pixels of hulls in the optical frame, and their blurred outline."""
    outline = np.ones((2 * round(_OUTLINE_SHARE * depth.shape[1]) + 1,) * 2, np.uint8)
    return cv2.dilate(hulls.pixels(to_metres(depth), camera).view(np.uint8), outline).view(bool)


def _parse(urdf: str) -> tuple[Any, str]:
    """The robot and its root link."""
    from urdf_parser_py.urdf import Robot

    try:
        tree = ElementTree.fromstring(urdf.lstrip("\ufeff \t\r\n"))
        for element in (tree, *tree):  # the parser refuses or reports many tags of ros2_control and of vendors
            element[:] = [child for child in element if child.tag in _READ_TAGS.get(element.tag, ())]
        robot = Robot.from_xml_string(ElementTree.tostring(tree))
        return robot, robot.get_root()
    except Exception as error:  # the parser raises plain exceptions and assertions
        raise ClutterError(f"the robot's description is not a valid URDF: {' '.join(str(error).split())}") from error


def _hull(collision: Any, find_package: FindPackage | None) -> Hulls:
    import trimesh  # slow to import, and only a robot needs it

    shape, axes = collision.geometry, np.eye(3)
    if hasattr(shape, "filename"):
        path = _mesh_path(shape.filename, find_package)
        mesh = trimesh.load_mesh(path)
        # Collada names its unit. The other formats are in metres.
        unit = trimesh.units.unit_conversion(mesh.units, "meters") if mesh.units else 1.0
        points = np.asarray(mesh.vertices) * unit * (shape.scale or 1.0)
        axes = Pose.from_matrix(trimesh.bounds.oriented_bounds(points)[0]).rotation
    elif hasattr(shape, "size"):
        points = CORNER_SIGNS * shape.size / 2
    elif hasattr(shape, "length"):
        points = trimesh.creation.cylinder(shape.radius, shape.length).vertices
    else:
        points = trimesh.creation.icosphere(radius=shape.radius).vertices
    hull, origin = Hulls.around(np.asarray(points), axes), collision.origin
    if origin is None:
        return hull
    return hull.transformed(Pose(Rotation.from_euler("xyz", origin.rpy).as_matrix(), np.array(origin.xyz, float)))


def _mesh_path(address: str, find_package: FindPackage | None) -> Path:
    path = Path(address.removeprefix("file://"))
    if address.startswith("package://") and find_package:
        package, _, rest = address.removeprefix("package://").partition("/")
        path = Path(find_package(package), rest.lstrip("/"))
    if not path.is_file():
        raise ClutterError(f"there is no file {address}")
    return path
