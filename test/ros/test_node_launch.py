"""The launch files, through the real `ros2 launch`, in a workspace where the package is built."""

import shutil

import pytest

pytest.importorskip("launch_ros", reason="launch_ros is not installed")
if not shutil.which("ros2"):
    pytest.skip("ros2 launch is not installed", allow_module_level=True)

from rig import ROOT, NodeProcess


def launched(ros, name, namespace, *arguments):
    command = ("ros2", "launch", "--noninteractive", str(ROOT / "launch" / name), *arguments)
    return NodeProcess(ros, namespace, command=command)


def test_with_no_arguments_it_finds_a_kinect(ros, cameras, closing):
    node = closing(launched(ros, "kinect.launch.py", ""))
    camera = cameras("/kinect2/qhd/image_color_rect", "/kinect2/qhd/image_depth_rect", "/kinect2/qhd/camera_info")
    node.wait_until_ready()
    assert node.answer(camera)["detections"].detections


def test_arguments_win_over_the_parameter_file(ros, cameras, closing, tmp_path):
    (tmp_path / "my cell.yaml").write_text("/**:\n  ros__parameters: {continuous: false, depth: {max: 3}}\n")
    arguments = ("namespace:=left", f"params_file:={tmp_path}/my cell.yaml", "continuous:=true")
    node = closing(launched(ros, "kinect.launch.py", "/left", *arguments, "color_topic:=/a/rgb", "depth_topic:=/a/z"))
    node.wait_until_ready()
    assert node.answer(cameras("/a/rgb", "/a/z", "/a/camera_info"))["detections"].detections
    assert node.get("depth.max").integer_value == 3


def test_the_demo_needs_no_camera(ros, closing):
    node = closing(launched(ros, "demo.launch.py", ""))
    node.wait_until_ready()
    node.until(lambda: any(message.detections for message in node.received["detections"]))
