"""Offline training, on the same core as the node."""
