"""A scene drawn on its colour image: tinted instances, orange clutter, striped unknown, and cuboids with ids."""

import cv2
import numpy as np

from ..geometry.boxes import CORNER_SIGNS, EDGES
from ..geometry.camera import Camera
from ..geometry.cuboid import Cuboid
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
_TINT = 0.4
_REFERENCE_HEIGHT_PX = 480  # strokes and text grow with larger images
_NEAR_M = 0.02
_POINTS_PER_EDGE = 17  # a lens bends straight edges
_VIEW_MARGIN = 1.1  # beyond the image, a distortion polynomial folds points back into it
_SUBPIXEL_BITS = 4
_TAG_STEP_PX = 8
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.45


def cuboid_color(cuboid: Cuboid) -> Color:
    return STRUCTURE_RGB if cuboid.kind == "structure" else OBJECT_RGB[(cuboid.id - 1) % len(OBJECT_RGB)]


def _tinted(rgb: np.ndarray, scene: Scene) -> np.ndarray:
    objects = [cuboid for cuboid in scene.cuboids if cuboid.kind == "object"]
    colors = np.zeros((256, 1, 3), np.uint8)
    colors[1 : len(OBJECT_RGB) + 1, 0] = OBJECT_RGB
    slots = np.zeros(np.iinfo(np.uint16).max + 1, np.uint8)
    slots[[cuboid.id for cuboid in objects]] = [1 + OBJECT_RGB.index(cuboid_color(cuboid)) for cuboid in objects]
    slot = slots.take(scene.instances)
    paint = cv2.LUT(cv2.merge([slot] * 3), colors)
    image = cv2.copyTo(cv2.addWeighted(rgb, 1 - _TINT, paint, _TINT, 0), slot, rgb.copy())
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


def draw_overlay(rgb: np.ndarray, scene: Scene, camera: Camera) -> np.ndarray:
    """A new (H, W, 3) uint8 RGB image. Structure is drawn thinly, under the objects."""
    image, planes = _tinted(rgb, scene), _view_planes(camera, rgb.shape)
    scale = max(1, round(min(rgb.shape[:2]) / _REFERENCE_HEIGHT_PX))
    tags = []
    for cuboid in sorted(scene.cuboids, key=lambda cuboid: (cuboid.kind == "object", -cuboid.center[2])):
        (lines, facing), color = _edges(cuboid, camera, planes), cuboid_color(cuboid)
        if cuboid.kind == "structure":
            _stroke(image, lines[facing], color, scale)
            rows, columns = np.nonzero(scene.instances[::_TAG_STEP_PX, ::_TAG_STEP_PX] == cuboid.id)
            if len(rows):  # its corners are mostly out of view, so its id goes on its own pixels
                middle = np.argmin(np.hypot(rows - rows.mean(), columns - columns.mean()))
                tags.append((cuboid, _TAG_STEP_PX * np.array([columns[middle], rows[middle]])))
        elif len(lines):
            _stroke(image, lines[~facing], color, scale)
            _stroke(image, lines[facing], color, 2 * scale)
            points = lines.reshape(-1, 2)
            tags.append((cuboid, points[points[:, 1].argmin()]))
    for cuboid, at in tags:
        _tag(image, str(cuboid.id), at, cuboid_color(cuboid), scale)
    return image
