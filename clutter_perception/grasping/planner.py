"""From a scene to its grasps."""

import math
from bisect import bisect
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import ClutterError
from ..geometry.boxes import Boxes
from ..geometry.camera import Camera
from ..geometry.cuboid import Cuboid
from ..precompiling import precompile
from ..scene import Scene
from .facts import ObjectFacts, describe_objects
from .gripper import Grasp, Gripper
from .hidden import safety
from .rims import closes_on, find_rims
from .search import LEAST_SCORE, TURNS, Hand, Target, search
from .space import Space

_LARGEST_M = 0.5  # an object that is both longer and wider is furniture
_FEWEST_READINGS = 8
_SEARCH_RADIUS_M = 0.16
_LEAST_RANK = 0.11  # a doubtful grip on a doubtful object is not offered
_GOOD_SCORE = 0.4  # an object with such a grasp is not tried from further directions
# The better the scene's best grasp so far, the fewer searches from a slant it gets: scores, and searches below each.
_SCORE_STEPS, _SLANTED_SEARCHES = (1e-9, 0.28), (48, 16, 4)
_GRASPS_PER_OBJECT = 8
_WALL_RANGE_M, _WALL_STRIDE = 0.13, 13
_ON_FACE_M, _BOX_SHARE = 0.005, 0.85
_SAME_DIRECTION = math.cos(math.radians(8))
_FLIP = np.array([1, -1, -1])  # a search's z axis points against the approach, and a grasp's along it
_TURNED = Rotation.from_rotvec(np.outer(np.arange(TURNS) * math.pi / TURNS, (0, 0, 1))).as_matrix() * _FLIP


def plan_grasps(scene: Scene, depth: np.ndarray, camera: Camera, gripper: Gripper | None = None) -> list[Grasp]:
    """Grasps on the scene's objects, best first; none if none is safe. `depth` is the image that gave the scene."""
    if depth.shape != scene.instances.shape:
        raise ClutterError(f"depth of shape {depth.shape} is not that of the scene, {scene.instances.shape}")
    wanted = [
        index
        for index, cuboid in enumerate(scene.cuboids)
        if cuboid.kind == "object" and sorted(cuboid.size)[1] < _LARGEST_M and cuboid.center[2] > 0
    ]
    if not wanted:
        return []
    distance = float(np.percentile([scene.cuboids[index].center[2] for index in wanted], 30))
    precompile("grasping")
    planner = _Planner(scene, Space.of(scene, depth, camera, distance), gripper or Gripper(), distance)
    return planner.plan(planner.objects(wanted, describe_objects(scene, depth, camera)))


def warm_up() -> None:
    """Load or compile the search now, and not when a robot waits for it."""
    depth, instances = np.full((48, 64), 500, np.uint16), np.zeros((48, 64), np.uint16)
    depth[20:28, 28:36], instances[20:28, 28:36] = 470, 1
    cube = Cuboid(1, "object", 1.0, (0.0, 0.0, 0.485), (0.03, 0.03, 0.03), (0.0, 0.0, 0.0, 1.0))
    plan_grasps(Scene([cube], instances == 0, instances, (0.0, 0.0, -1.0)), depth, Camera(128, 128, 31.5, 23.5))


@dataclass(eq=False)
class _Object:
    owner: int  # the index of its cuboid
    box: Boxes
    points: np.ndarray  # (N, 3) its readings
    center: np.ndarray  # of mass
    is_box: bool  # it fills its cuboid
    priority: float  # from 0 to 1: how sure, how free and how high in the pile it is
    grasps: list[Grasp]

    @property
    def best(self) -> float:
        return max((grasp.score for grasp in self.grasps), default=0.0)


class _Planner:
    def __init__(self, scene: Scene, space: Space, gripper: Gripper, distance: float) -> None:
        self.scene, self.space, self.gripper = scene, space, gripper
        self.hand = Hand(*(float(getattr(gripper, name)) for name in Hand._fields))
        self.up = _unit(np.array(scene.up, float))
        self.sides = space.boxes.upright(self.up).axes  # (K, 3, 3): of each cuboid, the side nearest to up comes last
        self.points, self.owners = space.obstacles(space.spacing(distance))
        self.rims = find_rims(space, self.up, distance)
        self.sample = self.points[:, ::_WALL_STRIDE].T.astype(float)

    def objects(self, wanted: list[int], facts: dict[int, ObjectFacts]) -> list[_Object]:
        """Those that have readings, the most promising first."""
        boxes = self.space.boxes
        tops = boxes.center @ self.up + boxes.reach(self.up)
        objects = []
        for owner in wanted:
            points = self.points[:, np.flatnonzero(self.owners == owner)].T.astype(float)
            if len(points) >= _FEWEST_READINGS:
                cuboid, box = self.scene.cuboids[owner], boxes[owner]
                known = facts[cuboid.id]
                priority = (0.6 + 0.4 * cuboid.score) * (0.5 + 0.5 * known.seen) * (0.6 if known.bears else 1)
                priority *= (0.8 + 0.2 * math.exp((tops[owner] - tops[wanted].max()) / 0.05)) * (
                    1 - 0.3 * known.cut_off
                )
                priority /= 1 + (float(box.diagonal) / 0.45) ** 4  # a large thing may be too heavy
                center = self._center_of_mass(points, box)
                objects.append(_Object(owner, box, points, center, self._fills(points, box), priority, []))
        return sorted(objects, key=lambda each: -each.priority)

    def plan(self, objects: list[_Object]) -> list[Grasp]:
        """Every object is tried from straight above, and those that are hard to reach from other directions too."""
        self._try([(each, self.up) for each in objects])
        slants: dict[_Object, list[np.ndarray]] = {}
        searches = 0
        while True:
            best = max((each.best for each in objects), default=0.0)
            allowed = min(_SLANTED_SEARCHES[bisect(_SCORE_STEPS, best)] - searches, _SLANTED_SEARCHES[1] // 2)
            hard = [each for each in objects if each.best < _GOOD_SCORE * each.priority and slants.get(each, True)]
            if not (hard := hard[: max(allowed, 0)]):
                break
            slants |= {each: self._slants(each) for each in hard if each not in slants}
            self._try([(each, slants[each].pop(0)) for each in hard if slants[each]])
            searches += len(hard)
        kept = (grasp for each in objects for grasp in sorted(each.grasps, key=_rank)[:_GRASPS_PER_OBJECT])
        return sorted(kept, key=_rank)

    def _center_of_mass(self, points: np.ndarray, box: Boxes) -> np.ndarray:
        """Between the cuboid's centre, which covers hidden parts, and that of the volume under the readings."""
        heights = (points - box.center) @ self.up
        shift = np.average(points - box.center, axis=0, weights=np.maximum(heights + box.reach(self.up), 1e-3))
        return np.asarray(box.center + 0.6 * (shift - (shift @ self.up) * self.up))

    def _fills(self, points: np.ndarray, box: Boxes) -> bool:
        """Whether readings cover the faces that the cuboid turns to the camera."""
        facing = -(box.axes @ box.center) / box.center[2]
        area = np.abs(facing) @ (box.volume / np.maximum(box.size, 1e-6))
        under_faces = (box.half - (points - box.center) @ box.axes.T * np.sign(facing)).min(axis=1)
        covered = np.count_nonzero(under_faces < _ON_FACE_M) * self.space.spacing(box.center[2]) ** 2
        return bool(covered > _BOX_SHARE * area)

    def _slants(self, each: _Object) -> list[np.ndarray]:
        """Unit vectors against the approach, the likeliest first: along a tilted object, and away from walls."""
        limit = math.radians(max(self.gripper.max_tilt - 1, 0))
        level = self.sample[self.sample @ self.up > each.center @ self.up + each.box.reach(self.up)] - each.center
        level -= np.outer(level @ self.up, self.up)
        squares = np.square(level).sum(axis=1)
        away = -((squares < _WALL_RANGE_M**2) / (squares + 1e-4)) @ level
        sides = self.sides[each.owner]
        toward_camera = (each.center @ self.up) * self.up - each.center
        first = _unit(away + 1e-3 * toward_camera + 1e-9 * _cross(self.up, sides[0]))
        second = _cross(self.up, first)
        leans = [(0, 0.45), (0, 0.9), (45, 0.7), (-45, 0.7), (90, 0.6), (-90, 0.6), (180, 0.6), (135, 0.9), (-135, 0.9)]
        slants = [sides[2]]
        for heading, share in leans:
            aside = math.cos(math.radians(heading)) * first + math.sin(math.radians(heading)) * second
            slants.append(math.cos(share * limit) * self.up + math.sin(share * limit) * aside)
        slants.insert(3, math.cos(limit) * self.up + math.sin(limit) * _unit(toward_camera + 1e-9 * first))
        return [slant for slant in slants if math.cos(limit) - 1e-9 <= slant @ self.up < _SAME_DIRECTION]

    def _try(self, searches: list[tuple[_Object, np.ndarray]]) -> None:
        """Search each object from a direction, and give it the grasps that are safe."""
        if not searches:
            return
        rotations, positions, found = (
            np.concatenate(part) for part in zip(*(self._search(*each) for each in searches), strict=True)
        )
        objects = [each for each, _ in searches for _ in range(TURNS)]
        kept = np.flatnonzero(found[:, 0])
        owners = np.array([objects[index].owner for index in kept], int)
        scores = found[kept, 0] * safety(
            self.space, self.gripper, (rotations[kept], positions[kept]), found[kept, 4], owners
        )
        scores /= 1 + 2 * np.minimum(1 + rotations[kept, :, 2] @ self.up, 0.3)  # a slant is riskier
        scores *= self._squareness(rotations[kept, :, 1], owners)
        ranks = scores * [objects[index].priority for index in kept]
        good = (scores >= LEAST_SCORE) & (ranks >= _LEAST_RANK)
        kept, scores = kept[good], ranks[good]
        free = ~closes_on(self.rims, (rotations[kept], positions[kept]), found[kept, 4], self.gripper.finger_width)
        kept, scores = kept[free], scores[free]
        if not len(kept):
            return
        orientations = Rotation.from_matrix(rotations[kept]).as_quat().tolist()
        for index, score, orientation in zip(kept, scores.tolist(), orientations, strict=True):
            each, opening = objects[index], min(float(found[index, 4]), self.gripper.max_opening)
            id, position = self.scene.cuboids[each.owner].id, tuple(positions[index].tolist())
            each.grasps.append(Grasp(id, score, position, tuple(orientation), opening))

    def _squareness(self, closing: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """Fingers that close neither level nor along the object's top may meet an overhang, which no map shows."""
        slope = np.minimum(np.abs(closing @ self.up), np.abs((closing * self.sides[owners, 2]).sum(axis=1)))
        return np.asarray(1 / (1 + (slope / 0.5) ** 2))

    def _search(self, each: _Object, back: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rotation, position and row of `search` of each turn. `back` points against the approach."""
        side = each.box.axes[np.argmax(each.box.half * (np.abs(each.box.axes @ back) < 0.7))]
        x = _unit(side - (side @ back) * back)  # so that two turns are square to the cuboid
        frame = np.array([x, _cross(back, x), back, each.center])
        radius = min(np.hypot(*((each.points - each.center) @ frame[:2].T).T).max() + 0.006, _SEARCH_RADIUS_M)
        bottom = (each.box.center - each.center) @ back - each.box.reach(back)
        spacing, up = float(self.space.spacing(each.center[2])), tuple((frame[:3] @ self.up).tolist())
        target = Target(each.owner, float(radius), float(bottom), spacing, up)
        found = search(self.points, self.owners, frame, target, self.hand)
        rotations = frame[:3].T @ _TURNED
        if each.is_box:  # fingers that do not span a box pinch a corner, and slip off
            found[found[:, 4] < 2 * each.box.reach(rotations[..., 1]) - 2 * _ON_FACE_M, 0] = 0
        positions = each.center + (rotations @ (found[:, 1:4] * _FLIP)[..., None])[..., 0]
        return rotations, positions, found


def _rank(grasp: Grasp) -> float:
    return -grasp.score


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / math.hypot(*vector)


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For one pair, NumPy's is twenty times slower."""
    (a, b, c), (x, y, z) = first.tolist(), second.tolist()
    return np.array([b * z - c * y, c * x - a * z, a * y - b * x])
