"""Cluttered scenes with exact cuboids and sensor-like noise, for the demo, the tests and training.

The plain layouts are ray-cast from a few exact shapes. The picking layouts, in `picking`, are triangle meshes.
Both give a `Picture`, which the sensor models then degrade.
"""

from .composer import LAYOUTS, compose
from .description import Description
from .renderer import RenderedFrame, render, render_scene
from .sensor import degrade_depth

__all__ = ["LAYOUTS", "Description", "RenderedFrame", "compose", "degrade_depth", "render", "render_scene"]
