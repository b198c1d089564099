from types import SimpleNamespace

import numpy as np
import pytest

from clutter_perception.errors import ClutterError
from clutter_perception.geometry.camera import Camera
from clutter_perception.messages.calibration import camera_from_info, is_rectified

VGA = (480, 640)
LENS = (0.1, -0.2, 0.001, 0.002, 0.05)


def info(roi=(0, 0, 0, 0), **changes):
    fields = dict(
        height=480,
        width=640,
        binning_x=0,
        binning_y=0,
        distortion_model="plumb_bob",
        d=LENS,
        k=[500, 0, 320, 0, 510, 240, 0, 0, 1],
        p=[490, 0, 318, 0, 0, 495, 238, 0, 0, 0, 1, 0],
        roi=SimpleNamespace(**dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True))),
    )
    return SimpleNamespace(**{**fields, **changes})


def test_raw_images_take_k_and_d():
    assert camera_from_info(info(), False, VGA) == Camera(500, 510, 320, 240, LENS)


def test_rectified_images_take_p_and_are_not_undistorted_twice():
    assert camera_from_info(info(), True, VGA) == Camera(490, 495, 318, 238)
    assert camera_from_info(info(p=[0] * 12), True, VGA) == Camera(500, 510, 320, 240)


def test_ros1_field_names():
    ros1 = SimpleNamespace(**{name.upper() if len(name) == 1 else name: v for name, v in vars(info()).items()})
    assert camera_from_info(ros1, False, VGA) == camera_from_info(info(), False, VGA)


def test_binning_and_roi_keep_each_pixels_ray():
    whole = camera_from_info(info(), False, VGA).rays(VGA)
    part = camera_from_info(info(roi=(100, 60, 400, 300), binning_x=2, binning_y=3), False, (100, 200))
    assert np.allclose(part.rays((100, 200)), whole[:, 60:360:3, 100:500:2], atol=1e-4)


@pytest.mark.parametrize(
    ("model", "d", "lens"),
    [
        ("plumb_bob", (*LENS, 0.3, 0.2, 0.1), ((*LENS, 0.3, 0.2, 0.1), False)),
        ("rational_polynomial", (*LENS, 0.3, 0.2, 0.1), ((*LENS, 0.3, 0.2, 0.1), False)),
        ("equidistant", (*LENS[:4], 0), (LENS[:4], True)),
        ("Inverse Brown Conrady", LENS, (LENS, False)),
        ("Kannala Brandt4", (*LENS[:4], 0), (LENS[:4], True)),
        ("radial-tangential", LENS[:4], (LENS[:4], False)),
        ("None", LENS, ((), False)),
        ("", (), ((), False)),
        ("unheard_of", (0, 0), ((), False)),
    ],
)
def test_lens_models(model, d, lens):
    camera = camera_from_info(info(distortion_model=model, d=d), False, VGA)
    assert (camera.distortion, camera.fisheye) == lens


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (info(k=[0] * 9), "not calibrated"),
        (info(k=[np.nan] * 9), "not finite"),
        (info(width=1280, height=720), "describes a 1280x720 image, but the image is 640x480"),
        (info(distortion_model="unheard_of"), "unknown distortion model"),
        (info(d=(0.1, 0.2)), "2 distortion coefficients"),
    ],
)
def test_refusals(message, cause):
    with pytest.raises(ClutterError, match=cause):
        camera_from_info(message, False, VGA)


def test_the_topic_name_says_what_is_rectified():
    for topic in "/kinect2/qhd/image_color_rect/compressed", "rgb/color/rect/image", "/color/image_undistorted":
        assert is_rectified(topic)
    for topic in "/rgb/image_raw", "/rect/image_raw", "/camera/direct_image", "":
        assert not is_rectified(topic)
