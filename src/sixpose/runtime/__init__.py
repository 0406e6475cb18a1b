"""The model file, and running its networks."""
