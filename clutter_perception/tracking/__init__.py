"""The world: what the camera has seen so far, in a fixed frame."""

from .tracker import Tracker

__all__ = ["Tracker"]
