"""The last fit: the well-seen faces of the chosen cuboids are measured on full-resolution points."""
