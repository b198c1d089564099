"""Cluttered scenes with exact cuboids and sensor-like noise, for the demo, the tests and training."""

from .description import Description
from .layouts import LAYOUTS, compose
from .renderer import render, render_scene
from .sensor import degrade_depth

__all__ = ["LAYOUTS", "Description", "compose", "degrade_depth", "render", "render_scene"]
