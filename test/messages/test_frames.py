import numpy as np
import pytest

from clutter_perception.errors import ClutterError
from clutter_perception.frame import check_depth_unit
from clutter_perception.messages.frames import check_same_frame


@pytest.mark.parametrize("frames", [("rgb", "rgb"), ("/rgb", "rgb"), ("", "rgb"), ("kinect_depth", "kinect_depth")])
def test_frames_of_aligned_images_pass(frames):
    assert check_same_frame(*frames) is None


@pytest.mark.parametrize(
    ("frames", "fix"),
    [(("", "kinect_depth"), "FREENECT_DEPTH_REGISTERED"), (("color", "depth"), "'depth'.*'color'.*align_depth")],
)
def test_frames_of_unaligned_images_name_the_fix(frames, fix):
    with pytest.raises(ClutterError, match=fix):
        check_same_frame(*frames)


@pytest.mark.parametrize("reading", [np.float32(0.07), np.float32(30), np.float32(np.inf), np.uint16(0), np.uint16(70)])
def test_plausible_or_missing_depth_passes(reading):
    assert check_depth_unit(np.full((48, 64), reading), "") is None


@pytest.mark.parametrize("reading", [np.float32(450), np.uint16(2)])
def test_depth_in_the_wrong_unit_is_refused(reading):
    depth = np.full((480, 640), reading)
    depth[:, :500] = 0
    with pytest.raises(ClutterError, match="wrong unit"):
        check_depth_unit(depth, "")
