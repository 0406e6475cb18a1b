"""The rasteriser, shading and procedural scenes."""
