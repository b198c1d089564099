import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clutter_perception import Camera, ClutterError
from clutter_perception.io.camera_files import CameraFile, write_camera

SHAPE = (480, 640)
CAMERA = Camera(525, 526, 319.5, 239.5, (0.1, 1e-05, 0, 0, 0))
K, D = "[525., 0, 319.5, 0, 526, 239.5, 0, 0, 1]", "[0.1, 1e-05, 0, 0, 0]"
CALIBRATION = f"""image_width: 640
image_height: 480
camera_matrix:
  data: {K}
distortion_model: plumb_bob
distortion_coefficients:
  data: {D}
projection_matrix:
  data: [500, 0, 320, 0, 0, 501, 240, 0, 0, 0, 1, 0]
"""
KALIBR = f"""cam0:
  camera_model: pinhole
  intrinsics: [525, 526, 319.5, 239.5]
  distortion_model: radtan
  distortion_coeffs: {D}
  resolution: [640, 480]
"""
FLAT = {"width": 640, "height": 480, "fx": 525, "fy": 526, "ppx": 319.5, "ppy": 239.5}
OPEN3D = {"width": 640, "height": 480, "intrinsic_matrix": CAMERA.matrix.T.ravel().tolist()}


def read(tmp_path, text, rectified=False):
    (tmp_path / "camera.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return CameraFile.read(tmp_path / "camera.yaml").camera("frame", rectified, SHAPE)


@pytest.mark.parametrize(
    "text",
    [
        CALIBRATION,
        CALIBRATION.replace("\n", "\r\n").encode("utf-8-sig"),
        CALIBRATION.encode("utf-16"),
        "%YAML:1.0\n---\n" + CALIBRATION.replace("matrix:", "matrix: !!opencv-matrix"),
        f"height: 480\nwidth: 640\nd: {D}\nk: {K}\nroi:\n  width: 0\n---\nheight: 48",
        f"D: {D}\nK: [[525, 0, 319.5], [0, 526, 239.5], [0, 0, 1]]\n",
        KALIBR,
        KALIBR.replace("cam0", "cam1").replace("640", "848") + KALIBR,
        *(
            json.dumps({**FLAT, "model": model, "coeffs": CAMERA.distortion}, indent="\t")
            for model in ("distortion.inverse_brown_conrady", "RS2_DISTORTION_BROWN_CONRADY", 4)
        ),
        "Camera.fx: 525\nCamera.fy: 526\nCamera.cx: 319.5\nCamera.cy: 239.5\nCamera.k1: 0.1\nCamera.k2: 1e-5",
    ],
)
def test_calibration_as_editors_and_tools_save_it(tmp_path, text):
    assert read(tmp_path, text) == CAMERA


@pytest.mark.parametrize(
    "text",
    [
        "525 526 319.5 239.5",
        "# K\n5.25e+02 0 3.195e+02\n0 526 239.5\n0 0 1\n",
        "525;0;319.5\r\n0;526;239.5\r\n0;0;1".encode("utf-16"),
        str(CAMERA.matrix),
        json.dumps(CAMERA.matrix.tolist()),
        "525 0 319.5 0\n0 526 239.5 0\n0 0 1 0\n0 0 0 1",
        json.dumps(OPEN3D),
        json.dumps({"class_name": "PinholeCameraParameters", "extrinsic": [0] * 16, "intrinsic": OPEN3D}),
        json.dumps({number: {"cam_K": CAMERA.matrix.ravel().tolist(), "depth_scale": 1.0} for number in (0, 1)}),
    ],
)
def test_calibration_without_distortion(tmp_path, text):
    assert read(tmp_path, text) == Camera(525, 526, 319.5, 239.5)


def test_a_matrix_that_numpy_saved(tmp_path):
    np.save(tmp_path / "k.npy", CAMERA.matrix)
    assert read(tmp_path, (tmp_path / "k.npy").read_bytes()) == Camera(525, 526, 319.5, 239.5)


def test_a_crop_may_say_so_and_stays_one(tmp_path):
    camera = read(tmp_path, "k: [525, 525, 160, 120]\ncropped: true")
    write_camera(tmp_path / "again.yaml", camera, SHAPE)
    assert read(tmp_path, (tmp_path / "again.yaml").read_text()).cx == 160


@pytest.mark.parametrize(("stated", "scale"), [(0.1, 10000), (1, 1000), (float(np.float32(0.001)), 1000), (4000, 4000)])
def test_depth_scale_in_each_tools_meaning(tmp_path, stated, scale):
    (tmp_path / "a.json").write_text(json.dumps({**FLAT, "depth_scale": stated}))
    assert CameraFile.read(tmp_path / "a.json").choose("", SHAPE).depth_scale == scale


KEYS = st.sampled_from([*FLAT, "k", "d", "p", "roi", "data", "model", "coeffs", "resolution", "binning_x", "0", "k4"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=9) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=10,
)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_field_gives_a_camera_or_a_refusal(tmp_path_factory, fields):
    try:
        camera = read(tmp_path_factory.getbasetemp(), json.dumps(FLAT | fields))
    except ClutterError as error:
        assert "camera.yaml" in str(error)
    else:
        assert camera.fx > 0


def test_rectified_images_take_the_projection_matrix(tmp_path):
    assert read(tmp_path, CALIBRATION, rectified=True) == Camera(500, 501, 320, 240)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("just words", "no camera_matrix"),
        ("a: [1", "not valid YAML"),
        ("image_width: 640", "no camera_matrix.*smallest file that works.*525 525 319.5 239.5"),
        (CALIBRATION.replace("640", "1280"), "1280x480"),
        (CALIBRATION.replace("640", "wide"), "image_width"),
        (CALIBRATION.replace("319.5", "319,5"), "camera_matrix must be"),
        (CALIBRATION.replace("319.5", "x"), "only numbers"),
        (CALIBRATION.replace(K, "[525, 0, 0, 0, 526, 0, 319.5, 239.5, 1]"), "camera_matrix must be"),
        (CALIBRATION.replace(K, str([0] * 9)), "not calibrated"),
        ("525,0 526,0 319,5 239,5", "camera_matrix must be"),
        ("525 0 319.5\n0 526 n/a\n0 0 1", "'n/a' is not a number"),
        ("525 319.5 526 239.5", "in the order"),
        ("319.5 239.5 525 526", "outside the 640x480"),
        ("262 262 160 120", "another resolution"),
        ("0.82 1.09 0.5 0.5", "in pixels"),
        ("fx: 525\nfy: 525\ncx: 320", "no cy"),
        (KALIBR.replace("pinhole", "omni"), "camera_model is omni"),
        (KALIBR + KALIBR.replace("cam0", "cam1").replace("526", "500"), "different calibrations under cam0, cam1"),
        (json.dumps({**FLAT, "depth_scale": 0.01}), "metres or millimetres"),
    ],
)
def test_a_bad_calibration_names_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(ClutterError, match=rf"^\S+camera.yaml: .*{cause}.*$"):
        read(tmp_path, text)


@pytest.mark.parametrize("lens", [((), False), (CAMERA.distortion, False), ((0.01,) * 8, False), ((0.1,) * 4, True)])
def test_a_written_camera_reads_back(tmp_path, lens):
    camera = Camera(525.123456789, 526, 319.5, 239.5, *lens)
    write_camera(tmp_path / "camera.yaml", camera, SHAPE)
    assert read(tmp_path, (tmp_path / "camera.yaml").read_text()) == camera
