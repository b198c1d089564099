import os
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from clutter_perception.errors import ClutterError
from clutter_perception.io.bags import is_bag, read_bag
from clutter_perception.messages.images import decode_color, decode_depth

COLOR, DEPTH, INFO = "/camera/color/image_raw", "/camera/depth/image_raw", "/camera/color/camera_info"
SHAPE = (48, 64)


class Recorder:
    def __init__(self, folder, storage="mcap"):
        self.ros1 = storage == "bag"
        self.types = get_typestore(Stores.ROS1_NOETIC if self.ros1 else Stores.ROS2_HUMBLE)
        self.path = folder / ("récit 1.bag" if self.ros1 else "récit 1")
        plugin = rosbag2.StoragePlugin.MCAP if storage == "mcap" else rosbag2.StoragePlugin.SQLITE3
        self.writer = (
            rosbag1.Writer(self.path) if self.ros1 else rosbag2.Writer(self.path, version=9, storage_plugin=plugin)
        )
        self.connections, self.clock = {}, 0

    def __enter__(self):
        self.writer.open()
        return self

    def __exit__(self, *_):
        self.writer.close()

    def write(self, topic, kind, second, frame, cut=None, **fields):
        stamp = self.types.types["builtin_interfaces/msg/Time"](second, 0)
        header = self.types.types["std_msgs/msg/Header"](*[0] * self.ros1, stamp, frame)
        kind = f"sensor_msgs/msg/{kind}"
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.types)
        serialize = self.types.serialize_ros1 if self.ros1 else self.types.serialize_cdr
        self.clock += 1000
        data = serialize(self.types.types[kind](header=header, **fields), kind)
        self.writer.write(self.connections[topic], self.clock, bytes(data[:cut]))

    def image(self, topic, encoding, second=1, frame="rgb", shape=SHAPE, cut=None):
        pixels = np.full(shape, 1000 + second, np.uint16) if encoding == "16UC1" else np.ones((*shape, 3), np.uint8)
        if topic.endswith("compressed"):
            data = cv2.imencode(".png", pixels)[1].ravel()
            self.write(topic, "CompressedImage", second, frame, format=f"{encoding}; png compressed", data=data)
        else:
            layout = dict(height=shape[0], width=shape[1], is_bigendian=0, step=pixels.strides[0])
            data = pixels.view(np.uint8).ravel()
            self.write(topic, "Image", second, frame, cut, encoding=encoding, data=data, **layout)

    def info(self, topic=INFO, focal=50.0, shape=SHAPE):
        k = np.array([[focal, 0, 32], [0, focal, 24], [0, 0, 1]])
        matrices = dict(d=np.full(5, 0.01), k=k.ravel(), r=np.eye(3).ravel(), p=np.c_[k, np.zeros(3)].ravel())
        self.write(
            topic, "CameraInfo", 0, "rgb", height=shape[0], width=shape[1], distortion_model="plumb_bob", binning_x=0,
            binning_y=0, roi=self.types.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False),
            **{name.upper() if self.ros1 else name: matrix for name, matrix in matrices.items()},
        )  # fmt: skip

    def pair(self, second, color=COLOR, depth=DEPTH, shape=SHAPE, **options):
        self.image(color, "rgb8", second, shape=shape)
        self.image(depth, "16UC1", second, shape=shape, **options)


@pytest.mark.parametrize("storage", ["mcap", "db3", "bag"])
def test_every_storage_as_a_folder_and_as_a_bare_file(tmp_path, storage):
    seconds = [*range(1, 12), 1, 2]  # the stamps jump back
    with Recorder(tmp_path, storage) as bag:
        bag.pair(seconds[0])
        bag.info()
        for second in seconds[1:]:
            bag.pair(second)
            bag.info(focal=60.0)
    for path in {bag.path, *tmp_path.rglob(f"*.{storage}")}:
        frames = list(read_bag(path))
        assert is_bag(path)
        assert [frame.depth[0, 0] - 1000 for frame in frames] == seconds
        assert [frame.name for frame in frames] == sorted({frame.name for frame in frames})
        assert [frame.camera.fx for frame in frames[:3]] == [50, 50, 60]
        assert frames[0].camera.distortion
    assert not is_bag(tmp_path)


@pytest.mark.parametrize("storage", ["mcap", "bag"])
def test_the_stream_goes_on_after_bad_messages(tmp_path, storage):
    with Recorder(tmp_path, storage) as bag:
        bag.info()
        bag.pair(1, cut=100)
        bag.pair(2, frame="ir")
        bag.image(COLOR, "rgb8", 3)
        bag.image(DEPTH, "16UC1", 3, shape=(24, 32))
        bag.pair(4)
    damaged, other_frame, other_size, good = read_bag(bag.path)
    assert f"{DEPTH} at 3000 ns is damaged" in str(damaged)
    assert "frame 'ir'" in str(other_frame)
    assert "32x24 and colour is 64x48" in str(other_size)
    assert good.depth[0, 0] == 1004


def test_the_aligned_stream_is_found_among_a_realsense_bags_topics(tmp_path):
    with Recorder(tmp_path) as bag:
        bag.info()
        bag.info("/camera/depth/camera_info", focal=1.0)
        bag.info("/camera/aligned_depth_to_color/camera_info")
        bag.image("/camera/infra1/image_rect_raw", "rgb8", frame="ir")
        bag.image("/camera/depth/image_rect_raw", "16UC1", 2, frame="ir")
        bag.image(COLOR + "/compressed", "rgb8", 3)
        bag.pair(1, depth="/camera/aligned_depth_to_color/image_raw")
    (frame,) = read_bag(bag.path)
    assert (frame.depth[0, 0], frame.camera.fx) == (1001, 50)


def test_two_cameras_are_listed_and_one_topic_decides(tmp_path):
    with Recorder(tmp_path) as bag:
        for second, side in enumerate(["left", "right"], 1):
            bag.info(f"/{side}/camera_info", focal=10.0 * second)
            bag.image(f"/{side}/image_rect/compressed", "rgb8", second, side)
            bag.image(f"/{side}/depth/compressed", "16UC1", second, side)
    with pytest.raises(ClutterError, match="depth: /left/depth/compressed, /right/depth/compressed"):
        list(read_bag(bag.path))
    with pytest.raises(ClutterError, match="no depth messages on /middle; choose from /left"):
        list(read_bag(bag.path, depth_topic="/middle"))
    (frame,) = read_bag(bag.path, color_topic="right/image_rect/compressed")
    assert (frame.depth[0, 0], frame.camera.fx, frame.camera.distortion) == (1002, 20, ())


def test_a_missing_topic_is_named(tmp_path):
    with Recorder(tmp_path) as bag:
        bag.pair(1)
    with pytest.raises(ClutterError, match="CameraInfo: none"):
        list(read_bag(bag.path))


def test_stamps_that_never_meet_are_reported(tmp_path):
    with Recorder(tmp_path) as bag:
        bag.info()
        bag.image(COLOR, "rgb8", 1)
        bag.image(DEPTH, "16UC1", 3)
    with pytest.raises(ClutterError, match=r"2\.000 s apart"):
        list(read_bag(bag.path))


@pytest.mark.parametrize("name", ["junk.bag", "junk.mcap", "junk.db3", "missing.bag", "."])
def test_what_is_no_bag_is_refused(tmp_path, name):
    if name.startswith("junk"):
        (tmp_path / name).write_bytes(bytes(range(256)))
    with pytest.raises(ClutterError, match="cannot be read as a bag"):
        list(read_bag(tmp_path / name))


@pytest.mark.parametrize("storage", ["mcap", "db3", "bag"])
def test_memory_does_not_grow_with_the_bag(tmp_path, storage):
    count, shape = 150, (240, 320)
    with Recorder(tmp_path, storage) as bag:
        bag.info(shape=shape)
        for second in range(count):
            bag.pair(second + 1, shape=shape)
    tracemalloc.start()
    pixels = sum(frame.depth.size for frame in read_bag(bag.path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert pixels == count * 240 * 320
    assert peak < 5 * pixels / 4  # a quarter of the bag


def test_recorded_compressed_images_equal_the_raw_ones():
    folder = Path(os.environ.get("CLUTTER_PERCEPTION_DATA", "missing"), "bags")
    if not folder.is_dir():
        pytest.skip("CLUTTER_PERCEPTION_DATA names no folder with recorded bags")
    with AnyReader(sorted(folder.glob("*.bag"))) as reader:
        messages = {each.topic: reader.deserialize(data, each.msgtype) for each, _, data in reader.messages()}
    packed = [topic for topic in messages if "compressed" in topic]
    assert packed
    for topic in packed:
        decode, loss = (decode_depth, 0) if "depth" in topic else (decode_color, 6)
        assert np.abs(decode(messages[topic]).astype(int) - decode(messages[topic.rpartition("/")[0]])).mean() <= loss
