"""The topics that tell the detector of the robot: its description, and what it holds."""

from collections.abc import Callable

from rclpy.node import Node
from std_msgs.msg import String
from vision_msgs.msg import Detection3DArray

from ..errors import ClutterError
from .box_messages import detected_box
from .latched import latched
from .self_filter import HeldBox, SelfFilter


def follow_robot(node: Node, robot: SelfFilter, fixed_frame: Callable[[], str], need_tf: Callable[[], None]) -> None:
    def on_description(message: String) -> None:
        need_tf()
        robot.description = message.data

    def on_held(message: Detection3DArray) -> None:
        try:
            held = [HeldBox(each.id, each.header.frame_id, detected_box(each)) for each in message.detections]
        except ClutterError as error:
            node.get_logger().warning(f"Ignoring held_objects: {error}")
            return
        if held:
            need_tf()
        robot.hold(held, fixed_frame())

    node.create_subscription(String, "robot_description", on_description, latched())
    node.create_subscription(Detection3DArray, "~/held_objects", on_held, latched(depth=10))
