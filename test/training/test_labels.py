from dataclasses import replace

import numpy as np
import pytest

from clutter_perception.frame import CLUTTER, OBJECT, STRUCTURE, to_metres
from clutter_perception.surfaces.grid import lab_planes, sample_colour, sample_depth
from clutter_perception.surfaces.segmentation import Cells, find_surfaces
from clutter_perception.training.augment import Variant, vary
from clutter_perception.training.labels import label
from clutter_perception.training.rendering import render_scene


@pytest.fixture(scope="module")
def frame():
    return render_scene(3, layout="boxes", noise=False)


@pytest.mark.parametrize("dropped", [("regions",), ("instances",), ("regions", "instances"), ("regions", "cuboids")])
def test_fewer_annotations_imply_the_same_objects_and_leave_the_table_out_of_clutter(frame, dropped):
    surfaces = find_surfaces(
        Cells.of(sample_depth(to_metres(frame.depth), frame.camera), lab_planes(sample_colour(frame.rgb, frame.camera)))
    )
    full, implied = (label(f, surfaces) for f in (frame, replace(frame, **dict.fromkeys(dropped))))
    truth, said, cells = full.kinds.argmax(axis=1), implied.kinds.argmax(axis=1), surfaces.patches.cells
    assert np.average(said == OBJECT, weights=cells * (truth == OBJECT)) > 0.95
    assert np.average(said == CLUTTER, weights=cells * (truth == CLUTTER)) > 0.7
    assert np.average(said >= OBJECT, weights=cells * (truth == STRUCTURE)) < 0.1
    assert np.count_nonzero(implied.instances.sum(axis=0)) >= len(frame.cuboids)


@pytest.mark.parametrize("widen", [False, True])
def test_a_varied_frame_still_fits_its_cuboids(frame, widen):
    varied = vary(frame, Variant(mirror=True, crop=not widen, widen=widen), np.random.default_rng(0))
    points = varied.camera.back_project(to_metres(varied.depth))
    assert (varied.depth.size > frame.depth.size) == widen and varied.instances.any()
    for cuboid in varied.cuboids:
        assert cuboid.holds(points[varied.instances == cuboid.id]).all()
        assert cuboid.axes[:, 2] @ varied.up > 0.999
