"""The simulator must hold a good grasp, drop a bad one and notice a strike, or its figures mean nothing."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("mujoco", reason="the closed loop needs the benchmark extra")

from clutter_perception.geometry.pose import Pose
from clutter_perception.grasping import Gripper

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("tips", "opening", "struck", "lifted"),
    [
        ((0, 0, 0.01), 0.06, False, (0,)),
        ((0, 0, 0.045), 0.06, False, ()),
        ((0, 0, 0.01), 0.03, True, ()),
        ((0.1, 0, -0.005), 0.06, True, ()),
    ],
)
def test_a_pick_has_the_outcome_that_its_place_deserves(monkeypatch, stage, tips, opening, struck, lifted):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.picking.physics import Outcome, Physics

    physics = Physics([stage.box((0.04,) * 3).mesh], [], Gripper())
    physics.place(0, Pose())
    assert physics.pick(Pose(np.diag([1.0, -1, -1]), np.array(tips)), opening) == Outcome(struck, lifted)


def test_a_table_is_cleared():
    command = ["-m", "benchmarks.picking", "--scenes", "1", "--seed", "1000", "--layout", "apart", "--boxes", "truth"]
    done = subprocess.run([sys.executable, *command], cwd=ROOT, capture_output=True, text=True)
    assert "| truth | 6.000 | 1.000 |" in done.stdout, done.stdout + done.stderr


def test_a_pick_is_filmed(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT)
    from PIL import Image

    from benchmarks.picking.animation import Animation
    from benchmarks.picking.cell import Cell
    from benchmarks.picking.methods import make_method

    monkeypatch.setattr("benchmarks.picking.cell.COUNTS", (1, 1))
    cell = Cell("apart", 1000, Gripper())
    Animation(cell, Gripper()).record(make_method("truth", None), tmp_path / "pick.gif")
    with Image.open(tmp_path / "pick.gif") as film:
        assert film.n_frames > 5 and not cell.left
