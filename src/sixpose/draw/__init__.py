"""Pose overlays."""
