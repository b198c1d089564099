import cv2
import numpy as np
import pytest
from rosbags.rosbag1 import Writer
from rosbags.typesys import Stores, get_typestore

from clutter_perception import Detector
from clutter_perception.io.dataset import Dataset
from clutter_perception.io.results import Results


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def one_frame(dataset, name="000000"):
    color, depth = (dataset / part / f"{name}.png" for part in ("color", "depth"))
    return "--color", color, "--depth", depth, "--camera", dataset / "camera_info.yaml"


@pytest.fixture
def bag(rendered, tmp_path):
    store, dataset = get_typestore(Stores.ROS1_NOETIC), Dataset(rendered)
    topics = {"/rgb/image_raw": "Image", "/depth_registered/image_raw": "Image", "/rgb/camera_info": "CameraInfo"}
    with Writer(tmp_path / "scenes.bag") as writer:
        kinds = [f"sensor_msgs/msg/{kind}" for kind in topics.values()]
        connections = [writer.add_connection(*each, typestore=store) for each in zip(topics, kinds, strict=True)]
        for second, frame in enumerate(map(dataset.load, dataset.names), 1):
            stamp = store.types["builtin_interfaces/msg/Time"](second, 0)
            start = (store.types["std_msgs/msg/Header"](0, stamp, "rgb"), *frame.depth.shape)
            k, roi = frame.camera.matrix, store.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
            fields = [
                ("rgb8", 0, frame.rgb.strides[0], frame.rgb.ravel()),
                ("16UC1", 0, frame.depth.strides[0], frame.depth.view(np.uint8).ravel()),
                ("plumb_bob", np.zeros(5), k.ravel(), np.eye(3).ravel(), (k @ np.eye(3, 4)).ravel(), 0, 0, roi),
            ]
            for connection, kind, rest in zip(connections, kinds, fields, strict=True):
                writer.write(connection, second, store.serialize_ros1(store.types[kind](*start, *rest), kind))
    return tmp_path / "scenes.bag"


def test_a_folder_gives_what_the_api_gives(run, rendered, tmp_path):
    run("detect", rendered, "--out", tmp_path, "--overlay", "--up", 0, -1, -1, "--set", "depth.max=1.5")
    dataset, detector = Dataset(rendered), Detector()
    detector.config = detector.config.updated({"depth.max": 1.5})
    for frame in map(dataset.load, dataset.names):
        written, scene = (
            Results(tmp_path).read(frame),
            detector.detect(frame.rgb, frame.depth, frame.camera, (0, -1, -1)),
        )
        assert written.cuboids == scene.cuboids
        assert np.array_equal(written.instances, scene.instances)
        assert np.array_equal(cv2.imread(str(tmp_path / "clutter" / f"{frame.name}.png"), -1), 255 * scene.clutter)
    assert len(contents(tmp_path)) == 5 * len(dataset.names)


def test_single_files_and_another_depth_scale_give_the_same(run, dataset, tmp_path):
    run("detect", dataset, "--out", tmp_path / "folder")
    depth = dataset / "depth" / "000000.png"
    depth.write_bytes(cv2.imencode(".png", cv2.imdecode(np.fromfile(depth, np.uint8), -1) * 5)[1])
    run("detect", *one_frame(dataset), "--depth-scale", 5000, "--out", tmp_path / "single")
    assert len(contents(tmp_path / "single")) == 4
    assert contents(tmp_path / "single").items() <= contents(tmp_path / "folder").items()


def test_a_bag_and_the_dataset_extracted_from_it_give_the_same(run, bag, tmp_path):
    run("detect", bag, "--out", tmp_path / "direct")
    run("extract", bag, "--out", tmp_path / "frames", "--every", 2)
    run("detect", tmp_path / "frames", "--out", tmp_path / "extracted")
    assert (len(contents(tmp_path / "direct")), len(contents(tmp_path / "extracted"))) == (16, 8)
    assert contents(tmp_path / "extracted").items() <= contents(tmp_path / "direct").items()
    assert "not empty" in run("extract", bag, "--out", tmp_path / "frames", status=1)


def test_bad_frames_do_not_end_the_batch_and_show_in_the_status(run, dataset, tmp_path):
    (dataset / "depth" / "000000.png").write_text("damaged")
    (dataset / "color" / "000002.png").unlink()
    (dataset / "cuboids" / "000001.json").write_text("detection does not read annotations")
    output = run("detect", dataset, "--out", tmp_path / "out", status=1)
    assert "000000.png: not an image" in output and "frame 000002" in output and "2 of 4 frames failed" in output
    assert sorted(path.stem for path in (tmp_path / "out" / "cuboids").iterdir()) == ["000001", "000003"]


def test_four_numbers_serve_as_the_calibration(run, rendered, tmp_path):
    run("detect", *one_frame(rendered), "--out", tmp_path / "file")
    for numbers in (["300,300,159.5,119.5"], [300, 300, 159.5, 119.5]):
        run("detect", *one_frame(rendered)[:-1], *numbers, "--out", tmp_path / str(len(numbers)))
        assert contents(tmp_path / str(len(numbers))) == contents(tmp_path / "file")


def test_a_frame_that_fails_keeps_no_result_of_an_earlier_run(run, dataset, bag, tmp_path):
    out = tmp_path / "out"
    run("detect", dataset, "--out", out)
    run("detect", bag, "--out", out)
    for name in ("000000", "000001"):
        (dataset / "depth" / f"{name}.png").write_text("damaged")
    run("detect", *one_frame(dataset), "--out", out, status=1)
    assert not list(out.glob("*/000000.*")) and list(out.glob("*/000001.*"))
    run("detect", dataset, "--out", out, status=1)
    bag.write_bytes(bag.read_bytes().replace(b"rgb8", b"junk", 1))
    run("detect", bag, "--out", out, status=1)
    assert {path.stem for path in contents(out)} == {"000002", "000003", "00000001", "00000002", "00000003"}


def test_no_command_writes_results_over_annotations(run, dataset, bag):
    before = contents(dataset)
    detections = [["detect", dataset], ["detect", bag], ["detect", *one_frame(dataset)], ["demo"]]
    for command in (*detections, ["evaluate", dataset, "--folds"], ["evaluate", dataset, "--keep-results"]):
        assert "would replace a dataset's files" in run(*command, "--out", dataset / "color" / "..", status=1)
    assert contents(dataset) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give a dataset folder"),
        (["nowhere"], "no such folder or file"),
        (["color"], "no known kind"),
        (["folds.json"], "no known kind of input. Give a dataset folder"),
        ([".", "--color", "a.png"], "--color cannot be used"),
        ([".", "--color-topic", "/rgb"], "without a bag"),
        ([".", "--model", "folds.json"], "folds.json"),
        ([".", "--up", 0, 0, 0], "--up"),
        ([".", "--depth-scale", 0], "--depth-scale"),
        ([".", "--camera", "525,525"], "smallest file"),
        ([".", "--depth-to-color", "-25", "0", "0"], "give it in metres"),
    ],
)
def test_a_known_error_is_one_line(run, rendered, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(rendered)
    (line,) = run("detect", *arguments, "--out", tmp_path, status=1).splitlines()
    assert cause in line
