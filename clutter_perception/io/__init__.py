"""Datasets, results, image messages and bags."""
