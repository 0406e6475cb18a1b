"""snap: detect, look, predict points and an outline, and snap the mesh onto that outline."""
