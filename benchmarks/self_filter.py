"""How often a rendered arm in view gets a cuboid, with and without the self-filter.

The arm sweeps over piles. The filter is given its URDF, and link poses that are off by 3 mm and 0.5 degrees.
"""

import math
import time
from collections import Counter
from dataclasses import replace

import click
import numpy as np
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from clutter_perception import Detector, Scene
from clutter_perception.cell import RobotBody, detect_ignoring
from clutter_perception.frame import CLUTTER, OBJECT, UNLABELLED
from clutter_perception.geometry.pose import Pose
from clutter_perception.tracking import Tracker
from clutter_perception.training.rendering import compose, render
from clutter_perception.training.rendering.picking import meshes
from clutter_perception.training.rendering.picking.finishes import Finishes
from clutter_perception.training.rendering.picking.pile import MeshBody
from clutter_perception.training.rendering.view import look_at

POSE_ERROR_M, POSE_ERROR_DEGREES = 0.003, 0.5
LEAST_ARM_SHARE = 0.005  # of the image, for the arm to be in view
RODS = {"upper": (0.05, 0.35), "fore": (0.04, 0.4), "wrist": (0.035, 0.1)}  # radius and length
BLOCKS = {"palm": (0.05, 0.13, 0.05), "left": (0.018, 0.01, 0.06), "right": (0.018, 0.01, 0.06)}


def urdf() -> str:
    shapes = {name: f'<cylinder radius="{radius}" length="{length}"/>' for name, (radius, length) in RODS.items()}
    shapes |= {name: '<box size="{} {} {}"/>'.format(*size) for name, size in BLOCKS.items()}
    parts = [
        f'<link name="{name}"><collision><geometry>{shape}</geometry></collision></link>'
        f'<joint name="{name}" type="floating"><parent link="world"/><child link="{name}"/></joint>'
        for name, shape in shapes.items()
    ]
    return f'<robot name="arm"><link name="world"/>{"".join(parts)}</robot>'


def link_poses(fingertips: np.ndarray, heading: float) -> dict[str, Pose]:
    def at(offset: tuple[float, float, float], tilt: float = 0.0) -> Pose:
        return Pose(Rotation.from_euler("y", tilt).as_matrix(), np.array(offset))

    tool = Pose(Rotation.from_euler("z", heading).as_matrix(), fingertips)
    links = {"left": at((0, 0.03, 0.03)), "right": at((0, -0.03, 0.03)), "palm": at((0, 0, 0.085))}
    links |= {"wrist": at((0, 0, 0.16)), "fore": at((0.17, 0, 0.3), 1.1), "upper": at((0.45, 0, 0.25), -0.6)}
    return {name: tool @ pose for name, pose in links.items()}


def is_on(scene: Scene, arm: np.ndarray) -> bool:
    """Whether the arm is most of what some cuboid owns."""
    owned = np.bincount(scene.instances.ravel())
    return bool((2 * np.bincount(scene.instances[arm], minlength=len(owned)) > owned)[1:].any())


@click.command(help=__doc__)
@click.option("--scenes", default=10, show_default=True)
@click.option("--seed", "first_seed", default=0, show_default=True, help="That of the first scene.")
@click.option("--frames", default=12, show_default=True, help="Of each scene.")
def main(scenes: int, first_seed: int, frames: int) -> None:
    detector, robot, counts, seconds = Detector(), RobotBody(urdf()), Counter(), []
    for seed in tqdm(range(first_seed, first_seed + scenes), leave=False, disable=None):
        sensor = ("kinect", "stereo", "tof")[seed % 3]
        description, rng = compose(seed, layout="pile", size=(640, 480), sensor=sensor), np.random.default_rng(seed)
        bodies = [body for body in description.bodies if body.region in (OBJECT, CLUTTER) or body.box.center[2] < 0]
        camera = look_at(np.zeros(3), rng.uniform(0.9, 1.2), math.radians(rng.uniform(40, 80)))
        paint, tracker = Finishes(rng).plain(None), Tracker()
        shapes = {name: meshes.rod(radius, -length / 2, length / 2, paint) for name, (radius, length) in RODS.items()}
        shapes |= {name: meshes.block(size, paint) for name, size in BLOCKS.items()}
        heading = math.atan2(-camera.translation[1], -camera.translation[0]) + rng.normal(0, 0.7)
        for number, tips in enumerate(np.linspace((-0.15, -0.1, 0.25), (0.1, 0.1, 0.08), frames)):
            poses = link_poses(tips, heading)
            links = [MeshBody.posed(shapes[name], UNLABELLED, pose) for name, pose in poses.items()]
            frame = render(replace(description, bodies=(*bodies, *links)), camera.matrix, noise_seed=number)
            surface = camera.transform(frame.camera.back_project(frame.true_depth))
            arm = np.any([link.box.outside(surface) < 0.001 for link in links], axis=0) & (frame.regions == UNLABELLED)
            tilt, shift = rng.normal(0, 3**-0.5, (2, 3))
            error = Pose(Rotation.from_rotvec(tilt * POSE_ERROR_DEGREES, True).as_matrix(), shift * POSE_ERROR_M)
            told = {name: (camera @ error).inverse() @ pose for name, pose in poses.items()}
            start = time.thread_time()
            ignored = robot.pixels(frame.depth, frame.camera, told)
            seconds.append(time.thread_time() - start)
            if np.mean(arm & (frame.depth > 0)) < LEAST_ARM_SHARE:
                continue
            scene = detect_ignoring(detector, frame, ignored)
            counts["frames"] += 1
            counts["plain"] += is_on(detector.detect(frame.rgb, frame.depth, frame.camera, frame.up), arm)
            counts["filtered"] += is_on(scene, arm)
            counts["tracked"] += is_on(tracker.update(scene, frame.depth, frame.camera, number / 30, camera), arm)
            counts["left"] += np.count_nonzero(arm & ~ignored & (frame.depth > 0))
            counts["readings"] += np.count_nonzero(arm & (frame.depth > 0))
    print(
        f"Of {counts['frames']} frames, a cuboid is on the arm in {counts['plain']} without the filter, in "
        f"{counts['filtered']} with it, and in {counts['tracked']} with the tracker too. The filter leaves "
        f"{counts['left'] / counts['readings']:.2%} of the arm's readings and takes {1000 * np.median(seconds):.1f} ms"
    )


if __name__ == "__main__":
    main()
