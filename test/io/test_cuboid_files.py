import json

import pytest

from clutter_perception import ClutterError, Cuboid
from clutter_perception.io.cuboid_files import NO_ID, read_cuboids, write_cuboids

ENTRY = {"center": [0, 0.5, 2], "size": [1, 2, 3], "orientation": [0, 0, 0, 1], "label": "café"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_annotation_is_an_object_by_default(tmp_path, encoding):
    (tmp_path / "a.json").write_text(json.dumps([ENTRY], ensure_ascii=False, indent="\t"), encoding)
    expected = Cuboid(NO_ID, "object", 1.0, (0, 0.5, 2), (1, 2, 3), (0, 0, 0, 1))
    assert read_cuboids(tmp_path / "a.json") == ([expected], False)


@pytest.mark.parametrize("count", [0, 1, 3])
def test_results_read_back_exactly(tmp_path, count):
    cuboids = [Cuboid(i + 1, "structure", 1 / 3, (0.1, 0.2, 1 / 7), (1, 2, 3), (0, 0.6, 0, 0.8)) for i in range(count)]
    write_cuboids(tmp_path / "a.json", cuboids)
    assert read_cuboids(tmp_path / "a.json") == (cuboids, count > 0)


@pytest.mark.parametrize(
    "change",
    [
        {"center": [0, 1]},
        {"center": None},
        {"center": [0, 500, 2000]},
        {"size": [1, float("nan"), 1]},
        {"size": [1, "2", 1]},
        {"size": [1, 0, 1]},
        {"orientation": [0, 0, 0, 0]},
        {"kind": "wall"},
        {"id": 70000},
        {"id": 7},
        {"score": 90},
    ],
)
def test_a_bad_cuboid_is_named_with_its_field(tmp_path, change):
    (tmp_path / "a.json").write_text(json.dumps([ENTRY | {"id": 7}, ENTRY | change]))
    with pytest.raises(ClutterError, match=f'a.json: cuboid 2: "{next(iter(change))}"'):
        read_cuboids(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("text", "cause"), [("", "empty"), ("{}", "one list"), ("[1]", "cuboid 1"), ("[\n{,}]", "line 2")]
)
def test_a_file_that_is_no_list_of_cuboids_is_refused(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(ClutterError, match=f"a.json: .*{cause}"):
        read_cuboids(tmp_path / "a.json")
