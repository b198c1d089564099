"""Grasps as RViz markers."""

from collections.abc import Sequence

from geometry_msgs.msg import Point
from rclpy.duration import Duration
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ..geometry.pose import Pose
from ..grasping import Grasp, Gripper
from ..grasping.gripper import best_of_each
from ..io.overlay import grasp_color
from ..messages.pairing import NANOSECONDS
from .conversions import placement_message

_LINE_M, _BEST_LINE_M = 0.002, 0.005


def grasp_markers(
    grasps: Sequence[Grasp], gripper: Gripper, pose: Pose, header: Header, lifetime: float
) -> MarkerArray:
    """The best grasp on each object, moved by `pose`. It replaces all earlier markers."""
    duration = Duration(nanoseconds=int(lifetime * NANOSECONDS)).to_msg()
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for rank, grasp in enumerate(best_of_each(grasps)):
        red, green, blue = (value / 255 for value in grasp_color(rank))
        marker = Marker(header=header, ns="grasps", id=grasp.object_id, type=Marker.LINE_LIST, lifetime=duration)
        marker.pose, marker.color = placement_message(pose @ grasp.pose), ColorRGBA(r=red, g=green, b=blue, a=1.0)
        marker.points = [Point(x=x, y=y, z=z) for x, y, z in gripper.sketch(grasp.opening).reshape(-1, 3).tolist()]
        marker.scale.x = _LINE_M if rank else _BEST_LINE_M
        markers.append(marker)
    return MarkerArray(markers=markers)
