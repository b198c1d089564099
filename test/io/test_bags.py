import os
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from clutter_perception import Camera, ClutterError
from clutter_perception.io.bag_storage import is_bag
from clutter_perception.io.bag_topics import CameraTopics
from clutter_perception.io.bags import read_bag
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

    def make(self, kind, *values, **fields):
        return self.types.types[kind.replace("/", "/msg/")](*values, **fields)

    def header(self, second, frame):
        return self.make("std_msgs/Header", *[0] * self.ros1, self.make("builtin_interfaces/Time", second, 0), frame)

    def add(self, topic, message, edit=bytes):
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, message.__msgtype__, typestore=self.types)
        serialize = self.types.serialize_ros1 if self.ros1 else self.types.serialize_cdr
        self.clock += 1000
        self.writer.write(self.connections[topic], self.clock, edit(bytes(serialize(message, message.__msgtype__))))

    def write(self, topic, kind, second, frame, edit=bytes, **fields):
        self.add(topic, self.make(f"sensor_msgs/{kind}", self.header(second, frame), **fields), edit)

    def transform(self, z, turn=(0.0, 0.0, 0.0, 1.0)):
        offset = self.make("geometry_msgs/Vector3", 0.0, 0.0, z)
        return self.make("geometry_msgs/Transform", offset, self.make("geometry_msgs/Quaternion", *turn))

    def link(self, topic, parent, child, *transform):
        link = self.make("geometry_msgs/TransformStamped", self.header(1, parent), child, self.transform(*transform))
        self.add(topic, self.make("tf2_msgs/TFMessage", [link]))

    def image(self, topic, encoding, second=1, frame="rgb", shape=SHAPE, edit=bytes):
        pixels = np.full(shape, 1000 + second, np.uint16) if encoding == "16UC1" else np.ones((*shape, 3), np.uint8)
        if topic.endswith("compressed"):
            data = cv2.imencode(".png", pixels)[1].ravel()
            self.write(topic, "CompressedImage", second, frame, format=f"{encoding}; png compressed", data=data)
        else:
            layout = dict(height=shape[0], width=shape[1], is_bigendian=0, step=pixels.strides[0])
            data = pixels.view(np.uint8).ravel()
            self.write(topic, "Image", second, frame, edit, encoding=encoding, data=data, **layout)

    def info(self, topic=INFO, focal=50.0, shape=SHAPE, frame="rgb"):
        k = np.array([[focal, 0, shape[1] / 2], [0, focal, shape[0] / 2], [0, 0, 1]])
        matrices = dict(d=np.full(5, 0.01), k=k.ravel(), r=np.eye(3).ravel(), p=np.c_[k, np.zeros(3)].ravel())
        matrices = {name.upper() if self.ros1 else name: matrix for name, matrix in matrices.items()}
        roi = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        layout = dict(height=shape[0], width=shape[1], binning_x=0, binning_y=0, roi=roi)
        self.write(topic, "CameraInfo", 0, frame, distortion_model="plumb_bob", **layout, **matrices)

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
        bag.pair(1, edit=lambda data: data[:100])
        bag.pair(2, frame="ir")
        bag.image(COLOR, "rgb8", 3)
        bag.image(DEPTH, "16UC1", 3, shape=(24, 64))
        bag.pair(4)
    damaged, other_frame, other_size, good = read_bag(bag.path)
    assert f"{DEPTH} at 3000 ns is damaged" in str(damaged)
    assert "frame 'ir'" in str(other_frame)
    assert "64x24 and colour is 64x48" in str(other_size)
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
        list(read_bag(bag.path, CameraTopics(depth="/middle")))
    (frame,) = read_bag(bag.path, CameraTopics("right/image_rect/compressed"))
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
    with pytest.raises(ClutterError, match=r"--sync-tolerance.*2\.000 s apart"):
        list(read_bag(bag.path))
    assert [frame.depth[0, 0] for frame in read_bag(bag.path, tolerance=2.5)] == [1003]


def middle_reading(path):
    (frame,) = read_bag(path)
    assert not isinstance(frame, ClutterError), frame
    return frame.depth[24, 32]


def unaligned_pair(bag):
    bag.info()
    bag.info("/camera/depth/camera_info", focal=30.0, frame="ir")
    bag.pair(1, frame="ir")


@pytest.mark.parametrize("topic", ["/tf_static", "/tf"])
def test_unaligned_depth_is_registered_by_the_bags_tf(tmp_path, topic):
    flipped = (1.0, 0.0, 0.0, 0.0)
    with Recorder(tmp_path) as bag:
        unaligned_pair(bag)
        for z in (1.0, 2.0):
            bag.link("/tf", "world", "body", z)
        bag.link(topic, "body", "rgb", 0.05, flipped)
        bag.link(topic, "/body", "mount", 0.01, flipped)
        bag.link("/tf_static", "mount", "ir", 0.02)
    assert middle_reading(bag.path) == pytest.approx(1.001 + 0.02 + 0.04)


def test_cameras_that_move_against_each_other_are_refused(tmp_path):
    with Recorder(tmp_path) as bag:
        unaligned_pair(bag)
        for z in (0.01, 0.02):
            bag.link("/tf", "rgb", "ir", z)
    assert "transform between the two cameras is unknown" in str(*read_bag(bag.path))


def test_unaligned_depth_is_registered_by_the_realsense_drivers_extrinsics(tmp_path):
    with Recorder(tmp_path) as bag:
        unaligned_pair(bag)
        kind = "realsense2_camera_msgs/msg/Extrinsics"
        bag.types.register(get_types_from_msg("float64[9] rotation\nfloat64[3] translation", kind))
        bag.add("/camera/extrinsics/depth_to_color", bag.types.types[kind](np.eye(3).ravel(), np.array([0, 0, 0.03])))
    assert middle_reading(bag.path) == pytest.approx(1.031)


def test_a_realsense_viewer_recording_tells_its_own_transform_and_unit(tmp_path):
    color, depth = "/device_0/sensor_1/Color_0", "/device_0/sensor_0/Depth_0"
    with Recorder(tmp_path, "bag") as bag:
        bag.add("/device_0/sensor_0/option/Depth_Units/value", bag.make("std_msgs/Float32", 0.00025))
        for stream, focal, z, encoding in ((color, 50.0, 0.03, "rgb8"), (depth, 30.0, 0.01, "16UC1")):
            bag.info(f"{stream}/info/camera_info", focal, frame="")
            bag.add(f"{stream}/tf/0", bag.transform(z))
            bag.image(f"{stream}/image/data", encoding, frame="1", edit=lambda data: data + bytes(4))
        bag.image("/device_0/sensor_0/Infrared_1/image/data", "16UC1", frame="1")
    assert middle_reading(bag.path) == pytest.approx(1.001 / 4 + 0.02)


def test_a_stock_kinect_v1s_two_calibrations_are_told_apart(tmp_path):
    with Recorder(tmp_path) as bag:
        bag.info("/kinect/camera_info", 52.0, frame="kinect_rgb")
        bag.info("/kinect/depth/camera_info", 58.0, frame="kinect_depth")
        bag.image("/kinect/image_raw", "rgb8", 0, "")
        bag.image("/kinect/depth/image_raw", "16UC1", 1, "kinect_depth")
    (frame,) = read_bag(bag.path)
    assert (frame.camera.fx, frame.depth[24, 32], frame.depth[24, 63]) == (52, pytest.approx(1.001), 0)


def test_a_bag_of_clouds_takes_the_organised_one(tmp_path):
    camera = Camera(50, 50, 32, 24)
    data = np.dstack([camera.back_project(np.ones(SHAPE)), np.zeros(SHAPE)]).astype("<f4").view(np.uint8).ravel()
    with Recorder(tmp_path) as bag:
        fields = [bag.make("sensor_msgs/PointField", name, 4 * i, 7, 1) for i, name in enumerate([*"xyz", "rgb"])]
        for topic, (height, width) in {"/points": SHAPE, "/filtered": (1, 48 * 64)}.items():
            layout = dict(height=height, width=width, point_step=16, row_step=16 * width, is_bigendian=False)
            bag.write(topic, "PointCloud2", 1, "rgb", fields=fields, data=data, is_dense=True, **layout)
    assert [frame.camera for frame in read_bag(bag.path)] == [camera]
    assert "unorganised" in str(*read_bag(bag.path, CameraTopics(cloud="/filtered")))


def long_recording(folder, storage="mcap"):
    """Of 12 frames, in several chunks."""
    with Recorder(folder, storage) as bag:
        bag.info(shape=(240, 320))
        for second in range(1, 13):
            bag.pair(second, shape=(240, 320))
    return next(bag.path.glob(f"*.{storage}"))


def frames_and_faults(path):
    items = list(read_bag(path))
    faults = [str(item) for item in items if isinstance(item, ClutterError)]
    return [item.depth[0, 0] - 1000 for item in items if not isinstance(item, ClutterError)], " ".join(faults)


@pytest.mark.parametrize("storage", ["mcap", "db3"])
@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_text("")])
def test_a_folder_without_metadata(tmp_path, storage, spoil):
    folder = long_recording(tmp_path, storage).parent
    spoil(folder / "metadata.yaml")
    assert is_bag(folder) and frames_and_faults(folder) == (list(range(1, 13)), "")


@pytest.mark.parametrize(("kept", "fewest"), [(0.4, 2), (0.75, 7), (0.99999, 12)])
def test_a_recording_that_was_cut_off_gives_its_frames_and_a_fault(tmp_path, kept, fewest):
    file = long_recording(tmp_path)
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    seconds, faults = frames_and_faults(file.parent)
    assert seconds[:fewest] == list(range(1, fewest + 1)) and "was cut off" in faults


def test_messages_that_damage_hides_are_counted(tmp_path):
    file = long_recording(tmp_path)
    data, size = bytearray(file.read_bytes()), 240 * 320 * 2
    start = data.index(b"16UC1", len(data) // 2)
    record = next(at for at in range(start, 0, -1) if data[at] == 5 and data[at + 3] == size >> 16)
    data[record] = 0x80  # a kind of record that readers skip
    file.write_bytes(data)
    for path in (file, file.parent):
        seconds, faults = frames_and_faults(path)
        assert len(seconds) == 11 and f"1 messages that it lists on {DEPTH} are missing" in faults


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
