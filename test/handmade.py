"""Scenes of exact boxes, small enough to reason about. The world's z points up, and the table's top is at z = 0."""

import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception import Camera
from clutter_perception.geometry.boxes import Boxes
from clutter_perception.geometry.pose import Pose
from clutter_perception.hypotheses.groups import groups_by_label
from clutter_perception.surfaces.grid import lab_planes, layout, sample_colour, sample_depth
from clutter_perception.surfaces.room import find_room
from clutter_perception.surfaces.segmentation import Cells, find_surfaces

CAMERA, SHAPE = Camera(525, 525, 319.5, 239.5), (480, 640)


def block(low, high):
    return Boxes.from_bounds(np.eye(3), low, high)


TABLE = block((-0.9, -0.6, -0.03), (0.9, 0.9, 0))


class View:
    """The blocks from 0.8 m away, `pitch` degrees below the horizon, each in its own colour."""

    def __init__(self, blocks, pitch=50, yaw=25, disturb=lambda metres: metres):
        rotation = Rotation.from_euler("xz", [-90 - pitch, yaw], degrees=True).as_matrix()
        self.to_world = Pose(rotation, -0.8 * rotation[:, 2])
        self.up, self.boxes = rotation[2], Boxes.concatenate(blocks).transformed(self.to_world.inverse())
        self.rays, (low, high) = CAMERA.rays(SHAPE), self.boxes.bounds
        directions = np.einsum("kij,jhw->kihw", self.boxes.axes, np.vstack([self.rays, np.ones((1, *SHAPE))])) + 1e-12
        first, second = low[..., None, None] / directions, high[..., None, None] / directions
        enter, leave = np.minimum(first, second).max(axis=1), np.maximum(first, second).min(axis=1)
        depths = np.where((enter > 0) & (enter < leave), enter, np.inf)
        self.block = depths.argmin(axis=0)
        self.metres = np.float32(disturb(np.nan_to_num(depths.min(axis=0), posinf=0)))
        self.rgb = np.random.default_rng(0).integers(0, 256, (len(blocks), 3), np.uint8)[self.block]

        grid = sample_depth(self.metres, CAMERA)
        self.surfaces = find_surfaces(Cells.of(grid, lab_planes(sample_colour(self.rgb, CAMERA))))
        self.room, self.layout = find_room(self.surfaces, self.up), layout(CAMERA, SHAPE)
        self.cell_block = self.block[self.layout.rows.round().astype(int), self.layout.columns.round().astype(int)]
        votes, labels = np.zeros((len(self.surfaces.face), len(blocks))), self.surfaces.labels
        np.add.at(votes, (labels[labels >= 0], self.cell_block[labels >= 0]), 1)
        self.patch_block = votes.argmax(axis=1)

    def groups(self):
        """One for each block but the first."""
        return groups_by_label(self.patch_block - 1, len(self.boxes) - 1)

    def extent(self, boxes):
        """The least and the greatest world coordinates of boxes in the optical frame."""
        corners = boxes.transformed(self.to_world).corners
        return np.stack([corners.min(axis=-2), corners.max(axis=-2)], axis=-2)
