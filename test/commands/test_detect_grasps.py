import json

import pytest

from clutter_perception import Detector
from clutter_perception.grasping import Gripper, describe_objects, plan_grasps
from clutter_perception.io.dataset import Dataset
from clutter_perception.io.results import Results


def test_grasps_are_written_and_drawn_for_the_gripper_that_was_set(run, rendered, tmp_path):
    run("detect", rendered, "--out", tmp_path, "--grasps", "--set", "gripper.max_opening=0.2")
    frame = Dataset(rendered).load("000000")
    scene = Detector().detect(frame.rgb, frame.depth, frame.camera, frame.up)
    expected = plan_grasps(scene, frame.depth, frame.camera, Gripper(max_opening=0.2))
    written = json.loads((tmp_path / "grasps" / "000000.json").read_text())
    assert expected and written == json.loads(json.dumps([vars(grasp) for grasp in expected]))
    drawn = (overlay := tmp_path / "overlay" / "000000.png").read_bytes()

    run("detect", rendered, "--out", tmp_path, "--overlay")
    assert overlay.read_bytes() != drawn and not list((tmp_path / "grasps").iterdir())
    entries = {each["id"]: each for each in json.loads((tmp_path / "cuboids" / "000000.json").read_text())}
    facts = describe_objects(scene, frame.depth, frame.camera)
    assert {id: (entries[id]["rests_on"], entries[id]["seen"]) for id in facts} == {
        id: (list(each.rests_on), each.seen) for id, each in facts.items()
    }
    assert Results(tmp_path).read(frame).cuboids == scene.cuboids


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [(("--grasps", "--set", "gripper.max_opening=85"), "between"), (("--set", "gripper.max_tilt=10"), "--grasps")],
)
def test_a_gripper_that_is_senseless_or_unused_is_refused(run, rendered, tmp_path, arguments, reason):
    assert reason in run("detect", rendered, "--out", tmp_path, *arguments, status=1)
