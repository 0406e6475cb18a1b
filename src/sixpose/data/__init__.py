"""Datasets, meshes, images and results files."""
