import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from clutter_perception import Camera, ClutterError, Detector
from clutter_perception.cell import RobotBody, detect_ignoring
from clutter_perception.frame import Frame
from clutter_perception.geometry.pose import Pose
from clutter_perception.ros.self_filter import HeldBox, SelfFilter

CAMERA, SHAPE = Camera(260, 260, 159.5, 119.5), (240, 320)
CUBE = '<box size="0.2 0.2 0.2"/>'


def urdf(shape, origin="", extra=""):
    link = f'<link name="arm"><collision>{origin}<geometry>{shape}</geometry></collision></link>'
    return f'<?xml version="1.0" encoding="utf-8"?>\n<robot name="r">{link}{extra}</robot>'


def ahead(z, x=0.0):
    return Pose(translation=np.array([x, 0, z]))


@pytest.mark.parametrize("lens", [(), (-0.2, 0.05, 0, 0, 0)])
@pytest.mark.parametrize("seed", range(5))
def test_a_cylinder_takes_the_readings_in_it_and_few_others(seed, lens):
    rng, camera = np.random.default_rng(seed), Camera(260, 260, 159.5, 119.5, lens)
    body = RobotBody(urdf('<cylinder radius="0.2" length="1.5"/>', '<origin xyz="0.1 0 0" rpy="1.5707963 0 0"/>'))
    pose = Pose(Rotation.from_rotvec(rng.normal(size=3)).as_matrix(), np.array([0.1, 0, 0.5]))
    depth = rng.uniform(0.1, 1.5, SHAPE).astype(np.float32)
    x, y, z = pose.inverse().transform(camera.back_project(depth)).transpose(2, 0, 1)
    beyond = np.maximum(np.hypot(x - 0.1, z) - 0.2, np.abs(y) - 0.75)
    taken = body.links["arm"].transformed(pose).pixels(depth, camera)
    assert taken[beyond < -0.002].all() and not taken[beyond > 0.02].any() and taken.any()


@pytest.mark.parametrize("suffix", ["stl", "obj", "dae"])
def test_meshes_are_found_by_package_and_scaled(tmp_path, suffix):
    trimesh.creation.box((100, 200, 300)).export(tmp_path / f"link.{suffix}")
    mesh = f'<mesh filename="package://arm/link.{suffix}" scale="0.001 0.001 0.001"/>'
    hulls = RobotBody(urdf(mesh), {"arm": tmp_path}.get).links["arm"]
    assert np.sort(hulls.boxes.size[0]) == pytest.approx([0.1, 0.2, 0.3])
    assert "package://arm" in RobotBody(urdf(mesh)).unread["arm"]


def test_the_base_is_what_stands_on_the_support_and_vendors_tags_are_passed_over(capfd):
    def child(name, parent, kind):
        link = f'<link name="{name}"><collision><geometry><sphere radius="0.1"/></geometry></collision></link>'
        return f'{link}<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{name}"/></joint>'

    others = '<ros2_control name="c"/><transmission name="t"><type>x</type></transmission>'
    links = child("plate", "arm", "fixed") + child("wheel", "plate", "continuous") + child("far", "wheel", "revolute")
    body = RobotBody(urdf(CUBE, extra=links + others))
    assert (body.root, body.base, capfd.readouterr().err) == ("arm", ["arm", "plate", "wheel"], "")
    with pytest.raises(ClutterError, match="not a valid URDF"):
        RobotBody("arm.urdf.xacro")


def test_a_link_round_the_camera_hides_no_hole():
    assert not RobotBody(urdf(CUBE)).pixels(np.zeros(SHAPE, np.uint16), CAMERA, {"arm": np.eye(4)}).any()


def test_the_robot_and_its_shadow_are_in_no_output_but_a_real_hole_is():
    rgb, depth = np.full((*SHAPE, 3), 200, np.uint8), np.full(SHAPE, 1000, np.uint16)
    arm, shadow, hole = np.s_[69:171, 109:211], np.s_[69:171, 91:109], np.s_[20:60, 240:280]
    rgb[arm], depth[arm], depth[shadow], depth[hole], depth[100:150, 130:180] = 40, 500, 0, 0, 0
    ignored = RobotBody(urdf(CUBE)).pixels(depth, CAMERA, {"arm": ahead(0.6)})
    scene = detect_ignoring(Detector(), Frame("", rgb, depth, CAMERA), ignored)
    assert not (scene.instances[arm].any() or scene.clutter[arm].any() or scene.unknown[60:].any())
    assert scene.unknown[hole].mean() > 0.8


def test_a_robot_in_view_does_not_hide_glass_that_only_colour_shows():
    depth, ignored, glass = np.full(SHAPE, 1000, np.uint16), np.zeros(SHAPE, bool), np.s_[20:60, 240:280]
    ignored[100:, :100], depth[glass][::4, ::4] = True, 0

    class SeesGlass(Detector):
        def detect(self, *frame):
            scene = super().detect(*frame)
            scene.unknown[glass] = True
            return scene

    scene = detect_ignoring(SeesGlass(), Frame("", np.full((*SHAPE, 3), 200, np.uint8), depth, CAMERA), ignored)
    assert scene.unknown[glass].all() and not scene.unknown[ignored].any()


def test_a_link_that_tf_never_placed_is_a_warning_and_one_that_it_loses_drops_the_frame():
    poses = {}

    def look_up(target, source, *_):
        if source not in poses:
            raise ClutterError("no transform")
        return poses[source]

    robot = SelfFilter(look_up)
    robot.description = urdf(CUBE)
    assert not len(robot.hulls("camera", 1, 0.0)[0].boxes) and "to arm" in next(robot.doubts())
    poses["arm"] = ahead(1)
    assert [len(robot.hulls("camera", 1, 0.0)[1]) for _ in range(2)] == [1, 0] and not list(robot.doubts())
    robot.hold([HeldBox("7", "arm", robot.body.links["arm"].boxes[0])], "base")
    assert len(robot.hulls("camera", 1, 0.0)[0].boxes) == 2
    poses["arm"] = ahead(1, x=3)
    robot.hold([], "base")
    (release,) = robot.releases
    assert (release.id, release.box.center.tolist()) == (7, [3, 0, 1])
    poses.clear()
    with pytest.raises(ClutterError, match="no transform"):
        robot.hulls("camera", 1, 0.0)
