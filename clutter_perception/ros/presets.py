"""Camera presets, and the choice among the drivers that are running. Plain data, with no ROS in it."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ..errors import ClutterError
from ..messages.calibration import info_beside
from .settings import AUTO, CameraSettings

COLOR_SUFFIXES = ("", "/compressed")
DEPTH_SUFFIXES = ("", "/compressedDepth", "/compressed")  # the Kinect v2 bridge's `compressed` is lossless


class Topics(NamedTuple):
    color: str
    depth: str
    info: str


@dataclass(frozen=True)
class Preset:
    """Topics relative to a driver's namespace. Of several names, the first that is published counts."""

    name: str
    namespace: str
    color: tuple[str, ...]
    depth: tuple[str, ...]
    info: str = ""  # empty for the one beside the colour topic
    hint: str = ""

    def under(self, namespace: str, published: Collection[str] = ()) -> "Driver":
        prefix = f"/{namespace.strip('/')}".rstrip("/")

        def first(names: tuple[str, ...], suffixes: tuple[str, ...]) -> str:
            topics = [f"{prefix}/{name}" for name in names]
            return next((topic for topic in topics if published_form(topic, suffixes, published)), topics[0])

        color = first(self.color, COLOR_SUFFIXES)
        info = f"{prefix}/{self.info}" if self.info else info_beside(color)
        return Driver(self, Topics(color, first(self.depth, DEPTH_SUFFIXES), info))


class Driver(NamedTuple):
    preset: Preset
    topics: Topics

    def __str__(self) -> str:
        return f"{self.preset.name} on {self.topics.color}"


def load_presets(path: Path | str) -> dict[str, Preset]:
    def value(key: str, given: Any) -> Any:
        if key not in ("color", "depth"):
            return str(given)
        return tuple(map(str, given)) if given and isinstance(given, list) else (str(given),)

    try:
        entries = yaml.safe_load(Path(path).read_bytes())
        return {
            str(name): Preset(str(name), **{key: value(key, given) for key, given in entry.items()})
            for name, entry in entries.items()
        }
    except (OSError, yaml.YAMLError, TypeError, AttributeError) as error:
        reason = " ".join(str(error).split())
        raise ClutterError(f"camera.presets_file {str(path)!r} holds no presets: {reason}") from error


def published_form(topic: str, suffixes: tuple[str, ...], published: Collection[str]) -> str | None:
    """The first transport of an image topic that has a publisher."""
    return next((topic + suffix for suffix in suffixes if topic + suffix in published), None)


class CameraChoice:
    """The driver to listen to: the named preset's, or with `auto` the only one that is running."""

    def __init__(self, settings: CameraSettings) -> None:
        self.settings = settings
        self.driver: Driver | None = None
        self.waiting = ""  # why there is no driver
        self._presets = load_presets(settings.presets_file) if settings.preset else {}
        self._seen: list[Driver] = []
        self._others: set[str] = set()  # colour topics of cameras that ran beside the chosen one
        if settings.preset in self._presets:
            preset = self._presets[settings.preset]
            self.driver = preset.under(settings.namespace or preset.namespace)
        elif settings.preset == AUTO:
            self.waiting = "looking for a camera driver"
        elif settings.preset:
            names = ", ".join([AUTO, *self._presets])
            raise ClutterError(f"camera.preset must be one of {names}, not {settings.preset!r}")

    def update(self, published: Collection[str]) -> None:
        """Look at the image topics that have a publisher."""
        if self.settings.preset != AUTO:
            if self.driver:  # a driver that has stopped keeps its topics
                preset = self.driver.preset
                driver = preset.under(self.settings.namespace or preset.namespace, published)
                self.driver = driver if published_form(driver.topics.depth, DEPTH_SUFFIXES, published) else self.driver
            return
        candidates = self._candidates(published)
        running: dict[str, Driver] = {}
        for driver in candidates:
            if published_form(driver.topics.depth, DEPTH_SUFFIXES, published):
                running.setdefault(driver.topics.color, driver)
        # Discovery is gradual: one look may show the first of two cameras, or half of a driver's topics.
        settled, self._seen = self._seen == list(running.values()), list(running.values())
        if not settled:
            return
        if self.driver and self.driver.topics.color in running:
            self.driver = running.pop(self.driver.topics.color)
            self._others |= running.keys()
        elif len(running) == 1 and not self._others & running.keys():
            self.driver = self._seen[0]
        self.waiting = "" if self.driver else self._describe(candidates, published)

    def _candidates(self, published: Collection[str]) -> list[Driver]:
        """Presets whose colour topic is published, in the file's order."""
        colors = sorted({topic.removesuffix(suffix) for topic in published for suffix in COLOR_SUFFIXES})
        found = [
            (namespace.strip("/"), preset.under(namespace, published))
            for preset in self._presets.values()
            for color, name in product(colors, preset.color)
            if (namespace := color.removesuffix(f"/{name}")) != color
        ]
        if not self.settings.namespace:
            return [driver for _, driver in found]
        # A RealSense's topics are one level below what its own launch file calls camera_namespace.
        wanted = self.settings.namespace.strip("/")
        exact = [driver for namespace, driver in found if namespace == wanted]
        return exact or [driver for namespace, driver in found if namespace.startswith(f"{wanted}/")]

    def _describe(self, candidates: list[Driver], published: Collection[str]) -> str:
        if len(self._seen) > 1:
            drivers = ", ".join(map(str, self._seen))
            return f"several cameras are running: {drivers}; choose with camera:= or camera_namespace:="
        lacking = [
            f"; {preset.name} would need {topics.depth}. {preset.hint}".rstrip(". ")
            for preset, topics in candidates
            if topics == preset.under(self.settings.namespace or preset.namespace, published).topics
        ]
        topics = ", ".join(sorted(published)) or "none"
        return f"no known camera driver is running; image topics: {topics}{''.join(lacking)}"
