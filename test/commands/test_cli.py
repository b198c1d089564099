import json
import subprocess
import sys

import numpy as np
import pytest

from clutter_perception import ClutterError, Config
from clutter_perception.cli import main
from clutter_perception.commands.options import apply_settings
from clutter_perception.grasping.gripper import GraspConfig
from clutter_perception.io.dataset import Dataset
from clutter_perception.io.image_files import read_color
from clutter_perception.training.recipe import Recipe


def test_help_imports_nothing_heavy():
    script = f"""
import sys
from clutter_perception.cli import main
for command in {[[], *([name] for name in main.commands)]}:
    main([*command, "--help"], standalone_mode=False)
sys.exit(" ".join({{"numpy", "cv2", "numba", "scipy", "pyscipopt", "matplotlib"}} & set(sys.modules)) or 0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "--depth-scale" in done.stdout


def test_settings_go_to_the_group_that_has_them():
    assignments = ["crf.gap=1e-2", "crf.coupling = False", "crf.inference=lp", "seed=3"]
    config, recipe = apply_settings(assignments, Config(), Recipe())
    assert (config.crf.gap, config.crf.coupling, config.crf.inference, recipe.seed) == (0.01, False, "lp", 3)


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("threads", "NAME=VALUE"),
        ("thread=1", "no setting thread"),
        ("threads=1.5", "whole number"),
        ("crf.gap=nan", "between"),
        ("crf.coupling=maybe", "true or false"),
    ],
)
def test_a_bad_setting_is_refused(assignment, cause):
    with pytest.raises(ClutterError, match=cause):
        apply_settings([assignment], Config())


def test_every_listed_setting_can_be_given_back(run):
    listed = [line.split()[0] for line in run("settings").splitlines() if "=" in line]
    assert len(listed) == len([*Config().leaves(), *GraspConfig().leaves(), *Recipe().leaves()])
    assert apply_settings(listed, Config(), GraspConfig(), Recipe()) == [Config(), GraspConfig(), Recipe()]


def test_the_demo_writes_a_picture_and_cuboids(run, tmp_path):
    assert str(tmp_path / "overlay" / "demo.png") in run("demo", "--out", tmp_path)
    assert read_color(tmp_path / "overlay" / "demo.png").shape == (480, 640, 3)
    assert {entry["kind"] for entry in json.loads((tmp_path / "cuboids" / "demo.json").read_text())} == {
        "object",
        "structure",
    }


def test_rendered_cuboids_hold_their_instances_under_the_one_camera(rendered):
    dataset = Dataset(rendered)
    for frame in map(dataset.load, dataset.names):
        points = frame.camera.back_project(frame.depth / 1000)
        held = [cuboid.holds(points[(frame.instances == cuboid.id) & (frame.depth > 0)]) for cuboid in frame.cuboids]
        assert np.concatenate(held).mean() > 0.97


def test_a_bad_render_option_leaves_nothing(run, tmp_path):
    assert "layout must be one of" in run("render", "--out", tmp_path, "--layout", "garden", status=1)
    assert not list(tmp_path.iterdir())
