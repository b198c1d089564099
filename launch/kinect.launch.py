"""The detector on the topics of a camera driver that is already running. It starts no driver."""

import re
from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler
from launch.event_handlers import OnProcessIO
from launch.events.process import ProcessIO
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import Action, LaunchContext, LaunchDescription

PACKAGE = "clutter_perception"
CONFIG = Path(__file__).parent.parent / "config"
ARGUMENTS = {
    "camera": ("auto", "A preset from config/cameras.yaml, or auto for whichever driver is running"),
    "camera_namespace": ("", "The driver's namespace, if it is not the usual one, or to choose among cameras"),
    "color_topic": ("", "Colour topic, in place of the preset's"),
    "depth_topic": ("", "Topic of depth aligned to colour, in place of the preset's"),
    "info_topic": ("", "CameraInfo topic; by default the preset's, or the one beside color_topic"),
    "namespace": ("", "Namespace of the nodes, one for each camera"),
    "model": ("", "Model file, in place of the bundled model"),
    "params_file": ("", "YAML file of node parameters; arguments given here win over it"),
    "target_frame": ("", "Fixed frame to track and publish in; it needs TF"),
    "continuous": ("", "false to detect only when ~/detect is called"),
    "use_sim_time": ("", "true to take the time from /clock"),
    "rviz": ("false", "true to open RViz"),
    "moveit": ("false", "true to keep MoveIt's planning scene in step"),
    "moveit_namespace": ("/", "The namespace of move_group"),
}
INPUTS = {
    "color_topic": "rgb/image_rect_color",
    "depth_topic": "depth_registered/image_rect",
    "info_topic": "rgb/camera_info",
}
MOVEIT_NAMES = ("collision_object", "attached_collision_object", "monitored_planning_scene", "get_planning_scene")
FRAME_IN_LOG = re.compile(rb"publishing in frame '(.+)'")


def flag(arguments: dict[str, str], name: str) -> bool:
    if arguments[name].lower() not in ("true", "false"):
        raise ValueError(f"{name} must be true or false, not {arguments[name]!r}")
    return arguments[name].lower() == "true"


def detector_parameters(arguments: dict[str, str]) -> dict[str, object]:
    own_topics = arguments["camera"] == "auto" and arguments["color_topic"] and arguments["depth_topic"]
    texts = {
        "camera.preset": "" if own_topics else arguments["camera"],
        "camera.presets_file": str(CONFIG / "cameras.yaml"),
        "camera.namespace": arguments["camera_namespace"],
        "model": arguments["model"] and str(Path(arguments["model"]).expanduser().absolute()),
        "target_frame": arguments["target_frame"],
    }
    parameters: dict[str, object] = {name: ParameterValue(text, value_type=str) for name, text in texts.items() if text}
    return parameters | ({"continuous": flag(arguments, "continuous")} if arguments["continuous"] else {})


def input_remappings(arguments: dict[str, str]) -> list[tuple[str, str]]:
    topics = {name: arguments[name] for name in INPUTS}
    if topics["color_topic"] and not topics["info_topic"]:
        folder, slash, _ = topics["color_topic"].removesuffix("/compressed").rpartition("/")
        topics["info_topic"] = f"{folder}{slash}camera_info"
    return [(INPUTS[name], topic) for name, topic in topics.items() if topic]


def rviz_after(detector: Node, namespace: str, clock: dict[str, bool]) -> Action:
    """RViz needs a fixed frame, and only the camera's first image tells which."""
    started = []

    def on_log(event: ProcessIO) -> Node | None:
        if started or not (frame := FRAME_IN_LOG.search(event.text)):
            return None
        started.append(frame)
        options = ["-d", str(CONFIG / f"{PACKAGE}.rviz"), "-f", frame[1].decode()]
        return Node(package="rviz2", executable="rviz2", namespace=namespace, arguments=options, parameters=[clock])

    return RegisterEventHandler(OnProcessIO(target_action=detector, on_stdout=on_log, on_stderr=on_log))


def nodes(context: LaunchContext) -> list[Action]:
    arguments = {name: context.launch_configurations[name] for name in ARGUMENTS}
    # With a name and a namespace, launch writes parameters for exactly this node, and they win over the file's.
    namespace = arguments["namespace"] or context.launch_configurations.get("ros_namespace") or "/"
    clock = {"use_sim_time": flag(arguments, "use_sim_time")} if arguments["use_sim_time"] else {}
    files = [Path(arguments["params_file"]).expanduser()] if arguments["params_file"] else []
    if files and not files[0].is_file():  # launch would only warn, and the robot would run without its exclusions
        raise FileNotFoundError(f"params_file {files[0]} does not exist")

    def node(executable: str, name: str, parameters: dict[str, object], remappings: list[tuple[str, str]]) -> Node:
        return Node(package=PACKAGE, executable=executable, name=name, namespace=namespace, output="screen",
                    parameters=[*files, parameters | clock], remappings=remappings)  # fmt: skip

    detector = node("detector_node", PACKAGE, detector_parameters(arguments), input_remappings(arguments))
    actions: list[Action] = [detector]
    if flag(arguments, "moveit"):
        remappings = [(name, f"{arguments['moveit_namespace'].rstrip('/')}/{name}") for name in MOVEIT_NAMES]
        actions.append(node("planning_scene_bridge", "planning_scene_bridge", {}, remappings))
    if flag(arguments, "rviz"):
        actions.append(rviz_after(detector, namespace, clock))
    return actions


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=about)
        for name, (default, about) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])
