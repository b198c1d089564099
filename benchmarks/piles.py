"""How well an arm could plan against the cuboids, on rendered piles and totes of shapes that training never draws."""

import argparse
import json
from collections import defaultdict

import numpy as np

from clutter_perception import Config, Detector, Scene
from clutter_perception.evaluation.picking import match_objects, tally_picking
from clutter_perception.frame import STRUCTURE
from clutter_perception.geometry.cuboid import to_boxes
from clutter_perception.geometry.pose import Pose
from clutter_perception.training.rendering import Description, compose, render
from clutter_perception.training.rendering.renderer import RenderedFrame

LAYOUTS = ("pile", "tote")
LEAST_SUPPORT_SHARE = 0.02  # of the image; a full tote's floor is hardly seen


def protrusions(description: Description, frame: RenderedFrame, scene: Scene) -> list[float]:
    """How far each found object sticks out of its cuboid, hidden parts included, in metres."""
    pose, lowest = Pose.from_matrix(description.pose), description.supports[0]
    boxes = {
        cuboid.id: box for cuboid, box in zip(scene.cuboids, to_boxes(scene.cuboids).transformed(pose), strict=True)
    }
    return [
        max(float(boxes[id].outside(description.surface_points(instance)).max()), 0.0)
        for instance, id in match_objects(frame, scene).items()
        if description.objects[instance][0][2] > lowest  # not the furniture in the background
    ]


def support_error(description: Description, frame: RenderedFrame, scene: Scene) -> list[float]:
    """Of the top of the slab that owns most of the surface which the objects rest on, at the middle of that surface."""
    pose, height = Pose.from_matrix(description.pose), description.supports[0]
    points = pose.transform(frame.camera.back_project(frame.true_depth))
    bare = (frame.regions == STRUCTURE) & (np.abs(points[..., 2] - height) < 2e-4) & (frame.depth > 0)
    if bare.mean() < LEAST_SUPPORT_SHARE:
        return []
    owned = np.bincount(scene.instances[bare], minlength=len(scene.cuboids) + 1)
    slabs = [cuboid for cuboid in scene.cuboids if cuboid.kind == "structure" and owned[cuboid.id]]
    if not slabs:
        return [1.0]
    slab = to_boxes([max(slabs, key=lambda cuboid: owned[cuboid.id])])[0].transformed(pose)
    return [abs(float(slab.axes[2] @ (points[bare].mean(axis=0) - slab.center) - slab.half[2]))]


def measure(detector: Detector, seeds: range, **options: object) -> dict[str, float]:
    values: dict[str, list[float]] = defaultdict(list)
    for seed in seeds:
        description = compose(seed, layout=LAYOUTS[seed % 2], shapes="held_out", size=(640, 480), **options)
        frame = render(description)
        scene = detector.detect(frame.rgb, frame.depth, frame.camera)
        values["found"] += tally_picking(frame, scene).samples["objects_found"]
        values["protrusion"] += protrusions(description, frame, scene)
        values["support"] += support_error(description, frame, scene)
        values["up"].append(np.degrees(np.arccos(min(np.dot(scene.up, frame.up), 1.0))))
    return {
        "objects": len(values["found"]),
        "objects_found": round(float(np.mean(values["found"])), 3),
        "protrusion_mm_median": round(1000 * float(np.median(values["protrusion"])), 1),
        "protrusion_mm_p90": round(1000 * float(np.percentile(values["protrusion"], 90)), 1),
        "support_error_mm_p95": round(1000 * float(np.percentile(values["support"], 95)), 1),
        "up_within_5_degrees": round(float(np.mean(np.less(values["up"], 5))), 3),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--seed", type=int, default=5000, help="Of the first scene")
    parser.add_argument("--scenes", type=int, default=100)
    arguments = parser.parse_args()
    detector, seeds = Detector(arguments.model, Config()), range(arguments.seed, arguments.seed + arguments.scenes)
    for name, options in (("every sensor", {}), ("1 mm of noise", {"noise_mm": 1}), ("3 mm of noise", {"noise_mm": 3})):
        print(json.dumps({"sensor": name} | measure(detector, seeds, **options)), flush=True)
