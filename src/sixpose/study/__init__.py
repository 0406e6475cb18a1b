"""Evaluation, timing, and the grid of methods, objects and conditions."""
