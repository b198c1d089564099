"""Datasets, their writer, and results beside or inside them."""

import json
import pickle
import shutil
import unicodedata
from dataclasses import replace

import numpy as np
import pytest

from clutter_perception import Camera, ClutterError, Cuboid, Scene
from clutter_perception.frame import Frame
from clutter_perception.io.dataset import Dataset
from clutter_perception.io.dataset_writer import DatasetWriter
from clutter_perception.io.files import write_png
from clutter_perception.io.results import Results

UPRIGHT = (0.0, 0.0, 0.0, 1.0)
LEFT = Cuboid(5, "object", 0.9, (-0.25, 0.0, 1.1), (0.2, 0.2, 0.2), UPRIGHT)
RIGHT = Cuboid(9, "object", 0.8, (0.25, 0.0, 1.1), (0.2, 0.2, 0.2), UPRIGHT)
WALL = Cuboid(2, "structure", 0.7, (0.0, 0.0, 2.0), (4.0, 4.0, 0.1), UPRIGHT)
INSTANCES = np.zeros((60, 80), np.uint16)
INSTANCES[22:38, 12:28], INSTANCES[22:38, 52:68] = LEFT.id, RIGHT.id
FRAME = Frame(
    "café 1.5",
    np.random.default_rng(0).integers(256, size=(60, 80, 3), dtype=np.uint8),
    np.where(INSTANCES, 1000, 2000).astype(np.uint16),
    Camera(80, 80, 39.5, 29.5),
    [replace(cuboid, score=1.0) for cuboid in (LEFT, RIGHT)],
    np.where(INSTANCES, 2, 1).astype(np.uint8),
    INSTANCES,
)
SCENE = Scene([LEFT, RIGHT, WALL], np.zeros((60, 80), bool), np.where(INSTANCES, INSTANCES, np.uint16(WALL.id)))


@pytest.fixture
def folder(tmp_path):
    writer = DatasetWriter(tmp_path / "my données [1]")
    for frame in (FRAME, replace(FRAME, name="other")):
        writer.write(writer.admit(frame))
    return writer.folder


def edit(path, change):
    path.write_text(json.dumps(change(json.loads(path.read_text()))))


def assert_is_the_frame(frame):
    assert (frame.name, frame.camera, frame.cuboids) == (FRAME.name, FRAME.camera, FRAME.cuboids)
    for part in ("rgb", "depth", "regions", "instances"):
        assert np.array_equal(getattr(frame, part), getattr(FRAME, part))


def test_a_written_frame_reads_back_also_in_another_process(folder):
    dataset = pickle.loads(pickle.dumps(Dataset(folder)))
    assert (dataset.names, dataset.folds) == ([FRAME.name, "other"], None)
    assert_is_the_frame(dataset.load(FRAME.name))


def test_upper_case_stray_files_and_decomposed_accents_change_nothing(folder):
    for path in list(folder.rglob("*.*")):
        stem = unicodedata.normalize("NFD", path.stem) if path.parent.name == "depth" else path.stem
        path.rename(path.with_name(stem + path.suffix.upper()))
    for stray in ("color/Thumbs.db", "color/._other.png", "depth/.DS_Store", "depth/notes.txt", "cuboids/other.json~"):
        (folder / stray).write_text("stray")
    (folder / "color" / "old.png").mkdir()
    assert Dataset(folder).names == [FRAME.name, "other"]
    assert_is_the_frame(Dataset(folder).load(FRAME.name))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "color/other.png").unlink(), "color: has no file for the frame other"),
        (lambda folder: (folder / "depth/other.png").unlink(), "depth: has no file for the frame other"),
        (lambda folder: (folder / "color/other.jpg").touch(), "other.png has the same frame name"),
        (lambda folder: write_png(folder / "depth/other.png", FRAME.depth[:30]), "is 80x30 and colour is 80x60"),
        (lambda folder: write_png(folder / "regions/other.png", FRAME.regions * 100), "region codes are 0 to 3"),
    ],
)
def test_a_bad_frame_is_named_and_the_others_load(folder, damage, cause):
    damage(folder)
    dataset = Dataset(folder)
    assert "other" in dataset.names
    with pytest.raises(ClutterError, match=cause):
        dataset.load("other")
    assert_is_the_frame(dataset.load(FRAME.name))


def test_a_frame_without_an_annotation_file_is_not_an_empty_scene(folder):
    (folder / "cuboids/other.json").unlink()
    assert Dataset(folder).load("other").cuboids is None


@pytest.mark.parametrize(
    ("folds", "cause"),
    [([["other"], ["other"]], "twice"), ([["lost"]], "no frame 'lost'"), ([[7]], "in quotes"), (["other"], "list of")],
)
def test_bad_folds_are_refused(folder, folds, cause):
    (folder / "folds.json").write_text(json.dumps(folds))
    with pytest.raises(ClutterError, match=f"folds.json: .*{cause}"):
        Dataset(folder).fold(1)


@pytest.mark.parametrize(("center", "size"), [(100, 100), (39.37, 39.37), (3.28, 3.28), (1, 100), (0.1, 0.1), (-1, 1)])
def test_annotations_in_another_unit_or_frame_are_refused(folder, center, size):
    def convert(entry):
        return entry | {"center": [x * center for x in entry["center"]], "size": [x * size for x in entry["size"]]}

    edit(folder / "cuboids/other.json", lambda entries: list(map(convert, entries)))
    with pytest.raises(ClutterError, match=r"other\.json: .*must be in metres"):
        Dataset(folder).load("other")


def test_a_hidden_cuboid_is_no_fault(folder):
    hidden = {"center": [0.75, 0, 3.3], "size": LEFT.size, "orientation": UPRIGHT}
    edit(folder / "cuboids/other.json", lambda entries: [*entries, hidden])
    assert len(Dataset(folder).load("other").cuboids) == 3


def test_cuboids_without_ids_take_the_numbers_of_their_instances(folder):
    edit(
        folder / "cuboids/other.json",
        lambda entries: [{k: v for k, v in e.items() if k != "id"} for e in entries[::-1]],
    )
    assert [cuboid.id for cuboid in Dataset(folder).load("other").cuboids] == [RIGHT.id, LEFT.id]


def test_corrected_results_serve_as_annotations(folder, tmp_path):
    Results(tmp_path / "results").write(FRAME, SCENE)
    shutil.copytree(tmp_path / "results", folder, dirs_exist_ok=True)
    frame = Dataset(folder).load(FRAME.name)
    assert frame.cuboids == SCENE.cuboids
    assert np.array_equal(frame.instances, INSTANCES)

    path = folder / "cuboids" / f"{FRAME.name}.json"
    edit(path, lambda entries: entries[1:])
    assert np.array_equal(Dataset(folder).load(FRAME.name).instances, INSTANCES * (RIGHT.id == INSTANCES))

    edit(path, lambda entries: [*entries, {"center": LEFT.center, "size": LEFT.size, "orientation": UPRIGHT}])
    frame = Dataset(folder).load(FRAME.name)
    assert np.array_equal(frame.instances == frame.cuboids[-1].id, LEFT.id == INSTANCES)


def test_results_read_back_and_drop_an_earlier_overlay(tmp_path):
    results, scene = Results(tmp_path), replace(SCENE, clutter=FRAME.rgb[..., 0] > 99)
    results.write(FRAME, SCENE, overlay=True)
    results.write(FRAME, scene)
    read = results.read(FRAME)
    assert read.cuboids == scene.cuboids
    assert np.array_equal(read.clutter, scene.clutter) and np.array_equal(read.instances, scene.instances)
    assert not results.path("overlay", FRAME.name).exists()


def linked_folder(folder, out):
    out.symlink_to(folder)


def linked_part(folder, out):
    out.mkdir()
    (out / "clutter").symlink_to(folder / "regions")


def annotations_kept_in_results(folder, out):
    out.mkdir()
    (folder / "cuboids").rename(out / "cuboids")
    (folder / "cuboids").symlink_to(out / "cuboids")


def one_annotation_kept_in_results(folder, out):
    (out / "cuboids").mkdir(parents=True)
    (folder / "cuboids/other.json").rename(out / "cuboids/other.json")
    (folder / "cuboids/other.json").symlink_to(out / "cuboids/other.json")


@pytest.mark.parametrize(
    "arrange",
    [linked_folder, linked_part, annotations_kept_in_results, one_annotation_kept_in_results, shutil.copytree],
)
def test_results_never_go_where_annotations_are(folder, tmp_path, arrange):
    arrange(folder, tmp_path / "out")
    with pytest.raises(ClutterError, match="would replace a dataset's files"):
        Results(tmp_path / "out").prepare([Dataset(folder)])


def test_results_may_go_into_a_subfolder_of_the_dataset(folder):
    Results(folder / "results").prepare([Dataset(folder)])
    assert (folder / "results" / "cuboids").is_dir()


def test_the_writer_keeps_one_camera_and_spares_an_existing_folder(folder, tmp_path):
    with pytest.raises(ClutterError, match="not empty"):
        DatasetWriter(folder)
    writer = DatasetWriter(tmp_path / "new")
    writer.admit(FRAME)
    assert "the camera changed" in str(writer.admit(replace(FRAME, camera=Camera(90, 90, 39.5, 29.5))))


def test_the_writer_stores_float_depth_as_millimetres(tmp_path):
    writer, metres = DatasetWriter(tmp_path), np.full((60, 80), 1.2346, np.float32)
    metres[0, :3] = np.nan, np.inf, 70.0
    writer.write(writer.admit(replace(FRAME, depth=metres)))
    assert Dataset(tmp_path).load(FRAME.name).depth[0, :4].tolist() == [0, 0, 0, 1235]
