"""From pixels to superpixels, planar faces and the room."""
