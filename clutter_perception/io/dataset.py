"""A folder of frames, with whichever annotations it has."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import ClutterError
from ..frame import CLUTTER, Frame
from ..messages.frames import DepthOptions
from .annotations import check_lengths, with_cuboids
from .camera_files import CameraFile
from .cuboid_files import read_cuboids
from .files import blaming, read_json
from .frame_files import FrameReader
from .image_files import COLOR_SUFFIXES, DEPTH_SUFFIXES, read_labels

CAMERA_FILE = "camera_info.yaml"
FOLDS_FILE = "folds.json"
LABEL_PARTS = ("regions", "instances", "classes")
ANNOTATION_PARTS = ("cuboids", *LABEL_PARTS)
_SUFFIXES = {
    "color": COLOR_SUFFIXES,
    "rgb": COLOR_SUFFIXES,
    "gray": COLOR_SUFFIXES,
    "depth": DEPTH_SUFFIXES,
    "cuboids": (".json",),
}


def frame_name(text: str) -> str:
    """macOS spells accents in file names apart from their letters; other systems do not."""
    return unicodedata.normalize("NFC", text)


class Part:
    """One subfolder's files by frame name. Hidden files and those of other kinds are not frames."""

    def __init__(self, parent: Path, name: str, suffixes: Sequence[str] = ()) -> None:
        self.folder = parent / name
        self.files: dict[str, list[Path]] = {}
        with blaming(self.folder):
            for path in sorted(self.folder.iterdir()) if self.folder.is_dir() else ():
                wanted = path.suffix.lower() in (suffixes or _SUFFIXES.get(name, (".png",)))
                if wanted and not path.name.startswith(".") and not path.is_dir():
                    self.files.setdefault(frame_name(path.stem), []).append(path)

    def find(self, name: str) -> Path | None:
        paths = self.files.get(name, [])
        if len(paths) > 1:
            raise ClutterError(f"{paths[0]}: {paths[1].name} has the same frame name; keep one of them")
        return paths[0] if paths else None

    def require(self, name: str) -> Path:
        if path := self.find(name):
            return path
        raise ClutterError(f"{self.folder}: has no file for the frame {name}")


def parts_of(folder: Path) -> dict[str, Part]:
    return {name: Part(folder, name) for name in ("color", "depth", *ANNOTATION_PARTS)}


def check_aligned(path: Path, image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if image.shape[:2] != shape[:2]:
        raise ClutterError(f"{path}: is {image.shape[1]}x{image.shape[0]}, but colour is {shape[1]}x{shape[0]}")
    return image


def find_camera_file(folder: Path) -> Path:
    """Where a folder's calibration is, or should be."""
    spellings = [path for path in sorted(folder.iterdir()) if path.name.lower() in (CAMERA_FILE, "camera_info.yml")]
    return spellings[0] if len(spellings) == 1 else folder / CAMERA_FILE


class Dataset:
    """`names` includes frames that lack their colour or depth, so that `load` reports them."""

    def __init__(self, folder: Path | str, depth_scale: float | None = None, rectified: bool = False) -> None:
        self.folder, self.depth_scale, self.rectified = Path(folder), depth_scale, rectified
        if not self.folder.is_dir():
            raise ClutterError(f"{self.folder}: no such folder")
        self.parts = parts_of(self.folder)
        for name in ("color", "depth"):
            if not self.parts[name].files:
                raise ClutterError(
                    f"{self.folder / name}: no images ({', '.join(_SUFFIXES[name])}); a dataset needs them"
                )
        self.names = sorted({*self.parts["color"].files, *self.parts["depth"].files})
        self.camera_file = find_camera_file(self.folder)
        self._reader = FrameReader(CameraFile.read(self.camera_file), rectified, DepthOptions(depth_scale))

    @property
    def annotated(self) -> list[str]:
        """The names of the frames that have cuboids, regions or instances."""
        parts = [self.parts[part].files for part in ("cuboids", "regions", "instances")]
        return [name for name in self.names if any(name in files for files in parts)]

    @property
    def folds(self) -> list[list[str]] | None:
        path = self.folder / FOLDS_FILE
        if not path.exists():
            return None
        with blaming(path):
            folds = read_json(path)
            if not (isinstance(folds, list) and folds and all(isinstance(fold, list) and fold for fold in folds)):
                raise ClutterError("must hold a list of folds, each a list of frame names")
            if odd := [name for fold in folds for name in fold if not isinstance(name, str)]:
                raise ClutterError(f"a frame name must be in quotes, unlike {odd[0]!r:.80}")
            folds = [[frame_name(name) for name in fold] for fold in folds]
            uses = Counter(name for fold in folds for name in fold)
            if unknown := sorted(uses.keys() - self.names):
                raise ClutterError(f"the dataset has no frame {unknown[0]!r}")
            if repeated := [name for name, count in uses.items() if count > 1]:
                raise ClutterError(f"the frame {repeated[0]!r} is listed twice")
            return folds

    def require_folds(self) -> list[list[str]]:
        if folds := self.folds:
            return folds
        raise ClutterError(f"{self.folder / FOLDS_FILE}: is missing; it must list the frame names of each fold")

    def fold(self, number: int) -> list[str]:
        """Folds are numbered from 1."""
        folds = self.require_folds()
        if not 1 <= number <= len(folds):
            raise ClutterError(f"{self.folder / FOLDS_FILE}: has the folds 1 to {len(folds)}, not {number}")
        return folds[number - 1]

    def files(self, names: Sequence[str]) -> list[Path]:
        """Every file that loading these frames reads."""
        paths = [path for name in names for part in self.parts.values() for path in part.files.get(name, ())]
        return [self.camera_file, *paths]

    def load(self, name: str, annotations: bool = True) -> Frame:
        color, depth = (self.parts[part].require(name) for part in ("color", "depth"))
        frame = self._reader.read(name, color, depth)
        if not annotations:
            return frame
        regions, instances, classes = (self._labels(part, name, frame.depth.shape) for part in LABEL_PARTS)
        frame = Frame(name, frame.rgb, frame.depth, frame.camera, None, regions, instances, classes)
        path = self.parts["cuboids"].find(name)
        if path is None:
            return frame
        cuboids, corrected_result = read_cuboids(path)
        with blaming(path):
            check_lengths(cuboids, frame)
        return with_cuboids(frame, cuboids, corrected_result)

    def _labels(self, part: str, name: str, shape: tuple[int, ...]) -> np.ndarray | None:
        path = self.parts[part].find(name)
        if path is None:
            return None
        labels = check_aligned(path, read_labels(path), shape)
        if part != "regions":
            return labels
        if labels.max() > CLUTTER:
            raise ClutterError(f"{path}: region codes are 0 to {CLUTTER}, but the image holds {labels.max()}")
        return labels.astype(np.uint8, copy=False)
