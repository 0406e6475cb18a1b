"""Pose errors, matching and scores."""
