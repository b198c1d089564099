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


def test_a_table_is_cleared_and_filmed(tmp_path):
    options = [
        "--scenes",
        "1",
        "--seed",
        "1000",
        "--layout",
        "apart",
        "--boxes",
        "truth",
        "--animation",
        tmp_path / "a.gif",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.picking", *options], cwd=ROOT, capture_output=True, text=True
    )
    assert "| truth | 6.000 | 1.000 |" in done.stdout, done.stdout + done.stderr
    assert (tmp_path / "a.gif").read_bytes().startswith(b"GIF")
