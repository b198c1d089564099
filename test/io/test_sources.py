"""Other people's folders, and the options that describe an input."""

import json

import numpy as np
import pytest

from clutter_perception import ClutterError
from clutter_perception.frame import to_metres
from clutter_perception.geometry.pose import Pose
from clutter_perception.io.files import write_png
from clutter_perception.io.sources import ReadOptions, open_frame, open_source
from clutter_perception.messages.frames import DepthOptions

NUMBERS = "60,60,31.5,23.5"


def save(folder, color, depth, reading, shape=(48, 64)):
    write_png(folder / color, np.zeros((48, 64, 3), np.uint8))
    write_png(folder / depth, np.full(shape, reading, np.uint16))
    return folder / color, folder / depth


def millimetres(source):
    return {frame.name: round(1000 * to_metres(frame.depth)[24, 32]) for frame in map(source.load, source.items)}


@pytest.mark.parametrize("listed", [True, False])
def test_tum_pairs_by_stamp_and_has_5000_units_a_metre(tmp_path, listed, caplog):
    stamps = {"rgb": ["9.990", "10.023", "10.056", "10.500"], "depth": ["9.900", "9.978", "10.011", "10.070"]}
    for number, (color, depth) in enumerate(zip(*stamps.values(), strict=True), 1):
        save(tmp_path, f"rgb/{color}.png", f"depth/{depth}.png", 2500 * number)
    for kind in stamps if listed else ():
        (tmp_path / f"{kind}.txt").write_text("# a note\r\n" + "".join(f"{t} {kind}/{t}.png\r\n" for t in stamps[kind]))
    assert millimetres(open_source(tmp_path, ReadOptions(NUMBERS))) == {"9.990": 1000, "10.023": 1500, "10.056": 2000}
    assert "1 of 4 colour images" in caplog.text
    assert millimetres(open_source(tmp_path, ReadOptions(NUMBERS, depth=DepthOptions(10000))))["9.990"] == 500
    with pytest.raises(ClutterError, match=r"--sync-tolerance \(0.001 s\); the nearest are 0.012 s"):
        open_source(tmp_path, ReadOptions(NUMBERS, sync_tolerance=0.001))
    with pytest.raises(ClutterError, match="give --camera"):
        open_source(tmp_path, ReadOptions())


def test_bop_has_a_camera_and_a_unit_for_each_frame(tmp_path):
    scene = tmp_path / "000048"
    for number in (1, 20):
        color, depth = save(scene, f"rgb/{number:06d}.png", f"depth/{number:06d}.png", 8000)
    cameras = {n: {"cam_K": [60 + n, 0, 32, 0, 60, 24, 0, 0, 1], "depth_scale": s} for n, s in ((1, 0.1), (20, 0.25))}
    (scene / "scene_camera.json").write_text(json.dumps(cameras))
    source = open_source(scene, ReadOptions())
    assert millimetres(source) == {"000001": 800, "000020": 2000}
    assert [source.load(name).camera.fx for name in source.items] == [61, 80]
    assert millimetres(open_source(tmp_path, ReadOptions())) == {"000048_000001": 800, "000048_000020": 2000}
    assert millimetres(open_frame(color, depth, ReadOptions(scene / "scene_camera.json"))) == {"000020": 2000}


def test_depth_files_are_resized_or_registered(tmp_path):
    files, wide = save(tmp_path, "color/a.png", "depth/a.png", 900, (24, 32)), "20 20 15.5 11.5"
    assert millimetres(open_frame(*files, ReadOptions(NUMBERS))) == {"a": 900}
    ahead = DepthOptions(to_color=Pose(translation=np.array([0, 0, 0.05])))
    assert millimetres(open_source(tmp_path, ReadOptions(NUMBERS, wide, depth=ahead))) == {"a": 950}
    with pytest.raises(ClutterError, match=r"another lens.*--depth-to-color"):
        millimetres(open_frame(*files, ReadOptions(NUMBERS, wide)))
    with pytest.raises(ClutterError, match="needs --depth-camera"):
        open_frame(*files, ReadOptions(NUMBERS, depth=ahead))


@pytest.mark.parametrize("name", ["scan.ply", "."])
def test_an_unknown_input_gets_the_list_of_kinds(tmp_path, name):
    (tmp_path / "scan.ply").write_text("ply")
    with pytest.raises(ClutterError, match=r"no known kind.*dataset folder.*TUM.*BOP.*bag.*\.pcd"):
        open_source(tmp_path / name, ReadOptions())
