"""Steady ids and boxes over a stream of frames."""

from .tracker import Tracker

__all__ = ["Tracker"]
