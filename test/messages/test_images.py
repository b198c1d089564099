import array
import struct
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from clutter_perception.errors import ClutterError
from clutter_perception.messages.images import COLOR_ENCODINGS, DEPTH_ENCODINGS, decode_color, decode_depth

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
depths = arrays(np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=12))
RGB = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
DEPTH = np.random.default_rng(1).integers(0, 4000, (24, 32), np.uint16)


def raw(pixels, encoding, padding=0, big_endian=False):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"))
    data = b"".join(row.tobytes() + b"\xab" * padding for row in rows)
    height, width = pixels.shape[:2]
    return SimpleNamespace(
        height=height,
        width=width,
        encoding=encoding,
        is_bigendian=int(big_endian),
        step=len(data) // height,
        data=array.array("B", data),
    )


def compressed(format, data):
    return SimpleNamespace(format=format, data=np.frombuffer(data, np.uint8))


def file_of(suffix, pixels):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def rvl_of(depth):
    numbers, previous, pixels = [], 0, depth.ravel().astype(np.int16).tolist()  # the C codec computes in shorts
    while pixels:
        zeros = next((i for i, value in enumerate(pixels) if value), len(pixels))
        end = next((i for i in range(zeros, len(pixels)) if not pixels[i]), len(pixels))
        numbers += [zeros, end - zeros]
        for value in pixels[zeros:end]:
            numbers.append(2 * (value - previous) if value >= previous else 2 * (previous - value) - 1)
            previous = value
        pixels = pixels[end:]
    nibbles = ""
    for number in numbers:
        *low, high = map(int, reversed(f"{number:o}"))
        nibbles += "".join(f"{digit + 8:x}" for digit in low) + str(high)
    words = [int(nibbles[start : start + 8].ljust(8, "0"), 16) for start in range(0, len(nibbles), 8)]
    return struct.pack(f"<II{len(words)}I", depth.shape[1], depth.shape[0], *words)


def compressed_depth(values, codec, encoding="16UC1", quantisation=(np.nan, np.nan)):
    payload = rvl_of(values) if codec == "rvl" else file_of(".png", values)
    return compressed(f"{encoding}; compressedDepth {codec}".strip(), struct.pack("<iff", 0, *quantisation) + payload)


@quick
@given(st.sampled_from(["rgb", "bgr", "rgba", "bgra"]), st.sampled_from([8, 16]), st.integers(0, 7), st.booleans())
def test_colour_survives_any_layout(order, bits, padding, big_endian):
    pixels = np.dstack([RGB, RGB[..., 0]])[..., ["rgba".index(channel) for channel in order]]
    pixels = pixels if bits == 8 else pixels.astype(np.uint16) * 256 + 7
    assert np.array_equal(decode_color(raw(pixels, f"{order}{bits}", padding, big_endian)), RGB)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_patterns_raw_and_compressed(pattern):
    colour = dict(r=200, g=100, b=30)
    mosaic = np.tile(np.array([colour[name] for name in pattern], np.uint8).reshape(2, 2), (4, 4))
    encoding = f"bayer_{pattern}8"
    for message in raw(mosaic, encoding), compressed(f"{encoding}; png compressed ", file_of(".png", mosaic)):
        assert (decode_color(message) == (200, 100, 30)).all()


@pytest.mark.parametrize(("encoding", "red"), [("yuv422", [90, 81, 240, 81]), ("yuv422_yuy2", [81, 90, 81, 240])])
def test_yuv(encoding, red):
    pixels = np.array(red, np.uint8).reshape(1, 2, 2)
    assert np.allclose(decode_color(raw(pixels, encoding)), (255, 0, 0), atol=2)
    with pytest.raises(ClutterError, match="even width"):
        decode_color(raw(pixels[:, :1], encoding))


@quick
@given(depths, st.integers(0, 7), st.booleans())
def test_depth_survives_any_layout(depth, padding, big_endian):
    metres = np.where(depth % 7 == 0, np.nan, depth / 1000).astype(np.float32)
    for pixels, encoding in (depth, "16UC1"), (depth, "mono16"), (metres, "32FC1"):
        decoded = decode_depth(raw(pixels, encoding, padding, big_endian))
        assert decoded.dtype == pixels.dtype
        assert np.array_equal(decoded, pixels, equal_nan=True)


@quick
@given(depths, st.sampled_from(["png", "rvl", ""]))
def test_compressed_depth_is_lossless(depth, codec):
    assert np.array_equal(decode_depth(compressed_depth(depth, codec)), depth)


def test_rvl_bytes_worked_out_on_paper():
    # One zero, two readings, +5 (zigzag 10 is nibbles a, 1), -1 (zigzag 1); one zero, no readings.
    data = bytes(12) + struct.pack("<III", 4, 1, 0x12A11100)
    assert decode_depth(compressed("16UC1; compressedDepth rvl", data)).tolist() == [[0, 5, 4, 0]]


@pytest.mark.parametrize("codec", ["png", "rvl"])
def test_float_compressed_depth_is_inverse_depth(codec):
    metres = np.array([[0.2, 1.0, 5.0, np.nan]])
    values = np.nan_to_num(10100 / metres - 1009).astype(np.uint16)
    decoded = decode_depth(compressed_depth(values, codec, "32FC1", (10100, -1009)))
    assert decoded.dtype == np.float32
    assert np.allclose(decoded, metres, rtol=1e-3, equal_nan=True)


@pytest.mark.parametrize("format", ["rgb8; jpeg compressed bgr8", "bgra8; jpeg compressed bgr8", "jpeg", ""])
def test_compressed_colour_is_stored_as_bgr(format):
    data = file_of(".jpg", np.full((16, 16, 3), (30, 100, 200), np.uint8))
    assert np.allclose(decode_color(compressed(format, data)), (200, 100, 30), atol=3)


@pytest.mark.parametrize(("encoding", "step"), [("rgb8", 1), ("bgr8", -1)])
def test_tiff_colour_keeps_the_order_of_its_encoding(encoding, step):
    message = compressed(f"{encoding}; tiff compressed ", file_of(".tiff", RGB[..., ::step]))
    assert np.array_equal(decode_color(message), RGB)


@pytest.mark.parametrize("kind", ["tiff", "png"])
def test_kinect2_bridge_depth_is_a_bare_file(kind):
    assert np.array_equal(decode_depth(compressed(f"16UC1; {kind} compressed", file_of(f".{kind}", DEPTH))), DEPTH)


@pytest.mark.parametrize("format", ["16UC1; jpeg compressed mono8", ""])
def test_jpeg_depth_is_refused_with_the_fix(format):
    with pytest.raises(ClutterError, match=r"JPEG.*compressedDepth"):
        decode_depth(compressed(format, file_of(".jpg", RGB[..., 0])))


GOOD = [
    (decode_color, raw(RGB, "rgb8")),
    (decode_color, compressed("jpeg", file_of(".jpg", RGB))),
    (decode_color, compressed("png", file_of(".png", RGB))),
    (decode_depth, raw(DEPTH, "16UC1")),
    (decode_depth, compressed("16UC1; tiff compressed", file_of(".tiff", DEPTH))),
    (decode_depth, compressed_depth(DEPTH, "png")),
    (decode_depth, compressed_depth(DEPTH, "rvl")),
]


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize(("decode", "message"), GOOD)
def test_truncated_data_is_refused(decode, message):
    for length in np.linspace(0, 0.9 * len(message.data), 30).astype(int):
        with pytest.raises(ClutterError, match="truncated"):
            decode(SimpleNamespace(**{**vars(message), "data": message.data[:length]}))


@pytest.mark.filterwarnings("ignore:::PIL")
@settings(quick, max_examples=400)
@given(st.sampled_from(GOOD), st.lists(st.tuples(st.integers(-200, 200), st.integers(0, 255)), max_size=6))
def test_damaged_data_gives_an_image_or_a_clutter_error(case, damage):
    decode, message = case
    data = np.array(message.data, np.uint8)
    for position, value in damage:
        data[position] = value
    try:
        pixels = decode(SimpleNamespace(**{**vars(message), "data": data}))
    except ClutterError as error:
        assert "\n" not in str(error)
    else:
        assert pixels.ndim == (3 if decode is decode_color else 2)


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("side", [5000, 10_000, 60_000])
def test_oversized_images_are_refused_by_their_header(side):
    png = bytearray(file_of(".png", DEPTH))
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    for message in (
        SimpleNamespace(**{**vars(raw(DEPTH, "16UC1")), "width": side, "height": side}),
        compressed("16UC1; compressedDepth png", bytes(12) + png),
        compressed("16UC1; compressedDepth rvl", bytes(12) + struct.pack("<III", side, side, 0)),
    ):
        with pytest.raises(ClutterError, match="too large"):
            decode_depth(message)


@pytest.mark.parametrize(
    ("decode", "message", "cause"),
    [
        (decode_color, raw(RGB, "hsv8"), "unknown colour encoding 'hsv8'"),
        (decode_color, raw(DEPTH, "16UC1"), "check the colour topic"),
        (decode_color, raw(np.dstack([RGB, RGB[..., 0]])[:, :0], "rgb8"), "empty"),
        (decode_depth, raw(RGB[..., 0], "mono8"), "unknown depth encoding 'mono8'"),
        (decode_depth, raw(DEPTH, "32FC1"), "mislabelled"),
        (decode_depth, compressed("png", file_of(".png", RGB[..., 0])), "16-bit"),
        (decode_depth, compressed("16UC1; compressedDepth zstd", bytes(40)), "codec 'zstd'"),
        (decode_depth, compressed_depth(DEPTH, "png", "32FC1"), "header is damaged"),
    ],
)
def test_refusals_name_the_cause(decode, message, cause):
    with pytest.raises(ClutterError, match=cause):
        decode(message)


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("encoding", [name for name in COLOR_ENCODINGS if name[0] in "rbm"] + ["yuv422"])
def test_colour_equals_cv_bridge(encoding, big_endian):
    bridge = pytest.importorskip("cv_bridge", reason="cv_bridge is not installed").CvBridge()
    sample, channels, _ = COLOR_ENCODINGS[encoding]
    pixels = np.random.default_rng(2).integers(0, np.iinfo(sample).max, (24, 32, channels), sample)
    message = raw(pixels, encoding, big_endian=big_endian)
    rounding = 0 if sample == "u1" else 1
    assert np.allclose(decode_color(message), bridge.imgmsg_to_cv2(message, "rgb8"), rtol=0, atol=rounding)


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("encoding", DEPTH_ENCODINGS)
def test_depth_equals_cv_bridge(encoding, big_endian):
    bridge = pytest.importorskip("cv_bridge", reason="cv_bridge is not installed").CvBridge()
    message = raw(DEPTH.astype(DEPTH_ENCODINGS[encoding]), encoding, big_endian=big_endian)
    assert np.array_equal(decode_depth(message), bridge.imgmsg_to_cv2(message))
