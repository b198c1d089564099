import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception.geometry.boxes import Boxes
from clutter_perception.hypotheses.completion import complete, offsets_to
from clutter_perception.hypotheses.groups import Groups, shortlist
from clutter_perception.hypotheses.hierarchy import stable_nodes


def test_the_hierarchy_is_nested_and_holds_each_planted_object():
    rng = np.random.default_rng(0)
    index = np.arange(64).reshape(8, 8)
    pairs = np.vstack(
        [np.c_[index[:, :-1].ravel(), index[:, 1:].ravel()], np.c_[index[:-1].ravel(), index[1:].ravel()]]
    )
    for _ in range(20):
        row, column = rng.integers(2, 7, 2)
        thing = 2 * (index.ravel() // 8 < row) + (index.ravel() % 8 < column)
        same = np.where(thing[pairs[:, 0]] == thing[pairs[:, 1]], 0.7, 0.1) + rng.uniform(0, 0.25, len(pairs))
        listed, starts = stable_nodes(
            np.full(64, 30.0), pairs, np.full(len(pairs), 6.0), same, np.zeros(64, np.float32)
        )
        nodes = [frozenset(part.tolist()) for part in np.split(listed, starts[1:-1])]
        assert all(frozenset(np.flatnonzero(thing == k).tolist()) in nodes for k in range(4))
        assert all(a <= b or b <= a or not a & b for a in nodes for b in nodes)


def test_a_lesser_object_is_shortlisted_before_a_third_copy_of_a_good_one():
    groups = Groups(np.array([0, 0, 0, 1]), np.arange(5), np.zeros(4, np.int64))
    assert shortlist(groups, np.ones(2), np.array([0.9, 0.89, 0.88, 0.7]), 3, 0.1).tolist() == [0, 1, 3]


def test_the_offsets_that_training_asks_for_complete_a_box_to_its_target():
    rng = np.random.default_rng(1)
    axes = Rotation.from_rotvec(rng.normal(size=(40, 3))).as_matrix()
    seen, target = (Boxes.of(axes, rng.normal(size=(40, 3)), rng.uniform(0.1, 1, (40, 3))) for _ in range(2))
    described = {"scale": rng.uniform(0.1, 2, 40), "support_gap": rng.normal(size=40), "tilt": rng.choice([0, 0.3], 40)}
    assert np.allclose(complete(seen, offsets_to(seen, target, described), described).corners, target.corners)
