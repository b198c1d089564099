"""Cameras, cuboids, their exact overlap and the room's axes."""
