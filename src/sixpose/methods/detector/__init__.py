"""A small detector for the methods that work on crops: a heat map of centres, with sizes and boxes."""
