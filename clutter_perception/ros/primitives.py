"""A cuboid, or the cylinder in it, as a shape_msgs/SolidPrimitive."""

from shape_msgs.msg import SolidPrimitive

from ..geometry.boxes import Boxes
from ..geometry.pose import Pose
from ..grasping import Cylinder


def primitive_message(box: Boxes, cylinder: Cylinder | None) -> tuple[SolidPrimitive, Pose]:
    """The primitive of a single box, and its pose in the box's frame of reference."""
    if cylinder is None:
        return SolidPrimitive(type=SolidPrimitive.BOX, dimensions=box.size.tolist()), Pose(box.axes.T, box.center)
    dimensions = [cylinder.height, cylinder.radius]
    return SolidPrimitive(type=SolidPrimitive.CYLINDER, dimensions=dimensions), cylinder.pose_in(box)
