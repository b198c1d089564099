"""From the CRF's labelling to measured cuboids and images."""
