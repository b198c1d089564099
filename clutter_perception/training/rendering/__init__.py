"""Cluttered scenes with exact cuboids and sensor-like noise, for the demo, the tests and training."""

from .composer import LAYOUTS, compose
from .description import Description
from .renderer import RenderedFrame, render, render_scene
from .sensor import degrade_depth

__all__ = ["LAYOUTS", "Description", "RenderedFrame", "compose", "degrade_depth", "render", "render_scene"]
