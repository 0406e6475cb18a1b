"""A small method: a network gives the model point under each pixel, and PnP gives the pose."""
