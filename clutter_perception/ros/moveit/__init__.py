"""The bridge to MoveIt's planning scene."""
