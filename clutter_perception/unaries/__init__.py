"""The features behind the CRF's unaries: of patches, and of cuboids."""
