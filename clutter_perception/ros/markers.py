"""Cuboids as RViz markers, in the overlay's colours."""

from collections.abc import Container

from rclpy.duration import Duration
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ..geometry.cuboid import Cuboid
from ..io.overlay import cuboid_color
from ..messages.pairing import NANOSECONDS
from .conversions import pose_message, size_message

_OPACITY = {"object": 0.55, "structure": 0.15}
_LABEL_HEIGHT_PER_SIZE = 0.3  # of the cuboid's middle side
_SMALLEST_LABEL_M = 0.02


def marker_array(cuboids: list[Cuboid], header: Header, lifetime: float, remembered: Container[int]) -> MarkerArray:
    """It replaces all earlier markers. A `lifetime` of zero seconds never ends. Remembered boxes are fainter."""
    duration = Duration(nanoseconds=int(lifetime * NANOSECONDS)).to_msg()
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for cuboid in cuboids:
        shared = {"header": header, "id": cuboid.id, "pose": pose_message(cuboid), "lifetime": duration}
        red, green, blue = (value / 255 for value in cuboid_color(cuboid))
        color = ColorRGBA(r=red, g=green, b=blue, a=_OPACITY[cuboid.kind] / (2 if cuboid.id in remembered else 1))
        markers.append(
            Marker(ns=f"{cuboid.kind}s", type=Marker.CUBE, scale=size_message(cuboid), color=color, **shared)
        )
        if cuboid.kind == "object":
            white = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
            label = Marker(ns="ids", type=Marker.TEXT_VIEW_FACING, text=str(cuboid.id), color=white, **shared)
            label.scale.z = max(_SMALLEST_LABEL_M, _LABEL_HEIGHT_PER_SIZE * float(sorted(cuboid.size)[1]))
            markers.append(label)
    return MarkerArray(markers=markers)
