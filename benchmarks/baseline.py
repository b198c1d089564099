"""The plane-and-cluster pipeline in Open3D: remove planes, cluster the rest, fit upright boxes.

Unlike the detector, it is told which kind of scene it sees, and it returns no images.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import open3d as o3d
from scipy.spatial.transform import Rotation

from clutter_perception import Camera, Cuboid


@dataclass(frozen=True)
class Tuning:
    voxel_m: float
    tolerance_m: float  # of a plane's points
    planes: int  # the most to look for
    reach_voxels: float  # between neighbours in a cluster
    fewest_points: int  # of a plane or a cluster


TUNINGS = {"table": Tuning(0.005, 0.008, 1, 2.0, 50), "room": Tuning(0.03, 0.06, 8, 1.5, 200)}
_IMAGE_UP = np.array([0.0, -1.0, 0.0])
_STRIDE_PX = 2
_RANSAC_POINTS, _RANSAC_ROUNDS = 3, 100
_MAX_SHARE_BEHIND = 0.05  # a plane with so little behind it bounds the scene
_MIN_FLOOR_COSINE = 0.8
_CORE_NEIGHBOURS = 5
_MM_PER_METRE = 1000
_THINNEST_M = 1e-3


def _upright_box(number: int, score: float, points: np.ndarray, up: np.ndarray, floor: float) -> Cuboid:
    """The smallest box around the points; it stands on the floor, where one was found."""
    level = Rotation.align_vectors([up], [[0, 0, 1]])[0].as_matrix()
    heading = cv2.minAreaRect((points @ level)[:, :2].astype(np.float32) * _MM_PER_METRE)[2]
    axes = level @ Rotation.from_euler("z", heading, degrees=True).as_matrix()
    low, high = (points @ axes).min(0), (points @ axes).max(0)
    low[2] = min(low[2], floor)
    return Cuboid.from_axes(number, "object", score, axes @ (low + high) / 2, np.maximum(high - low, _THINNEST_M), axes)


def _remove_planes(cloud: o3d.geometry.PointCloud, tuning: Tuning) -> tuple[np.ndarray, np.ndarray, float]:
    """The indices of the points that are left, the up direction, and the floor's height along it."""
    points = np.asarray(cloud.points)
    left, untried = np.ones(len(points), bool), np.ones(len(points), bool)
    up, floor, only_one = _IMAGE_UP, np.inf, tuning.planes == 1
    for _ in range(tuning.planes):
        if untried.sum() < tuning.fewest_points:
            break
        candidates = cloud.select_by_index(np.flatnonzero(untried))
        plane, _ = candidates.segment_plane(tuning.tolerance_m, _RANSAC_POINTS, _RANSAC_ROUNDS)
        plane = plane * np.sign(plane[3])
        height = points @ plane[:3] + plane[3]
        untried &= np.abs(height) > tuning.tolerance_m
        if only_one or (height < -2 * tuning.tolerance_m).mean() < _MAX_SHARE_BEHIND:
            left &= height > tuning.tolerance_m
            if floor == np.inf and (only_one or plane[:3] @ _IMAGE_UP > _MIN_FLOOR_COSINE):
                up, floor = plane[:3], -plane[3]
    return np.flatnonzero(left), up, floor


def seed(value: int = 0) -> None:
    o3d.utility.random.seed(value)


def detect(depth: np.ndarray, camera: Camera, tuning: Tuning) -> list[Cuboid]:
    """`depth` is uint16 millimetres or float32 metres."""
    height, width = depth.shape
    lens = o3d.camera.PinholeCameraIntrinsic(width, height, camera.fx, camera.fy, camera.cx, camera.cy)
    cloud = o3d.geometry.PointCloud.create_from_depth_image(o3d.geometry.Image(depth), lens, stride=_STRIDE_PX)
    cloud = cloud.voxel_down_sample(tuning.voxel_m)
    points = np.asarray(cloud.points)
    left, up, floor = _remove_planes(cloud, tuning)
    reach = tuning.reach_voxels * tuning.voxel_m
    clusters = np.asarray(cloud.select_by_index(left).cluster_dbscan(reach, _CORE_NEIGHBOURS), int)
    large = np.flatnonzero(np.bincount(clusters[clusters >= 0]) >= tuning.fewest_points)
    groups = (points[left[clusters == cluster]] for cluster in large)
    return [_upright_box(number, len(group) / len(points), group, up, floor) for number, group in enumerate(groups, 1)]
