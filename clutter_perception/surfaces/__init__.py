"""From pixels to superpixels, planes and their descriptors."""
