from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh
from bop_samples import CAMERA, at, brick, random_pose
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from sixpose.geometry import ObjectModel
from sixpose.render.outline import outline
from sixpose.render.raster import rasterise
from sixpose.render.shapes import toy

RING = trimesh.creation.torus(50, 12)
BRICK = brick()
MESHES = {
    "overlapping parts": toy(),
    "a hole": ObjectModel(1, "ring", RING.vertices, RING.faces, 124),
    "open": replace(BRICK, faces=BRICK.faces[[0, 6, 2, 8]]),
    "mixed winding": replace(BRICK, faces=np.vstack([BRICK.faces[:5, ::-1], BRICK.faces[5:]])),
    "loose triangles": replace(BRICK, vertices=BRICK.vertices[BRICK.faces.ravel()], faces=np.arange(36).reshape(12, 3)),
}


@pytest.mark.parametrize("name", MESHES)
@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_the_outline_is_the_edge_of_the_rendered_mask(name, seed):
    model, pose = MESHES[name], random_pose(np.random.default_rng(seed))
    pixels = CAMERA.project(pose.apply(outline(model, pose, CAMERA)))
    assert (np.abs(pixels - np.rint(pixels)).min(axis=1) < 1e-6).all()

    # Wherever two neighbouring pixels differ, a point lies between them.
    mask = rasterise(model, pose, CAMERA).mask
    changes = [np.argwhere(np.diff(mask, axis=axis)) + np.eye(2)[axis] / 2 for axis in range(2)]
    assert np.mean(KDTree(pixels).query(np.vstack(changes)[:, ::-1])[0] <= 0.5 + 1e-6) > 0.99

    # And no point lies deep inside, as an edge that the object hides or crosses would.
    fine = CAMERA.resized(4 * 640, 4 * 480)
    depths = cv2.distanceTransform(rasterise(model, pose, fine).mask.view(np.uint8), cv2.DIST_L2, 3)
    x, y = np.rint(fine.project(pose.apply(outline(model, pose, CAMERA)))).astype(int).clip(0, (2559, 1919)).T
    assert np.mean(depths[y, x] < 3) > 0.98


def test_its_points_lie_on_the_mesh_even_in_strong_perspective():
    points = outline(BRICK, at(60, 70, 200), CAMERA)
    assert len(points) > 500
    assert (np.isclose(np.abs(points), (20, 40, 40)).sum(axis=1) >= 2).all()


@pytest.mark.parametrize("pose", [at(z=0), at(z=-500), at(x=1e9), at(z=np.nan), at(z=np.inf)])
def test_an_object_out_of_view_is_no_error(pose):
    assert outline(BRICK, pose, CAMERA).shape[1] == 3
