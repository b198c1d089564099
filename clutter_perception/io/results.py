"""A folder of results: cuboids/, clutter/, instances/, unknown/, grasps/ and overlay/."""

import os
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ..errors import ClutterError
from ..frame import Frame
from ..grasping import Gripper, describe_objects, plan_grasps
from ..scene import Scene
from .cuboid_files import NO_ID, read_cuboids, write_entries
from .dataset import Dataset, Part, check_aligned, parts_of
from .files import blaming, check_writable, write_png
from .image_files import read_labels
from .overlay import draw_grasps, draw_overlay

RESULT_PARTS = ("cuboids", "clutter", "instances", "unknown", "grasps", "overlay")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_dataset(folder: Path) -> bool:
    return (folder / "color").is_dir() and (folder / "depth").is_dir()


def _link_chain(path: Path) -> Iterable[Path]:
    """The real folder of a file, and of each link's target in turn: replacing any of them changes the file."""
    seen = set()
    while (path := _real(path.parent) / path.name) not in seen:
        seen.add(path)
        path = path.parent / path.readlink() if path.is_symlink() else path
    return {link.parent for link in seen}


class Results:
    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)

    def path(self, part: str, name: str) -> Path:
        return self.folder / part / f"{name}.{'json' if part in ('cuboids', 'grasps') else 'png'}"

    def prepare(self, datasets: Iterable[Dataset | Path] = (), inputs: Iterable[Path] = ()) -> None:
        """Refuse a folder where results would replace a dataset's files or the inputs, also by way of links."""
        files = list(inputs)
        kept = set()
        folders = [each if isinstance(each, Path) else each.folder for each in datasets]
        for part in (part for folder in folders for part in parts_of(folder).values()):
            kept.add(_real(part.folder))
            files += [path for paths in part.files.values() for path in paths if path.is_symlink()]
        kept |= {folder for path in files for folder in _link_chain(path)}
        with blaming(self.folder):
            for target in (self.folder / part for part in RESULT_PARTS):
                if _real(target) in kept or _is_dataset(target.parent) or _is_dataset(_real(target).parent):
                    raise ClutterError(
                        f"results in {target.name}/ would replace a dataset's files; choose another folder"
                    )
        check_writable(self.path("cuboids", "probe"))

    def write(self, frame: Frame, scene: Scene, overlay: bool = False, gripper: Gripper | None = None) -> None:
        """With a gripper, grasps are planned, written and drawn too.

        The cuboids go first and come last, so a frame that has them is whole and from one run.
        """
        self.remove(frame.name)
        write_png(self.path("clutter", frame.name), scene.clutter.view(np.uint8) * np.uint8(255))
        write_png(self.path("instances", frame.name), scene.instances)
        write_png(self.path("unknown", frame.name), scene.unknown.view(np.uint8) * np.uint8(255))
        grasps = plan_grasps(scene, frame.depth, frame.camera, gripper) if gripper else []
        if overlay or gripper:
            image = draw_overlay(frame.rgb, scene, frame.camera)
            if gripper:
                draw_grasps(image, grasps, gripper, frame.camera)
                write_entries(self.path("grasps", frame.name), [vars(grasp) for grasp in grasps])
            write_png(self.path("overlay", frame.name), image)
        facts = {id: asdict(each) for id, each in describe_objects(scene, frame.depth, frame.camera).items()}
        write_entries(self.path("cuboids", frame.name), [vars(each) | facts.get(each.id, {}) for each in scene.cuboids])

    def remove(self, name: str) -> None:
        for path in (self.path(part, name) for part in RESULT_PARTS):
            with blaming(path):
                path.unlink(missing_ok=True)

    def names(self) -> list[str]:
        """Of the frames that have a result."""
        return list(Part(self.folder, "cuboids").files)

    def read(self, frame: Frame) -> Scene:
        cuboids, _ = read_cuboids(path := self.path("cuboids", frame.name))
        if any(cuboid.id == NO_ID for cuboid in cuboids):
            raise ClutterError(f'{path}: a result needs an "id" for every cuboid')
        paths = [self.path(part, frame.name) for part in ("clutter", "instances")]
        clutter, instances = (check_aligned(path, read_labels(path), frame.depth.shape) for path in paths)
        unknown = np.zeros_like(clutter)
        if (path := self.path("unknown", frame.name)).exists():  # it is optional
            unknown = check_aligned(path, read_labels(path), frame.depth.shape)
        return Scene(cuboids, clutter > 0, instances.astype(np.uint16), unknown=unknown > 0)
