"""The detector on the topics of a camera driver that is already running. It starts no driver."""

import inspect
import os
import re
from pathlib import Path

from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
    RegisterEventHandler,
    SetLaunchConfiguration,
)
from launch.event_handlers import OnProcessIO
from launch.events.process import ProcessIO
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from clutter_perception.ros.transport import profile_environment
from launch import Action, LaunchContext, LaunchDescription

PACKAGE = "clutter_perception"
CONFIG = Path(__file__).parent.parent / "config"
ARGUMENTS = {
    "camera": ("auto", "A preset from config/cameras.yaml, or auto for whichever driver is running"),
    "camera_namespace": ("", "The driver's namespace, if it is not the usual one, or to choose among cameras"),
    "color_topic": ("", "Colour topic, in place of the preset's"),
    "depth_topic": ("", "Depth topic, in place of the preset's"),
    "info_topic": ("", "CameraInfo topic; by default the preset's, or the one beside color_topic"),
    "cloud_topic": ("", "Topic of an organised point cloud with colour, in place of the images"),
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
SHARED = {"use_sim_time"}  # by custom, one value serves all included files
MOVEIT_NAMES = (
    "robot_description",
    "collision_object",
    "attached_collision_object",
    "monitored_planning_scene",
    "get_planning_scene",
)
FRAME_IN_LOG = re.compile(rb"publishing in frame '(.+)'")


def names_meant_for_us(context: LaunchContext) -> set[str]:
    """The arguments that a user gave to this file: on the command line, or in the files that include it.

    Launch keeps every file's arguments in one table, so a driver's `camera_namespace` or `params_file` would pass for
    ours. Only the call stack tells which files are above this one, and which are beside it.
    """
    visits = (each.frame for each in inspect.stack(0) if each.function == "visit_all_entities_and_collect_futures")
    above = [frame.f_locals.get("entity") for frame in visits]
    includes = [entity for entity in above if isinstance(entity, IncludeLaunchDescription)]
    if not includes:
        return set(ARGUMENTS)
    names = [name for include in includes for name, _ in include.launch_arguments]
    for entity in above[above.index(includes[0]) + 1 :]:
        if isinstance(entity, LaunchDescription | GroupAction):
            settings = entity.describe_sub_entities()
            names += [
                each.name for each in settings if isinstance(each, DeclareLaunchArgument | SetLaunchConfiguration)
            ]
    given = {perform_substitutions(context, normalize_to_list_of_substitutions(name)) for name in names}
    return given | {word.partition(":=")[0] for word in context.argv} | SHARED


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
        "input.cloud_topic": arguments["cloud_topic"],
    }
    parameters: dict[str, object] = {name: ParameterValue(text, value_type=str) for name, text in texts.items() if text}
    if flag(arguments, "moveit"):
        parameters["tf.robot_root"] = True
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
    ours, values = names_meant_for_us(context), context.launch_configurations
    arguments = {name: values[name] if name in ours else default for name, (default, _) in ARGUMENTS.items()}
    actions: list[Action] = [
        LogInfo(msg=f"{PACKAGE} ignores {name}:={values[name]}, which another launch file set; pass it to use it")
        for name in ARGUMENTS
        if values[name] not in ("", arguments[name])
    ]
    # With a name and a namespace, launch writes parameters for exactly this node, and they win over the file's.
    namespace = arguments["namespace"] or context.launch_configurations.get("ros_namespace") or "/"
    clock = {"use_sim_time": flag(arguments, "use_sim_time")} if arguments["use_sim_time"] else {}
    files = [Path(arguments["params_file"]).expanduser()] if arguments["params_file"] else []
    if files and not files[0].is_file():  # launch would only warn, and the robot would run without its exclusions
        raise FileNotFoundError(f"params_file {files[0]} does not exist")

    def node(executable: str, name: str, parameters: dict[str, object], remappings: list[tuple[str, str]]) -> Node:
        return Node(
            package=PACKAGE,
            executable=executable,
            name=name,
            namespace=namespace,
            output="screen",
            parameters=[*files, parameters | clock],
            remappings=remappings,
            additional_env=profile_environment(CONFIG, os.environ),
        )

    moveit = [(name, f"{arguments['moveit_namespace'].rstrip('/')}/{name}") for name in MOVEIT_NAMES]
    detector = node("detector_node", PACKAGE, detector_parameters(arguments), input_remappings(arguments) + moveit)
    actions.append(detector)
    if flag(arguments, "moveit"):
        actions.append(node("planning_scene_bridge", "planning_scene_bridge", {}, moveit))
    if flag(arguments, "rviz"):
        actions.append(rviz_after(detector, namespace, clock))
    return actions


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=about)
        for name, (default, about) in ARGUMENTS.items()
    ]
    # In a group, these defaults do not reach a driver's file that is included after this one.
    return LaunchDescription([GroupAction([*declarations, OpaqueFunction(function=nodes)])])
