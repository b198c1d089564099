from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clutter_perception import Camera, ClutterError
from clutter_perception.frame import to_metres
from clutter_perception.messages.clouds import CloudDecoder, cloud_points

SHAPE, CAMERA = (48, 64), Camera(60.25, 61, 30.5, 25)
RNG = np.random.default_rng(0)
RGB = RNG.integers(256, size=(*SHAPE, 3), dtype=np.uint8)
DEPTH = (RNG.uniform(0.5, 2, SHAPE) * (RNG.random(SHAPE) < 0.8)).astype(np.float32)


def cloud(points=None, order="<", sample="f4", padding=0, **changes):
    points = CAMERA.back_project(DEPTH) if points is None else points
    formats, offsets = [order + sample] * 3 + [order + "u4"], [0, 8, 16, 28]
    rows = np.zeros((SHAPE[0], SHAPE[1] + padding), dict(names=[*"xyz", "rgb"], formats=formats, offsets=offsets))
    for axis, values in zip("xyz", points.transpose(2, 0, 1), strict=True):
        rows[axis][:, : SHAPE[1]] = values
    rows["rgb"][:, : SHAPE[1]] = RGB @ [65536, 256, 1] + 255 * 2**24
    kinds = [7 if sample == "f4" else 8] * 3 + [7]
    fields = [
        SimpleNamespace(name=n, offset=o, datatype=k) for n, o, k in zip(rows.dtype.names, offsets, kinds, strict=True)
    ]
    layout = dict(height=SHAPE[0], width=SHAPE[1], point_step=32, row_step=rows.strides[0], is_bigendian=order == ">")
    return SimpleNamespace(**dict(fields=fields, data=rows.tobytes(), **layout) | changes)


def decode(message, decoder=None, scale=None):
    return (decoder or CloudDecoder()).decode("", *cloud_points(message), scale)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.sampled_from("<>"), st.sampled_from(["f4", "f8"]), st.integers(0, 3), st.sampled_from([0, np.nan, np.inf]))
def test_every_layout_gives_the_images_and_the_camera(order, sample, padding, missing):
    frame = decode(cloud(np.where(DEPTH[..., None] > 0, CAMERA.back_project(DEPTH), missing), order, sample, padding))
    assert frame.camera == CAMERA
    assert np.array_equal(frame.rgb, RGB) and np.array_equal(to_metres(frame.depth), DEPTH)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.floats(50, 200), st.floats(10, 50), st.floats(-0.1, 0.2))
def test_the_recovered_camera_gives_the_clouds_points_back(focal, cx, k1):
    points = Camera(focal, focal, cx, 24, (k1, 0.01, 0.001, 0, 0)).back_project(DEPTH)
    frame = decode(cloud(points))
    assert np.quantile(np.abs(frame.camera.back_project(frame.depth) - points), 0.9) < 0.002


def test_the_camera_lasts_through_a_blind_frame_and_follows_a_change():
    decoder, zoomed = CloudDecoder(), Camera(90, 90, 32, 24)
    clouds = cloud(), cloud(np.full((*SHAPE, 3), np.nan)), cloud(zoomed.back_project(DEPTH))
    assert [decode(each, decoder).camera for each in clouds] == [CAMERA, CAMERA, zoomed]


def test_millimetres_need_their_scale():
    message = cloud(CAMERA.back_project(DEPTH) * 1000)
    with pytest.raises(ClutterError, match="wrong unit"):
        decode(message)
    assert np.allclose(decode(message, scale=1000).depth, DEPTH)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (cloud(width=3072, height=1), "unorganised"),
        (cloud(fields=cloud().fields[:3]), "needs the fields x, y, z and rgb"),
        (cloud(data=bytes(100)), "truncated"),
        (cloud(width=5000, height=5000), "too large"),
        (cloud(point_step=16), "field z"),
        (cloud(np.zeros((*SHAPE, 3))), "too few"),
        (cloud(CAMERA.back_project(DEPTH)[..., [2, 0, 1]] * (1, -1, -1)), "optical frame"),
        (cloud(CAMERA.back_project(DEPTH) + np.array([0.3, 0, 0.5])), "optical frame"),
    ],
)
def test_refusals(message, cause):
    with pytest.raises(ClutterError, match=cause):
        decode(message)
