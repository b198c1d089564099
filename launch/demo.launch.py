"""The detector with no camera, on rendered scenes or a dataset folder. It takes kinect.launch.py's arguments too."""

import os
from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, Shutdown
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from clutter_perception.ros.transport import profile_environment
from launch import LaunchDescription

ARGUMENTS = {
    "dataset": ("", "A dataset folder, in place of rendered scenes"),
    "rate": ("10.0", "Images a second"),
    "hold": ("3.0", "Seconds for which each frame is repeated; 0 for a sequence"),
}
TOPICS = {"color_topic": "/replay/color/image_raw", "depth_topic": "/replay/depth/image_raw"}


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=about)
        for name, (default, about) in ARGUMENTS.items()
    ]
    parameters = {
        name: ParameterValue(LaunchConfiguration(name), value_type=str if name == "dataset" else float)
        for name in ARGUMENTS
    }
    replay = Node(
        package="clutter_perception",
        executable="replay_node",
        parameters=[parameters],
        output="screen",
        additional_env=profile_environment(Path(__file__).parent.parent / "config", os.environ),
        on_exit=Shutdown(),
    )
    source = PythonLaunchDescriptionSource(str(Path(__file__).with_name("kinect.launch.py")))
    return LaunchDescription([*declarations, replay, IncludeLaunchDescription(source, launch_arguments=TOPICS.items())])
