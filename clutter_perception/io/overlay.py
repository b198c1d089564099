"""A scene drawn on its colour image: tinted objects in their cuboids, orange clutter, striped unknown, and grasps."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..geometry.boxes import CORNER_SIGNS, EDGES
from ..geometry.camera import Camera
from ..geometry.cuboid import Cuboid
from ..grasping.gripper import Grasp, Gripper, best_of_each
from ..scene import Scene

Color = tuple[int, int, int]

# Clutter keeps only its brightness: a mere tint would turn green things olive, and blue things grey.
_CLUTTER_RAMP = np.linspace((190, 60, -20), (350, 200, 40), 256).clip(0, 255).astype(np.uint8)[:, None]
STRUCTURE_RGB = (170, 190, 215)
# No orange, and nothing near it: that is clutter's.
OBJECT_RGB = (
    (0, 200, 255),
    (80, 230, 90),
    (255, 80, 200),
    (70, 120, 255),
    (0, 235, 190),
    (185, 110, 255),
    (190, 240, 50),
    (255, 130, 170),
    (130, 215, 255),
    (20, 175, 110),
)
UNKNOWN_RGB = (235, 30, 50)
_STRIPE_PERIOD_PX = 8
_INK_RGB = (20, 24, 32)
_TINT, _STRUCTURE_TINT = 0.4, 0.22
_STRUCTURE_SHADES = (
    (120, 160, 230),
    (190, 190, 200),
    (130, 200, 200),
    (170, 150, 215),
)  # tell neighbouring slabs apart
_BEST_GRASP_RGB, _GRASP_RGB = (255, 240, 0), (255, 255, 255)
_REFERENCE_HEIGHT_PX = 480  # strokes and text grow with larger images
_NEAR_M = 0.02
_POINTS_PER_EDGE = 17  # a lens bends straight edges
_VIEW_MARGIN = 1.1  # beyond the image, a distortion polynomial folds points back into it
_SUBPIXEL_BITS = 4
_TAG_STEP_PX = 8
_TAGGED_SHARE = 0.02  # of the image: smaller pieces of structure show no id
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.45


def cuboid_color(cuboid: Cuboid) -> Color:
    return STRUCTURE_RGB if cuboid.kind == "structure" else OBJECT_RGB[(cuboid.id - 1) % len(OBJECT_RGB)]


def grasp_color(rank: int) -> Color:
    return _GRASP_RGB if rank else _BEST_GRASP_RGB


def _tinted(rgb: np.ndarray, scene: Scene) -> np.ndarray:
    image = rgb.copy()
    for kind, palette, share in (("object", OBJECT_RGB, _TINT), ("structure", _STRUCTURE_SHADES, _STRUCTURE_TINT)):
        ids = np.array([cuboid.id for cuboid in scene.cuboids if cuboid.kind == kind], int)
        colors, slots = np.zeros((256, 1, 3), np.uint8), np.zeros(np.iinfo(np.uint16).max + 1, np.uint8)
        colors[1 : len(palette) + 1, 0], slots[ids] = palette, 1 + (ids - 1) % len(palette)
        slot = slots.take(scene.instances)
        paint = cv2.LUT(cv2.merge([slot] * 3), colors)
        image = cv2.copyTo(cv2.addWeighted(rgb, 1 - share, paint, share, 0), slot, image)
    orange = cv2.LUT(cv2.merge([cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)] * 3), _CLUTTER_RAMP)
    image = np.asarray(cv2.copyTo(orange, scene.clutter.view(np.uint8), image))
    rows, columns = np.divmod(np.flatnonzero(scene.unknown), rgb.shape[1])
    striped = (rows + columns) % _STRIPE_PERIOD_PX < _STRIPE_PERIOD_PX // 2
    image[rows[striped], columns[striped]] = UNKNOWN_RGB
    return image


def _view_planes(camera: Camera, shape: tuple[int, ...]) -> np.ndarray:
    """(5, 4) planes whose positive sides enclose what the camera sees."""
    x, y = camera.rays(shape)
    wide, tall = (_VIEW_MARGIN * np.abs(border).max() for border in (x[:, [0, -1]], y[[0, -1]]))
    return np.array([[0, 0, 1, -_NEAR_M], [1, 0, wide, 0], [-1, 0, wide, 0], [0, 1, tall, 0], [0, -1, tall, 0]])


def _edges(cuboid: Cuboid, camera: Camera, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, P, 2) pixels along the parts of the edges that are in view, and (N,) whether each faces the camera."""
    start, end = cuboid.corners[EDGES.T]
    before, after = (points @ planes[:, :3].T + planes[:, 3] for points in (start, end))
    crossing = before / np.where(before == after, 1, before - after)
    first, last = np.where(before < 0, crossing, 0).max(1), np.where(after < 0, crossing, 1).min(1)
    seen = (first < last) & ~((before < 0) & (after < 0)).any(1)
    shares = np.linspace(first[seen], last[seen], _POINTS_PER_EDGE if camera.distortion else 2, axis=1)
    points = start[seen, None] + shares[..., None] * (end - start)[seen, None]
    faces = CORNER_SIGNS[EDGES[seen]].mean(1)  # the signs of the two faces that meet there
    facing = (faces * (np.negative(cuboid.center) @ cuboid.axes) > np.divide(cuboid.size, 2)).any(1)
    return camera.project(points.reshape(-1, 3)).reshape(*shares.shape, 2), facing


def _stroke(image: np.ndarray, lines: np.ndarray, color: Color, width: int) -> None:
    fixed = np.rint(lines * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(image, list(fixed), False, color, width, cv2.LINE_AA, _SUBPIXEL_BITS)


def _tag(image: np.ndarray, text: str, at: np.ndarray, color: Color, scale: int) -> None:
    (width, height), _ = cv2.getTextSize(text, _FONT, _FONT_SCALE * scale, scale)
    pad = 3 * scale
    x = int(np.clip(at[0] - width / 2, pad, image.shape[1] - width - pad))
    y = int(np.clip(at[1] - pad, height + pad, image.shape[0] - pad))
    cv2.rectangle(image, (x - pad, y - height - pad), (x + width + pad, y + pad), color, cv2.FILLED)
    cv2.putText(image, text, (x, y), _FONT, _FONT_SCALE * scale, _INK_RGB, scale, cv2.LINE_AA)


def _scale(image: np.ndarray) -> int:
    return max(1, round(min(image.shape[:2]) / _REFERENCE_HEIGHT_PX))


def draw_overlay(rgb: np.ndarray, scene: Scene, camera: Camera) -> np.ndarray:
    """A new (H, W, 3) uint8 RGB image. Objects get the front edges of their cuboids; structure gets only a tint."""
    image, planes, scale = _tinted(rgb, scene), _view_planes(camera, rgb.shape), _scale(rgb)
    tags = []
    for cuboid in sorted(scene.cuboids, key=lambda cuboid: (cuboid.kind == "object", -cuboid.center[2])):
        if cuboid.kind == "structure":
            rows, columns = np.nonzero(scene.instances[::_TAG_STEP_PX, ::_TAG_STEP_PX] == cuboid.id)
            if len(rows) * _TAG_STEP_PX**2 > _TAGGED_SHARE * scene.instances.size:
                # Its id goes low on its own pixels, away from what stands on it.
                spot = np.argmin(np.hypot(rows - np.percentile(rows, 90), columns - np.median(columns)))
                tags.append((cuboid, _TAG_STEP_PX * np.array([columns[spot], rows[spot]])))
            continue
        lines, facing = _edges(cuboid, camera, planes)
        if len(lines):
            _stroke(image, lines[facing], cuboid_color(cuboid), 2 * scale)
            points = lines.reshape(-1, 2)
            tags.append((cuboid, points[points[:, 1].argmin()]))
    for cuboid, at in tags:
        _tag(image, str(cuboid.id), at, cuboid_color(cuboid), scale)
    return image


def draw_grasps(image: np.ndarray, grasps: Sequence[Grasp], gripper: Gripper, camera: Camera) -> None:
    """Draw the best grasp on each object into an RGB image: the best of all in yellow, and the others in white."""
    scale = _scale(image)
    for rank, grasp in reversed(list(enumerate(best_of_each(grasps)))):
        ends = grasp.pose.transform(gripper.sketch(grasp.opening))
        lines = camera.project(ends[(ends[..., 2] > _NEAR_M).all(axis=1)].reshape(-1, 3)).reshape(-1, 2, 2)
        width = scale if rank else 3 * scale
        _stroke(image, lines, _INK_RGB, width + 2 * scale)
        _stroke(image, lines, grasp_color(rank), width)
