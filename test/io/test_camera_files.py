import pytest

from clutter_perception import Camera, ClutterError
from clutter_perception.io.camera_files import read_camera, write_camera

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


def read(tmp_path, text, rectified=False):
    (tmp_path / "camera.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_camera(tmp_path / "camera.yaml", rectified, SHAPE)


@pytest.mark.parametrize(
    "text",
    [
        CALIBRATION,
        CALIBRATION.replace("\n", "\r\n").encode("utf-8-sig"),
        CALIBRATION.encode("utf-16"),
        "%YAML:1.0\n---\n" + CALIBRATION.replace("matrix:", "matrix: !!opencv-matrix"),
        f"height: 480\nwidth: 640\nd: {D}\nk: {K}\nroi:\n  width: 0\n---\nheight: 48",
        f"D: {D}\nK: [[525, 0, 319.5], [0, 526, 239.5], [0, 0, 1]]\n",
    ],
)
def test_calibration_as_editors_and_tools_save_it(tmp_path, text):
    assert read(tmp_path, text) == CAMERA


def test_rectified_images_take_the_projection_matrix(tmp_path):
    assert read(tmp_path, CALIBRATION, rectified=True) == Camera(500, 501, 320, 240)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("just words", "no camera_matrix"),
        ("a: [1", "not valid YAML"),
        ("image_width: 640", "camera_matrix is missing"),
        (CALIBRATION.replace("640", "1280"), "1280x480"),
        (CALIBRATION.replace("640", "wide"), "image_width"),
        (CALIBRATION.replace("319.5", "319,5"), "camera_matrix must be"),
        (CALIBRATION.replace("319.5", "x"), "only numbers"),
        (CALIBRATION.replace(K, "[525, 0, 0, 0, 526, 0, 319.5, 239.5, 1]"), "camera_matrix must be"),
        (CALIBRATION.replace(K, str([0] * 9)), "not calibrated"),
    ],
)
def test_a_bad_calibration_names_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(ClutterError, match=rf"^\S+camera.yaml: .*{cause}.*$"):
        read(tmp_path, text)


@pytest.mark.parametrize("lens", [((), False), (CAMERA.distortion, False), ((0.01,) * 8, False), ((0.1,) * 4, True)])
def test_a_written_camera_reads_back(tmp_path, lens):
    camera = Camera(525.123456789, 526, 319.5, 239.5, *lens)
    write_camera(tmp_path / "camera.yaml", camera, SHAPE)
    assert read_camera(tmp_path / "camera.yaml", False, SHAPE) == camera
