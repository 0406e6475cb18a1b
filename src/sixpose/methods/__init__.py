"""The pose methods and their registry."""
