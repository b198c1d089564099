"""How steady the tracker's output is, with the real detector.

python benchmarks/tracking.py              jitter and id changes on static rendered scenes with fresh noise
python benchmarks/tracking.py FOLDER       id changes on a dataset folder with poses.txt, with and without poses

Each line of poses.txt is `name stamp tx ty tz qx qy qz qw`: from the optical frame to a world whose z is up.
"""

import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import click
import numpy as np
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from clutter_perception import Detector
from clutter_perception.geometry.cuboid import Cuboid
from clutter_perception.geometry.overlap import iou_matrix
from clutter_perception.io.dataset import Dataset
from clutter_perception.tracking import Tracker
from clutter_perception.tracking.view import moved_boxes
from clutter_perception.training.rendering import compose, render

RATE_HZ = 30
SAME_OBJECT_IOU = 0.25
LEAST_SIGHTINGS = 5  # in a sequence, a place with fewer is not counted as an object
STEADY_MM, STEADY_DEGREES = 1, 1


@dataclass
class Place:
    """An object as told by where it is in the world, and the cuboids that were published there."""

    box: np.ndarray
    cuboids: list[Cuboid] = field(default_factory=list)

    @property
    def id_changes(self) -> int:
        return int(np.count_nonzero(np.diff([cuboid.id for cuboid in self.cuboids])))

    @property
    def jitter(self) -> tuple[float, float]:
        """Root mean square about the mean: of the centre or the worst side in millimetres, and in degrees."""
        centers, sizes = (np.array([getattr(cuboid, name) for cuboid in self.cuboids]) for name in ("center", "size"))
        turns = Rotation.from_quat([cuboid.orientation for cuboid in self.cuboids])
        radians = np.sqrt(np.mean((turns.mean().inv() * turns).magnitude() ** 2))
        return 1000 * max(np.linalg.norm(centers.std(0)), sizes.std(0).max()), np.degrees(radians)

    @property
    def steady(self) -> bool:
        millimetres, degrees = self.jitter
        return not self.id_changes and bool(millimetres < STEADY_MM and degrees < STEADY_DEGREES)


def note_sightings(places: list[Place], cuboids: list[Cuboid], pose: np.ndarray, add_places: bool) -> None:
    """Give each object cuboid to the place that it overlaps most. Ids play no part in this."""
    objects = [cuboid for cuboid in cuboids if cuboid.kind == "object"]
    boxes = moved_boxes(np.reshape([cuboid.box for cuboid in objects], (-1, 5, 3)), pose)
    overlaps = iou_matrix(boxes, np.reshape([place.box for place in places], (-1, 5, 3)))
    unplaced = set(range(len(objects)))
    while overlaps.size and overlaps.max() >= SAME_OBJECT_IOU:
        index, place = np.unravel_index(overlaps.argmax(), overlaps.shape)
        places[place].cuboids.append(objects[index])
        overlaps[index], overlaps[:, place] = 0, 0
        unplaced.remove(index)
    if add_places:
        places.extend(Place(boxes[index], [objects[index]]) for index in sorted(unplaced))


def static_scene(detector: Detector, seed: int, frames: int) -> tuple[list[Place], int, float]:
    """The objects that were published at all; how often one vanished; and the tracker's median seconds."""
    description, tracker, seconds = compose(seed, layout="boxes", size=(640, 480), sensor="kinect"), Tracker(), []
    places = [Place(cuboid.box) for cuboid in render(description).cuboids or []]
    sightings = [[0] * len(places)]
    for number in tqdm(range(frames), leave=False, disable=None):
        frame = render(description, noise_seed=number)
        scene = detector.detect(frame.rgb, frame.depth, frame.camera)
        start = time.thread_time()
        scene = tracker.update(scene, frame.depth, frame.camera, number / RATE_HZ)
        seconds.append(time.thread_time() - start)
        note_sightings(places, scene.cuboids, np.eye(4), add_places=False)
        sightings.append([len(place.cuboids) for place in places])
    flickers = np.count_nonzero(np.diff(sightings, 2, axis=0) < 0)  # shown in one frame and not in the next
    return [place for place in places if place.cuboids], int(flickers), statistics.median(seconds)


def static_scenes(detector: Detector, seeds: range, frames: int) -> None:
    print("scene  objects  id changes  flickers  median mm  worst mm  median deg  worst deg  tracker ms")
    steady = []
    for seed in seeds:
        found, flickers, seconds = static_scene(detector, seed, frames)
        millimetres, degrees = np.transpose([place.jitter for place in found] or [(np.nan, np.nan)])
        steady.append([place.steady for place in found])
        print(
            f"{seed:5}  {len(found):7}  {sum(place.id_changes for place in found):10}  {flickers:8}  "
            f"{np.median(millimetres):9.2f}  {millimetres.max():8.2f}  {np.median(degrees):10.2f}  "
            f"{degrees.max():9.2f}  {1000 * seconds:10.2f}"
        )
    print(
        f"No id change, and jitter under {STEADY_MM} mm and {STEADY_DEGREES} degree: {sum(map(sum, steady))} of "
        f"{sum(map(len, steady))} objects, and all of them in {sum(map(all, steady))} of {len(steady)} scenes"
    )


def read_poses(path: Path) -> Iterator[tuple[str, float, np.ndarray]]:
    for line in path.read_text().splitlines():
        if line.strip() and not line.startswith("#"):
            name, stamp, *numbers = line.split()
            pose = np.eye(4)
            pose[:3, 3], pose[:3, :3] = numbers[:3], Rotation.from_quat(np.float64(numbers[3:])).as_matrix()
            yield name, float(stamp), pose


def sequence(detector: Detector, folder: Path) -> None:
    dataset = Dataset(folder)
    runs: dict[bool, tuple[Tracker, list[Place]]] = {posed: (Tracker(), []) for posed in (True, False)}
    for name, stamp, pose in tqdm(list(read_poses(folder / "poses.txt")), leave=False, disable=None):
        frame = dataset.load(name)
        for posed, (tracker, places) in runs.items():
            scene = detector.detect(frame.rgb, frame.depth, frame.camera, up=tuple(pose[2, :3]) if posed else None)
            scene = tracker.update(scene, frame.depth, frame.camera, stamp, pose if posed else None)
            note_sightings(places, scene.cuboids, pose, add_places=True)
    print("poses  objects  sightings  id changes per object")
    for posed, (_, places) in runs.items():
        found = [place for place in places if len(place.cuboids) >= LEAST_SIGHTINGS]
        changes = sum(place.id_changes for place in found) / max(len(found), 1)
        sightings = sum(len(place.cuboids) for place in found)
        print(f"{'yes' if posed else 'no':>5}  {len(found):7}  {sightings:9}  {changes:21.2f}")


@click.command(help=__doc__)
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--scenes", default=5, show_default=True, help="How many static scenes.")
@click.option("--seed", default=0, show_default=True, help="That of the first static scene.")
@click.option("--frames", default=300, show_default=True, help="Frames of each static scene.")
def main(folder: Path | None, scenes: int, seed: int, frames: int) -> None:
    if folder:
        sequence(Detector(), folder)
    else:
        static_scenes(Detector(), range(seed, seed + scenes), frames)


if __name__ == "__main__":
    main()
