"""What the network sees in a frame: maps on the working grid, and the segments that follow from them."""
