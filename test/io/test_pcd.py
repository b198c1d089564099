import io
import struct

import lzf
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clutter_perception import Camera, ClutterError
from clutter_perception.frame import to_metres
from clutter_perception.io.pcd import read_pcd

SHAPE, CAMERA = (12, 16), Camera(15, 15, 7.5, 5.5)
RNG = np.random.default_rng(0)
RGB = RNG.integers(256, size=(*SHAPE, 3), dtype=np.uint8)
DEPTH = (RNG.uniform(0.5, 2, SHAPE) * (RNG.random(SHAPE) < 0.8)).astype(np.float32)
ENCODINGS = ["ascii", "binary", "binary_compressed"]


def pcd(encoding, printed="<u4"):
    """With padding between the point and its colour, as PCL writes it."""
    rows = np.zeros(DEPTH.size, [("x", "f4"), ("y", "f4"), ("z", "f4"), ("_", "u1", 4), ("rgb", "<u4")])
    rows["x"], rows["y"], rows["z"] = CAMERA.back_project(np.where(DEPTH > 0, DEPTH, np.nan)).reshape(-1, 3).T
    rows["rgb"] = RGB.reshape(-1, 3) @ [65536, 256, 1]
    body = rows.tobytes()
    if encoding == "binary_compressed":
        packed = lzf.compress(b"".join(rows[name].tobytes() for name in rows.dtype.names), 2 * len(body))
        body = struct.pack("<II", len(packed), len(body)) + packed
    elif encoding == "ascii":
        table = np.column_stack([*(rows[name] for name in "xyz_"), rows["rgb"].view(printed).astype(float)])
        np.savetxt(text := io.BytesIO(), table, "%.10g")
        body = text.getvalue()
    header = "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z _ rgb\nSIZE 4 4 4 1 4\nTYPE F F F U F\nCOUNT 1 1 1 4 1\n"
    return f"{header}WIDTH 16\nHEIGHT 12\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 192\nDATA {encoding}\n".encode() + body


def read(folder, data):
    (folder / "a.pcd").write_bytes(data)
    return read_pcd("a", folder / "a.pcd")


@pytest.mark.parametrize(
    "data",
    [*map(pcd, ENCODINGS), pcd("ascii", "<f4"), pcd("ascii").replace(b"\n", b"\r\n").replace(b" ", b"\t")],
    ids=[*ENCODINGS, "colour printed as a float", "saved by an editor"],
)
def test_every_encoding_gives_the_same_frame(tmp_path, data):
    frame = read(tmp_path, data)
    assert frame.camera == CAMERA
    assert np.array_equal(frame.rgb, RGB) and np.array_equal(to_metres(frame.depth), DEPTH)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        *((pcd(encoding)[:600], "cut short") for encoding in ENCODINGS),
        (b"ply\n", "not a PCD file"),
        (pcd("binary").replace(b"WIDTH 16\nHEIGHT 12", b"WIDTH 192\nHEIGHT 1"), "unorganised"),
        (pcd("binary").replace(b"WIDTH 16", b"WIDTH 9999999"), "too large"),
        (pcd("binary").replace(b"1 4 1\n", b"1 99999999 1\n"), "the limit is"),
        (pcd("binary").replace(b" rgb", b" intensity"), "needs the fields"),
        (pcd("zipped"), "DATA must be"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, data, cause):
    with pytest.raises(ClutterError, match=rf"a\.pcd: .*({cause})"):
        read(tmp_path, data)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.sampled_from(ENCODINGS), st.integers(0, 400), st.integers(0, 8), st.binary(max_size=4))
def test_any_damage_gives_a_frame_or_a_refusal(tmp_path_factory, encoding, start, length, junk):
    data = pcd(encoding)
    try:
        frame = read(tmp_path_factory.getbasetemp(), data[:start] + junk + data[start + length :])
    except ClutterError as error:
        assert "\n" not in str(error)
    else:
        assert frame.rgb.shape == (*frame.depth.shape, 3)
