"""The one trainer and the one sample pipeline."""
