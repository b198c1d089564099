"""The world's figures, with the real detector.

python benchmarks/tracking.py              jitter and id changes on static rendered scenes with fresh noise
python benchmarks/tracking.py --orbit      what a 120 degree orbit of a rendered pile adds to a single view
python benchmarks/tracking.py FOLDER       id changes and clutter on a dataset folder with poses.txt

Each line of poses.txt is `name stamp tx ty tz qx qy qz qw`: from the optical frame to a world whose z is up.
"""

import statistics
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import click
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from clutter_perception import Detector, Scene
from clutter_perception.frame import Frame
from clutter_perception.geometry.boxes import MATCH_IOU, Boxes
from clutter_perception.geometry.cuboid import Cuboid, to_boxes
from clutter_perception.geometry.pose import Pose
from clutter_perception.io.dataset import Dataset
from clutter_perception.tracking import Tracker
from clutter_perception.training.rendering import Description, compose, render

RATE_HZ = 30
VGA = (640, 480)
SAME_OBJECT_IOU = 0.25
LEAST_SIGHTINGS = 5  # in a sequence, a place with fewer is not counted as an object
SETTLING_FRAMES = 10
STEADY_MM, STEADY_DEGREES = 1, 1
ORBIT_DEGREES, POSE_ERROR_M, POSE_ERROR_DEGREES = 120, 0.002, 0.3
CLEARANCE_M = 0.1

Shot = tuple[Frame, Scene, Pose]  # a frame, its detections, and the pose that the tracker is told


@dataclass
class Place:
    """An object as told by where it is in the world, and the cuboids that were published there."""

    box: Boxes
    cuboids: list[Cuboid] = field(default_factory=list)

    @property
    def id_changes(self) -> int:
        return int(np.count_nonzero(np.diff([cuboid.id for cuboid in self.cuboids])))

    @property
    def jitter(self) -> tuple[float, float]:
        """Root mean square after the tenth frame: of the centre or the worst side in millimetres, and in degrees."""
        settled = self.cuboids[SETTLING_FRAMES:]
        boxes, turns = to_boxes(settled), Rotation.from_quat([cuboid.orientation for cuboid in settled])
        radians = np.sqrt(np.mean((turns.mean().inv() * turns).magnitude() ** 2))
        return 1000 * max(np.linalg.norm(boxes.center.std(0)), boxes.size.std(0).max()), np.degrees(radians)

    @property
    def steady(self) -> bool:
        millimetres, degrees = self.jitter
        return not self.id_changes and bool(millimetres < STEADY_MM and degrees < STEADY_DEGREES)


def objects_of(scene: Scene, pose: Pose | None = None) -> list[Cuboid]:
    return [cuboid for cuboid in scene.cuboids_in(pose) if cuboid.kind == "object"]


def matched(first: Boxes, second: Boxes, least_iou: float) -> dict[int, int]:
    overlaps = first.iou(second)
    pairs = zip(*linear_sum_assignment(overlaps * (overlaps >= least_iou), maximize=True), strict=True)
    return {int(a): int(b) for a, b in pairs if overlaps[a, b] >= least_iou}


def note_sightings(places: list[Place], objects: list[Cuboid], add_places: bool) -> None:
    """Give each object to the place that it overlaps. Ids play no part in this."""
    boxes = to_boxes(objects)
    pairs = matched(boxes, Boxes.concatenate(place.box for place in places), SAME_OBJECT_IOU)
    for index, cuboid in enumerate(objects):
        if index in pairs:
            places[pairs[index]].cuboids.append(cuboid)
        elif add_places:
            places.append(Place(boxes[index], [cuboid]))


def shoot(detector: Detector, frame: Frame, pose: Pose | None = None) -> Shot:
    up = None if pose is None else tuple(pose.inverse().rotate((0.0, 0.0, 1.0)))
    return frame, detector.detect(frame.rgb, frame.depth, frame.camera, up), pose or Pose()


def tracked(shots: Iterable[Shot], seconds: list[float], posed: bool = True) -> Iterator[tuple[Shot, Scene]]:
    tracker = Tracker()
    for number, (frame, detected, pose) in enumerate(shots):
        start = time.thread_time()
        scene = tracker.update(detected, frame.depth, frame.camera, number / RATE_HZ, pose if posed else None)
        seconds.append(time.thread_time() - start)
        yield (frame, detected, pose), scene


def static_shots(detector: Detector, seed: int, frames: int) -> Iterator[Shot]:
    description = compose(seed, layout="boxes", size=VGA, sensor="kinect")
    return (shoot(detector, render(description, noise_seed=number)) for number in range(frames))


def report_static(runs: Iterable[tuple[int, Iterable[Shot]]]) -> None:
    print("scene  objects  id changes  flickers  worst mm  worst deg  tracker ms")
    everything: list[Place] = []
    for seed, shots in runs:
        places: list[Place] = []
        sightings, seconds = [], []
        for (frame, _, _), scene in tracked(shots, seconds, posed=False):
            places = places or [Place(box) for box in to_boxes(frame.cuboids or [])]
            note_sightings(places, objects_of(scene), add_places=False)
            sightings.append([len(place.cuboids) for place in places])
        flickers = np.count_nonzero(np.diff(sightings, 2, axis=0) < 0)  # shown in one frame and not in the next
        everything += (found := [place for place in places if len(place.cuboids) > SETTLING_FRAMES])
        millimetres, degrees = np.max([place.jitter for place in found] or [(np.nan, np.nan)], axis=0)
        print(
            f"{seed:5}  {len(found):7}  {sum(place.id_changes for place in found):10}  {flickers:8}  "
            f"{millimetres:8.2f}  {degrees:9.2f}  {1000 * statistics.median(seconds):10.2f}"
        )
    print(
        f"Id changes: {sum(place.id_changes for place in everything)}. Jitter under {STEADY_MM} mm and "
        f"{STEADY_DEGREES} degree: {sum(place.steady for place in everything)} of {len(everything)} objects"
    )


def orbit(description: Description, frames: int) -> list[Pose]:
    """About the upright through the point of the table that the camera looks at."""
    start = description.view.pose
    middle = Pose(translation=start.transform((0, 0, -start.translation[2] / start.rotation[2, 2])))
    turns = Rotation.from_euler("z", np.linspace(0, ORBIT_DEGREES, frames)[:, None], degrees=True).as_matrix()
    return [middle @ Pose(turn) @ middle.inverse() @ start for turn in turns]


def pile(seed: int) -> Description:
    """Without the walls and the robot where the camera would run into them."""
    description = compose(seed, layout="pile", size=VGA, pitch=50.0, roll=0.0, sensor="kinect")
    path = [pose.translation for pose in orbit(description, ORBIT_DEGREES)]
    clear = [body for body in description.bodies if body.box.outside(path).min() > CLEARANCE_M]
    return replace(description, bodies=tuple(clear))


def orbit_shots(detector: Detector, description: Description, frames: int) -> Iterator[Shot]:
    """Each pose is off by its own error, of the stated root mean square."""
    rng = np.random.default_rng(description.seed)
    for number, pose in enumerate(orbit(description, frames)):
        tilt, shift = rng.normal(0, 3**-0.5, (2, 3))
        error = Pose(Rotation.from_rotvec(tilt * POSE_ERROR_DEGREES, degrees=True).as_matrix(), shift * POSE_ERROR_M)
        yield shoot(detector, render(description, pose.matrix, noise_seed=number), pose @ error)


def report_orbits(runs: Iterable[tuple[Description, Iterable[Shot]]]) -> None:
    """An object is found by a box that matches its own. It sticks out as far as any of its surface is outside that."""
    print("scene  objects  found: first view  best view  orbit  boxes  tracker ms")
    totals, beyond, overlaps = np.zeros(5, int), [], []
    for description, shots in runs:
        views, visible, seconds = [], set(), []
        for (frame, detected, pose), scene in tracked(shots, seconds):
            views.append(to_boxes(objects_of(detected, pose)))
            visible |= {cuboid.id for cuboid in frame.cuboids or []}
            final = to_boxes(objects_of(scene, pose))
        bodies = [body for body in description.bodies if body.id in visible]
        truth = Boxes.concatenate(body.box for body in bodies)
        found = [len(matched(truth, boxes, MATCH_IOU)) for boxes in (*views, final)]
        before, after = (matched(truth, boxes, SAME_OBJECT_IOU) for boxes in (views[0], final))
        for index in before.keys() & after.keys():
            pair = Boxes.concatenate([views[0][before[index]], final[after[index]]])
            beyond.append(pair.outside(description.surface_points(bodies[index].id)).max(axis=1).clip(0))
            overlaps.append(pair.iou(truth[index]))
        totals += (row := [len(truth), found[0], max(found[:-1]), found[-1], len(final)])
        milliseconds = 1000 * statistics.median(seconds)
        print("{:5}  {:7}  {:17}  {:9}  {:5}  {:5}  {:10.2f}".format(description.seed, *row, milliseconds))
    print("  all  {:7}  {:17}  {:9}  {:5}  {:5}".format(*totals))
    (first, last), (first_iou, last_iou) = 1000 * np.percentile(beyond, 90, axis=0), np.mean(overlaps, axis=0)
    print(
        f"Of {len(beyond)} objects with a box both times, nine in ten stick out by at most {first:.1f} mm in the first "
        f"view and {last:.1f} mm after the orbit: {last / first:.2f}. Mean IoU: {first_iou:.2f} and {last_iou:.2f}"
    )


def read_poses(path: Path) -> Iterator[tuple[str, Pose]]:
    for line in path.read_text().splitlines():
        if line.strip() and not line.startswith("#"):
            name, _, *numbers = line.split()
            yield name, Pose.from_quaternion(np.float64(numbers[3:]), np.float64(numbers[:3]))


def report_sequence(shots: list[Shot], posed: bool) -> None:
    places: list[Place] = []
    clutter, seconds = [], []
    for (_, detected, pose), scene in tracked(shots, seconds, posed):
        note_sightings(places, objects_of(scene, pose), add_places=True)
        clutter.append((scene.clutter.mean(), detected.clutter.mean()))
    found = [place for place in places if len(place.cuboids) >= LEAST_SIGHTINGS]
    changes = sum(place.id_changes for place in found) / max(len(found), 1)
    with_tracker, without = np.mean(clutter, axis=0)
    print(
        f"{'With' if posed else 'Without'} poses: {len(found)} objects, {changes:.2f} id changes each; clutter "
        f"{with_tracker:.1%} tracked and {without:.1%} untracked; tracker {1000 * statistics.median(seconds):.1f} ms"
    )


@click.command(help=__doc__)
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--orbit", "orbits", is_flag=True, help="Orbit piles.")
@click.option("--scenes", default=5, show_default=True, help="How many rendered scenes.")
@click.option("--seed", default=0, show_default=True, help="That of the first scene.")
@click.option("--frames", type=int, help="Frames of each scene: 300 if static, and otherwise 40.")
def main(folder: Path | None, orbits: bool, scenes: int, seed: int, frames: int | None) -> None:
    detector, seeds = Detector(), tqdm(range(seed, seed + scenes), leave=False, disable=None)
    if folder:
        dataset, poses = Dataset(folder), list(read_poses(folder / "poses.txt"))
        report_sequence([shoot(detector, dataset.load(name), pose) for name, pose in poses], posed=True)
        unposed = [(*shoot(detector, dataset.load(name))[:2], pose) for name, pose in poses]
        report_sequence(unposed, posed=False)
    elif orbits:
        report_orbits((each, orbit_shots(detector, each, frames or 40)) for each in map(pile, seeds))
    else:
        report_static((each, static_shots(detector, each, frames or 300)) for each in seeds)


if __name__ == "__main__":
    main()
