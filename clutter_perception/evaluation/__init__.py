"""Metrics, folds and plots."""
