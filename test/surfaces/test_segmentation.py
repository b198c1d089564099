import numpy as np
import pytest
from sklearn.cluster import DBSCAN

from clutter_perception import Camera
from clutter_perception.frame import to_metres
from clutter_perception.surfaces.graph import dbscan
from clutter_perception.surfaces.grid import lab_planes, sample_colour, sample_depth
from clutter_perception.surfaces.normals import estimate_normals
from clutter_perception.surfaces.segmentation import Cells, find_surfaces
from clutter_perception.training.rendering import render_scene


@pytest.mark.parametrize("distortion", [(), (-0.15, 0.03, 0, 0)])
def test_a_plane_has_its_normal_everywhere_and_is_one_face(distortion):
    rng, camera = np.random.default_rng(0), Camera(520, 530, 315, 245, distortion)
    for _ in range(4):
        normal = np.append(rng.uniform(-0.6, 0.6, 2), -1)
        normal /= np.linalg.norm(normal)
        metres = np.float32(-1 / (camera.back_project(np.ones((480, 640))) @ normal))
        grid, lab = sample_depth(metres, camera), np.full((3, 192, 256), 90, np.float32)
        assert (
            np.median(np.tensordot(normal, estimate_normals(grid.inverse_depth, grid.lens), 1)[grid.inverse_depth > 0])
            > 0.9999
        )
        faces = find_surfaces(Cells.of(grid, lab)).faces
        assert faces.cells.max() > 0.98 * faces.cells.sum()
        assert faces.normal[faces.cells.argmax()] @ normal > 0.9999


@pytest.mark.parametrize("seed", range(6))
def test_patches_partition_the_cells_with_a_reading(seed):
    frame = render_scene(seed)
    surfaces = find_surfaces(
        Cells.of(sample_depth(to_metres(frame.depth), frame.camera), lab_planes(sample_colour(frame.rgb, frame.camera)))
    )
    labels, pairs = surfaces.labels, surfaces.patches.pairs
    assert np.array_equal(labels >= 0, surfaces.grid.inverse_depth > 0)
    assert np.array_equal(np.bincount(labels[labels >= 0]), surfaces.patches.cells)
    assert (pairs[:, 0] < pairs[:, 1]).all() and len(np.unique(pairs, axis=0)) == len(pairs)
    touching = np.sort(np.c_[labels[:, :-1].ravel(), labels[:, 1:].ravel()])
    assert {(a, b) for a, b in touching.tolist() if 0 <= a < b} <= set(map(tuple, pairs.tolist()))


def test_dbscan_clusters_core_points_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    for _ in range(20):
        points, pairs = rng.uniform(0, 1, (60, 2)), np.array(np.triu_indices(60, 1)).T.copy()
        close = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1) <= 0.12
        labels, _ = dbscan(np.ones(60), pairs, close, 4.0)
        reference = DBSCAN(0.12, min_samples=4).fit(points)
        ours, theirs = labels[reference.core_sample_indices_], reference.labels_[reference.core_sample_indices_]
        assert np.array_equal(ours[:, None] == ours, theirs[:, None] == theirs)
        assert np.array_equal(np.bincount(labels)[labels] == 1, reference.labels_ < 0)
