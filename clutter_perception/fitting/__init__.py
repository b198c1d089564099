"""From the labelling to measured cuboids and images."""
