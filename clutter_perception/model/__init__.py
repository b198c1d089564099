"""Tree ensembles as arrays, and the model file."""
