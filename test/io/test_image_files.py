import cv2
import numpy as np
import pytest
from PIL import Image

from clutter_perception.errors import ClutterError
from clutter_perception.io.image_files import read_color, read_depth, read_labels

RNG = np.random.default_rng(0)
RGB = RNG.integers(256, size=(48, 64, 3), dtype=np.uint8)
DEPTH = (RNG.integers(400, 12000, (48, 64)) * (RNG.random((48, 64)) < 0.9)).astype(np.uint16)
METRES = np.where(DEPTH > 0, DEPTH / 1000, np.nan)


def saved(path, array):
    np.save(path, array) if path.suffix == ".npy" else cv2.imwrite(str(path), array)
    return path


@pytest.mark.parametrize(
    ("name", "stored", "scale"),
    [
        ("a.png", DEPTH, 1000),
        ("a.pgm", DEPTH, 1000),
        ("tum.png", DEPTH * 5, 5000),
        ("a.tiff", METRES.astype("f4"), 1000),
        ("a.tif", METRES, 1000),
        ("a.npy", METRES, 1000),
        ("a.npy", METRES.astype(">f4")[..., None], 5000),
        ("a.npy", np.asfortranarray(DEPTH.astype(np.int64)), 1000),
    ],
)
def test_every_depth_format_gives_the_same_millimetres(tmp_path, name, stored, scale):
    depth = read_depth(saved(tmp_path / name, stored), scale)
    assert depth.dtype == np.uint16
    assert np.array_equal(depth, DEPTH)


def test_depth_finer_than_a_millimetre_is_kept(tmp_path):
    depth = read_depth(saved(tmp_path / "a.png", np.full((4, 4), 5001, np.uint16)), 5000)
    assert depth == pytest.approx(1.0002, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "stored", "cause"),
    [
        ("a.png", (DEPTH // 50).astype(np.uint8), "8-bit"),
        ("a.png", RGB, "8-bit"),
        ("a.png", np.dstack([DEPTH] * 3), "one channel"),
        ("a.npy", DEPTH.astype("f4"), "wrong unit"),
        ("a.npy", np.zeros(5), "shape"),
        ("a.npy", np.array([[{}]], object), "objects"),
    ],
)
def test_unusable_depth_is_refused_by_name(tmp_path, name, stored, cause):
    with pytest.raises(ClutterError, match=f"{name}: .*{cause}"):
        read_depth(saved(tmp_path / name, stored))


def test_colour_may_be_rgba_grey_or_16_bit(tmp_path):
    Image.fromarray(RGB).convert("RGBA").save(tmp_path / "rgba.png")
    assert np.array_equal(read_color(tmp_path / "rgba.png"), RGB)
    assert np.array_equal(read_color(saved(tmp_path / "grey.png", RGB[..., 0])), RGB[..., [0, 0, 0]])
    assert np.array_equal(read_color(saved(tmp_path / "deep.png", RGB[..., ::-1] * np.uint16(257))), RGB)


def test_exif_rotation_does_not_turn_colour_away_from_depth(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(RGB).save(tmp_path / "a.jpg", exif=exif)
    assert read_color(tmp_path / "a.jpg").shape == RGB.shape


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tiff", "a.npy"])
@pytest.mark.parametrize("kept", [0, 0.002, 0.6])
def test_a_file_cut_short_gives_one_line_and_nothing_else(tmp_path, capfd, name, kept):
    path = saved(tmp_path / name, RGB if name == "a.jpg" else DEPTH)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ClutterError, match=rf"^\S+{name}: .+$"):
        (read_color if name == "a.jpg" else read_depth)(path)
    assert name == "a.tiff" or not capfd.readouterr().err


@pytest.mark.parametrize("name", ["huge.png", "huge.tiff"])
def test_an_image_past_the_size_limit_is_refused(tmp_path, name):
    with pytest.raises(ClutterError, match="not 5000x4000"):
        read_color(saved(tmp_path / name, np.zeros((4000, 5000), np.uint8)))


def test_labels_are_palette_indices_or_grey_levels(tmp_path):
    labels = RGB[..., 0] % 4
    image = Image.fromarray(labels).convert("P")
    image.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0, 255])
    image.save(tmp_path / "palette.png")
    Image.fromarray(labels).convert("RGBA").save(tmp_path / "grey.png")
    assert np.array_equal(read_labels(tmp_path / "palette.png"), labels)
    assert np.array_equal(read_labels(tmp_path / "grey.png"), labels)
    assert np.array_equal(read_labels(saved(tmp_path / "wide.png", DEPTH)), DEPTH)
    with pytest.raises(ClutterError, match="has colours"):
        read_labels(saved(tmp_path / "painted.png", RGB))
