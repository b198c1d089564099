"""A GIF of one cell being cleared: the camera's overlay on the left, and the gripper at work on the right."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from clutter_perception import Camera, Scene
from clutter_perception.frame import UNLABELLED
from clutter_perception.grasping import Grasp, Gripper
from clutter_perception.io.overlay import draw_grasps, draw_overlay
from clutter_perception.training.rendering import RenderedFrame, render
from clutter_perception.training.rendering.picking.finishes import WHITE, Finishes
from clutter_perception.training.rendering.picking.meshes import between, join
from clutter_perception.training.rendering.picking.pile import MeshBody
from clutter_perception.training.rendering.view import View, look_at

from .cell import Cell
from .loop import Tally, clear
from .methods import Method

_SIZE = (320, 240)
_SIDE_VIEW = View(Camera(400, 400, 159.5, 119.5), _SIZE, look_at(np.array([0, 0, 0.08]), 0.75, 0.9, 0.0, 0.45))
_MIDDLE = np.s_[60:420, 80:560]  # of the camera's image
_FRAME_MS, _PAUSE_MS, _EVERY = 90, 700, 2
_COLOURS = 128


class Animation:
    def __init__(self, cell: Cell, gripper: Gripper) -> None:
        self._cell, self._gripper = cell, gripper
        self._paint = Finishes(np.random.default_rng(0)).plain(WHITE)
        self._overlay, self._moves = np.zeros((*_SIZE[::-1], 3), np.uint8), 0
        self._frames: list[tuple[np.ndarray, int]] = []

    def record(self, method: Method, path: Path) -> None:
        self._cell.physics.on_frame = self._on_move
        clear(self._cell, method, self._gripper, Tally(), self._on_grasp)
        self._add(2 * _PAUSE_MS)
        images, durations = zip(*self._frames, strict=True)
        # With one palette and no dithering, what stands still costs no bytes.
        palette = Image.fromarray(np.vstack(images[:: len(images) // 12 + 1])).quantize(_COLOURS, Image.FASTOCTREE)
        first, *rest = (Image.fromarray(each).quantize(palette=palette, dither=Image.Dither.NONE) for each in images)
        path.parent.mkdir(parents=True, exist_ok=True)
        first.save(path, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)

    def _on_grasp(self, frame: RenderedFrame, scene: Scene, grasp: Grasp) -> None:
        image = draw_overlay(render(self._cell.described(), noise=False).rgb, scene, frame.camera)
        draw_grasps(image, [grasp], self._gripper, frame.camera)
        self._overlay = cv2.resize(image[_MIDDLE], _SIZE, interpolation=cv2.INTER_AREA)
        self._add(_PAUSE_MS)

    def _on_move(self) -> None:
        self._moves += 1
        if self._moves % _EVERY == 0:
            self._add(_FRAME_MS)

    def _add(self, milliseconds: int) -> None:
        side = render(replace(self._cell.described([self._hand()]), view=_SIDE_VIEW), noise=False).rgb
        self._frames.append((np.hstack([self._overlay, side]), milliseconds))

    def _hand(self) -> MeshBody:
        pose, opening = self._cell.physics.hand
        parts = (between(*box.bounds, self._paint) for box in self._gripper.boxes(opening))
        return MeshBody.posed(join(*parts), UNLABELLED, pose)
