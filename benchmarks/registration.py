"""Depth that this package registers, against depth that is aligned from the start, on rendered scenes.

Run it as `python -m benchmarks.registration`. Each scene is detected three times, with other depth:

\b
- registered: from the depth camera, at its own place and through its own lens.
- aligned: from the same depth camera, moved to the colour camera's place.
- ideal: through the colour camera's lens, so with all its field of view and resolution.

Times are CPU time on one thread.
"""

import time
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import click
import cv2
import numpy as np

from clutter_perception import Camera, Config, Detector
from clutter_perception.evaluation.metrics import summarise, tally_frame
from clutter_perception.frame import Frame, to_metres
from clutter_perception.geometry.pose import Pose
from clutter_perception.geometry.registration import register_depth
from clutter_perception.training.rendering import Description, compose, render

FIGURES = ("recall@0.4", "precision@0.4", "objects_found", "cuboids_right", "overlap_f")


class Lens(NamedTuple):
    size: tuple[int, int]
    focal: float

    @property
    def camera(self) -> Camera:
        return Camera(self.focal, self.focal, (self.size[0] - 1) / 2, (self.size[1] - 1) / 2)


class Rig(NamedTuple):
    color: Lens
    depth: Lens
    depth_to_color: Pose
    sensor: str


_SLIGHT_TURN = (0.0, 0.0065, 0.005, 1.0)
RIGS = {
    "Kinect v1": Rig(
        Lens((640, 480), 527), Lens((640, 480), 587), Pose.from_quaternion((0, 0, 0, 1), (-0.025, 0, 0)), "kinect"
    ),
    "RealSense D435": Rig(
        Lens((1280, 720), 920), Lens((848, 480), 425), Pose.from_quaternion(_SLIGHT_TURN, (0.015, 0, 0)), "stereo"
    ),
}


def seen_by(scene: Description, lens: Lens, to_color: Pose) -> Frame:
    pose = scene.view.pose @ to_color
    return render(replace(scene, view=replace(scene.view, camera=lens.camera, size=lens.size, pose=pose)))


def resampled(frame: Frame, lens: Lens) -> np.ndarray:
    """The depth through another lens at the same place."""
    (x, y), camera = lens.camera.rays(lens.size[::-1]), frame.camera
    return cv2.remap(frame.depth, x * camera.fx + camera.cx, y * camera.fy + camera.cy, cv2.INTER_NEAREST)


def measure(rig: Rig, count: int, detector: Detector) -> dict[str, str]:
    tallies, seconds = defaultdict(list), defaultdict(list)
    for seed in range(count):
        scene = compose(seed, size=rig.color.size, focal=rig.color.focal, sensor=rig.sensor)
        frame, raw = seen_by(scene, rig.color, Pose()), seen_by(scene, rig.depth, rig.depth_to_color)
        start = time.process_time()
        registered = register_depth(to_metres(raw.depth), raw.camera, rig.depth_to_color, frame.camera, frame.rgb.shape)
        seconds["registration"].append(time.process_time() - start)
        aligned = resampled(seen_by(scene, rig.depth, Pose()), rig.color)
        for name, depth in {"registered": registered, "aligned": aligned, "ideal": frame.depth}.items():
            start = time.process_time()
            found = detector.detect(frame.rgb, depth, frame.camera)
            seconds[name].append(time.process_time() - start)
            tallies[name].append(tally_frame(replace(frame, depth=depth), found))
    figures = [summarise(each) for each in tallies.values()]
    rows = {f"`{name}`": " / ".join(f"{each[name]:.3f}" for each in figures) for name in FIGURES}
    register, detect = (1000 * np.median(seconds[name]) for name in ("registration", "aligned"))
    return rows | {"Registration / `detect`, median ms": f"{register:.1f} / {detect:.1f}"}


@click.command(help=__doc__)
@click.option("--count", default=200, show_default=True, help="Scenes for each camera.")
def main(count: int) -> None:
    detector = Detector(config=Config(threads=1))
    columns = [measure(rig, count, detector) for rig in RIGS.values()]
    click.echo(f"| Registered / aligned / ideal | {' | '.join(RIGS)} |\n|---|{'---|' * len(RIGS)}")
    for name in columns[0]:
        click.echo(f"| {name} | {' | '.join(column[name] for column in columns)} |")


if __name__ == "__main__":
    main()
