"""Objects and room structure as 3D cuboids, and the rest as clutter, from one RGB-D frame."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .config import Config
    from .detector import Detector
    from .errors import ClutterError
    from .geometry.camera import Camera
    from .geometry.cuboid import Cuboid
    from .scene import Scene

__version__ = "0.1.0"
__all__ = ["Camera", "ClutterError", "Config", "Cuboid", "Detector", "Scene"]

_MODULES = {
    "Camera": ".geometry.camera",
    "ClutterError": ".errors",
    "Config": ".config",
    "Cuboid": ".geometry.cuboid",
    "Detector": ".detector",
    "Scene": ".scene",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` loads neither numba nor SCIP.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
