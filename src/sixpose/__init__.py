"""The 6D pose of known objects in RGB images."""
