"""The launch files, through the real `ros2 launch`, in a workspace where the package is built."""

import os
import shutil

import psutil
import pytest

pytest.importorskip("launch_ros", reason="launch_ros is not installed")
if not shutil.which("ros2"):
    pytest.skip("ros2 launch is not installed", allow_module_level=True)

from rig import ROOT, NodeProcess

from clutter_perception.ros.transport import profile_environment


def launched(ros, name, namespace, *arguments):
    command = ("ros2", "launch", "--noninteractive", str(ROOT / "launch" / name), *arguments)
    return NodeProcess(ros, namespace, command=command)


def test_with_no_arguments_it_finds_a_kinect(ros, cameras, closing):
    node = closing(launched(ros, "kinect.launch.py", ""))
    camera = cameras("/kinect2/qhd/image_color_rect", "/kinect2/qhd/image_depth_rect", "/kinect2/qhd/camera_info")
    node.wait_until_ready()
    assert node.answer(camera)["detections"].detections
    (detector,) = psutil.Process(node.process.pid).children()
    assert profile_environment(ROOT / "config", os.environ).items() <= detector.environ().items()


def test_arguments_win_over_the_parameter_file(ros, cameras, closing, tmp_path):
    (tmp_path / "my cell.yaml").write_text("/**:\n  ros__parameters: {continuous: false, depth: {max: 3}}\n")
    arguments = ("namespace:=left", f"params_file:={tmp_path}/my cell.yaml", "continuous:=true")
    node = closing(launched(ros, "kinect.launch.py", "/left", *arguments, "color_topic:=/a/rgb", "depth_topic:=/a/z"))
    node.wait_until_ready()
    assert node.answer(cameras("/a/rgb", "/a/z", "/a/camera_info"))["detections"].detections
    assert node.get("depth.max").integer_value == 3


DRIVER = """<launch>
  <arg name="camera_namespace" default="elsewhere"/> <arg name="namespace" default="driver"/>
  <arg name="model" default="d435"/> <arg name="params_file" default="missing.yaml"/>
  <log message="the driver has $(var camera_namespace) $(var namespace) $(var model) $(var params_file)"/>
</launch>"""


@pytest.mark.parametrize("order", [1, -1], ids=["driver first", "driver last"])
def test_included_beside_a_driver_each_file_keeps_its_own_arguments(ros, closing, tmp_path, order):
    (tmp_path / "driver.launch.xml").write_text(DRIVER)
    ours = f'<include file="{ROOT}/launch/kinect.launch.py"><arg name="camera" value="oak"/></include>'
    includes = "".join([f'<include file="{tmp_path}/driver.launch.xml"/>', ours][::order])
    (tmp_path / "cell.launch.xml").write_text(f'<launch><arg name="continuous" default="false"/>{includes}</launch>')
    node = closing(launched(ros, tmp_path / "cell.launch.xml", ""))
    node.wait_until_ready()
    assert "the driver has elsewhere driver d435 missing.yaml" in node.log
    assert [node.get(f"camera.{name}").string_value for name in ("preset", "namespace")] == ["oak", ""]
    assert node.get("continuous").bool_value is False


def test_the_demo_needs_no_camera(ros, closing):
    node = closing(launched(ros, "demo.launch.py", ""))
    node.wait_until_ready()
    node.until(lambda: any(message.detections for message in node.received["detections"]))
