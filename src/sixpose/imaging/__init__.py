"""Warps, colour changes and noise, for augmentation and corruptions alike."""
