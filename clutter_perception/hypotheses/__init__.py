"""Candidate cuboids and their features."""
