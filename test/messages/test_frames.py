"""Whether depth is aligned, and what is done where it is not."""

import logging
from types import SimpleNamespace

import numpy as np
import pytest

from clutter_perception import Camera, ClutterError
from clutter_perception.frame import to_metres
from clutter_perception.geometry.pose import Pose
from clutter_perception.messages.alignment import transform_from
from clutter_perception.messages.calibration import info_fields
from clutter_perception.messages.frames import CameraMessages, DepthOptions, FrameDecoder

SHAPE, COLOR, WIDE = (120, 160), Camera(150, 150, 79.5, 59.5), Camera(100, 100, 79.5, 59.5)
BESIDE = Pose(translation=np.array([-0.025, 0, 0]))


def plate(camera=COLOR, shape=SHAPE, x=0.0):
    """Millimetres: a plate at 0.5 m before a wall, from a camera at `x`."""
    across, down = camera.rays(shape) * 0.5
    return np.where((np.abs(across + x) < 0.1) & (np.abs(down) < 0.1), 500, 1000).astype(np.uint16)


def image(pixels, frame):
    layout = dict(height=pixels.shape[0], width=pixels.shape[1], step=pixels.strides[0], is_bigendian=0)
    encoding = "rgb8" if pixels.ndim == 3 else "16UC1"
    return SimpleNamespace(header=SimpleNamespace(frame_id=frame), encoding=encoding, data=pixels.tobytes(), **layout)


def info(camera, shape, frame):
    roi = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    layout = dict(height=shape[0], width=shape[1], binning_x=0, binning_y=0, roi=roi)
    return SimpleNamespace(header=SimpleNamespace(frame_id=frame), **layout, **info_fields(camera))


def sent(depth, lens=None, frames=("rgb", "rgb"), info_frame=None):
    color = image(np.zeros((*SHAPE, 3), np.uint8), frames[0])
    depth_info = lens and info(lens, depth.shape, info_frame or frames[1])
    return CameraMessages(color, image(depth, frames[1]), info(COLOR, SHAPE, "rgb"), False, depth_info=depth_info)


def decode(messages, known=None, **options):
    return FrameDecoder(lambda *frames: (known or {}).get(frames)).decode(messages, DepthOptions(**options))


def assert_shows_the_plate(frame):
    near, true = np.isclose(to_metres(frame.depth), 0.5), plate() == 500
    assert frame.camera == COLOR and (near & true).sum() / (near | true).sum() > 0.93


@pytest.mark.parametrize(
    "messages",
    [
        *(sent(plate(), None, frames) for frames in [("rgb", "rgb"), ("/rgb", "rgb"), ("", "rgb")]),
        sent(plate(), COLOR),
        sent(plate(), WIDE, info_frame="another stream's"),
        sent(plate(), WIDE, ("kinect_depth", "kinect_depth")),
    ],
)
def test_aligned_depth_is_left_as_it_is(messages):
    assert np.array_equal(decode(messages).depth, plate())


@pytest.mark.parametrize(
    ("lens", "shape", "has_info"),
    [
        (COLOR.scaled(0.5, 0.5), (60, 80), False),
        (COLOR.scaled(0.5, 0.5), (60, 80), True),
        (COLOR.scaled(2, 2), (240, 320), True),
        (COLOR.scaled(0.5, 0.75), (90, 80), True),
        (Camera(75, 75, 39.5, 22), (45, 80), True),
    ],
)
def test_aligned_depth_of_another_resolution(lens, shape, has_info):
    assert_shows_the_plate(decode(sent(plate(lens, shape), lens if has_info else None)))


def test_unaligned_depth_is_registered_by_tf_or_by_the_setting():
    messages = sent(plate(WIDE, x=-0.025), WIDE, ("rgb", "ir"))
    assert messages.frame_id == "rgb"
    assert_shows_the_plate(decode(messages, {("rgb", "ir"): BESIDE}))
    assert_shows_the_plate(decode(messages, {("rgb", "ir"): BESIDE.inverse()}, to_color=BESIDE))
    assert_shows_the_plate(decode(sent(plate(x=-0.025), COLOR), to_color=BESIDE))


@pytest.mark.parametrize("frame", ["kinect_depth", "kinect_camera_optical"])
def test_a_stock_kinect_v1_gets_its_nominal_offset_and_that_is_said(frame, caplog):
    with caplog.at_level(logging.INFO):
        assert_shows_the_plate(decode(sent(plate(WIDE, x=-0.025), WIDE, ("", frame))))
    assert "nominal offset" in caplog.text


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        (sent(plate(WIDE), WIDE), r"another lens \(fx 100, against 150.*transform.*is unknown.*--depth-to-color"),
        (sent(plate(WIDE), WIDE, ("rgb", "ir")), "frame 'ir' and colour in 'rgb'.*is unknown"),
        (sent(plate(WIDE), None, ("rgb", "ir")), "needs the depth camera's own CameraInfo"),
        (sent(plate(WIDE), None, ("", "kinect_depth")), "stock Kinect v1.*own CameraInfo"),
        (sent(plate()[:90]), "160x90 and colour is 160x120"),
    ],
)
def test_depth_that_cannot_be_registered_is_refused_with_what_to_give(messages, cause):
    with pytest.raises(ClutterError, match=f"not aligned to colour: .*{cause}"):
        decode(messages)


def test_the_user_may_vouch_for_alignment_and_state_the_unit():
    frame = decode(sent(plate() * 10, WIDE, ("rgb", "ir")), aligned=True, scale=10000)
    assert np.array_equal(frame.depth, plate())


def test_confirmed_millimetres_are_not_doubted():
    far = np.add.outer(np.arange(120), np.arange(160)).astype(np.uint16) * 10 + 4000
    with pytest.raises(ClutterError, match="wrong unit"):
        decode(sent(far))
    assert np.allclose(decode(sent(far), scale=1000).depth, far / 1000)


@pytest.mark.parametrize(
    ("numbers", "cause"),
    [((0, 0), "takes x, y, z"), ((np.nan, 0, 0), "takes"), ((25, 0, 0), "in metres"), ((0,) * 7, "unit quaternion")],
)
def test_a_bad_transform_is_refused(numbers, cause):
    with pytest.raises(ClutterError, match=cause):
        transform_from(numbers, "it")
