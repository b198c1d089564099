"""grasping_msgs' FindGraspableObjects action, under the name that simple_grasping gives it."""

from typing import Any

from grasping_msgs.action import FindGraspableObjects
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node

from ..errors import ClutterError
from .grasp_messages import GraspMessages
from .object_names import detector_name
from .on_demand import DetectService

_ACTION = "find_objects"


def serve_grasps(node: Node, service: DetectService) -> None:
    """Answer each goal from a frame taken after it. The node keeps the server."""
    prefix = detector_name(node.resolve_topic_name("~/detections")) + ":"

    async def execute(goal: Any) -> FindGraspableObjects.Result:
        answer = FindGraspableObjects.Result()
        try:
            messages = GraspMessages(await service.fresh_result(), prefix)
            if not goal.is_cancel_requested:
                answer.objects = messages.objects(goal.request.plan_grasps)
                answer.support_surfaces = messages.support_surfaces()
            end = goal.succeed
        except ClutterError as error:
            node.get_logger().error(f"{_ACTION}: {error}")
            end = goal.abort
        for each in answer.objects:
            goal.publish_feedback(FindGraspableObjects.Feedback(object=each))
        (goal.canceled if goal.is_cancel_requested else end)()
        return answer

    # In its own group, so that images keep arriving while a goal waits.
    options = {"callback_group": ReentrantCallbackGroup(), "cancel_callback": lambda _: CancelResponse.ACCEPT}
    ActionServer(node, FindGraspableObjects, _ACTION, execute, **options)
