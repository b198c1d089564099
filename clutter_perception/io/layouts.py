"""Folders of colour and depth images: ours, TUM RGB-D's and BOP's."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..errors import ClutterError
from .camera_files import CameraFile
from .dataset import Part, find_camera_file, frame_name
from .files import MAX_TEXT_BYTES, blaming, read_bytes
from .image_files import COLOR_SUFFIXES, DEPTH_SUFFIXES

BOP_CAMERA_FILE = "scene_camera.json"
TUM_UNITS_PER_METRE = 5000.0
_COLOR_FOLDERS = ("color", "rgb", "gray")


@dataclass(frozen=True)
class ImageFolder:
    """Files by frame name. A frame that lacks one of them is in `names`, so that it is reported."""

    path: Path
    color: Part
    depth: Part
    partners: dict[str, str] = field(default_factory=dict)  # each frame's depth, where the two are named by stamps
    usual_scale: float | None = None

    @property
    def names(self) -> list[str]:
        return list(self.partners) or sorted({*self.color.files, *self.depth.files})

    def files(self, name: str) -> tuple[Path, Path]:
        return self.color.require(name), self.depth.require(self.partners.get(name, name))

    def camera_file(self) -> CameraFile:
        if (path := find_camera_file(self.path)).exists():
            return CameraFile.read(path)
        if (self.path / BOP_CAMERA_FILE).exists():  # BOP's images may be crops, each with its own intrinsics
            file = CameraFile.read(self.path / BOP_CAMERA_FILE)
            return replace(file, calibrations={k: replace(each, cropped=True) for k, each in file.calibrations.items()})
        raise ClutterError(f"{path}: is missing; add it, or give --camera with a calibration file or FX,FY,CX,CY")


def has_images(folder: Path) -> bool:
    return any((folder / name).is_dir() for name in (*_COLOR_FOLDERS, "depth"))


def open_images(folder: Path, tolerance: float) -> ImageFolder:
    """`tolerance` is the largest gap between the stamps of a pair, in seconds."""
    color = Part(folder, next((name for name in _COLOR_FOLDERS if (folder / name).is_dir()), "color"))
    depth = Part(folder, "depth")
    for part, suffixes in ((color, COLOR_SUFFIXES), (depth, DEPTH_SUFFIXES)):
        if not part.files:
            raise ClutterError(f"{part.folder}: no images ({', '.join(suffixes)}); a dataset needs them")
    lists = [part.folder.with_suffix(".txt") for part in (color, depth)]
    is_tum = color.folder.name == "rgb"
    if is_tum and all(path.is_file() for path in lists):
        stamps = list(map(_listed_stamps, lists))
    elif is_tum and all(_is_stamp(name) for name in (*color.files, *depth.files)):
        stamps = [{name: float(name) for name in part.files} for part in (color, depth)]
    else:
        return ImageFolder(folder, color, depth)
    with blaming(folder):
        return ImageFolder(folder, color, depth, _partners(stamps[0], stamps[1], tolerance), TUM_UNITS_PER_METRE)


def _is_stamp(text: str) -> bool:
    seconds, _, fraction = text.partition(".")
    return seconds.isdecimal() and fraction.isdecimal()


def _listed_stamps(path: Path) -> dict[str, float]:
    """Each frame name's stamp, from lines of a stamp and a file."""
    stamps = {}
    with blaming(path):
        lines = read_bytes(path, MAX_TEXT_BYTES).decode("utf-8-sig").splitlines()
        for number, line in enumerate(lines, 1):
            words = line.partition("#")[0].split(maxsplit=1)
            if len(words) == 2 and (words[0].isdecimal() or _is_stamp(words[0])):
                stamps[frame_name(Path(words[1].strip().replace("\\", "/")).stem)] = float(words[0])
            elif words:
                raise ClutterError(f"line {number} must be a stamp in seconds and a file, not {line!r:.80}")
        if not stamps:
            raise ClutterError("lists no image")
    return stamps


def _partners(color: dict[str, float], depth: dict[str, float], tolerance: float) -> dict[str, str]:
    """The pairs in which each is the other's nearest in time."""
    colors, depths = (sorted(stamps, key=stamps.__getitem__) for stamps in (color, depth))
    color_times, depth_times = np.sort(list(color.values())), np.sort(list(depth.values()))
    to_depth, to_color = _nearest(color_times, depth_times), _nearest(depth_times, color_times)
    gaps = np.abs(depth_times[to_depth] - color_times)
    paired = np.flatnonzero((to_color[to_depth] == np.arange(len(colors))) & (gaps <= tolerance))
    if not len(paired):
        raise ClutterError(
            f"no colour and depth stamps are within --sync-tolerance ({tolerance:g} s); the nearest are "
            f"{gaps.min():.3f} s apart"
        )
    if left := len(colors) - len(paired):
        message = "%d of %d colour images have no depth image of their own within --sync-tolerance (%g s)"
        logging.getLogger(__name__).warning(message, left, len(colors), tolerance)
    return {colors[index]: depths[to_depth[index]] for index in paired}


def _nearest(times: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each time, the index of the nearest of the sorted others."""
    return np.searchsorted(others[:-1] + np.diff(others) / 2, times)
