"""Candidate cuboids: for objects, and for structure."""
