import pytest

from clutter_perception.errors import ClutterError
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
