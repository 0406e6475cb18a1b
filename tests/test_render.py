import numpy as np
import pytest
from bop_samples import at, brick, make_dataset
from hypothesis import given
from hypothesis import strategies as st

from sixpose.data.images import read_image, write_image
from sixpose.data.layouts import open_dataset
from sixpose.data.masks import visible_labels, whole_boxes
from sixpose.geometry import Annotation, Camera, ObjectModel, Pose
from sixpose.geometry.object_model import NEAR
from sixpose.geometry.rotations import angle_between, random_rotation
from sixpose.render.clutter import Clutter
from sixpose.render.raster import rasterise
from sixpose.render.scene import Instance, Scene
from sixpose.render.shading import Lighting, render, shade
from sixpose.render.shapes import toy
from sixpose.render.views import is_upright, random_view, view_grid

SMALL = Camera(40, 44, 15.2, 11.7, 32, 24)
FLAT = Lighting(1.0, np.zeros((0, 5)))
UPRIGHT_GRID = view_grid(2, 36, "upright")
seeds = st.integers(0, 2**32 - 1)


def cast_rays(model, pose, camera):
    """The plain twin: every pixel's ray against every triangle."""
    rays = camera.rays(np.stack(np.meshgrid(np.arange(camera.width), np.arange(camera.height)), axis=-1))
    depth = np.full(rays.shape[:2], np.inf)
    for a, b, c in pose.apply(model.vertices)[model.faces]:
        system = np.stack([np.broadcast_to(a - b, rays.shape), np.broadcast_to(a - c, rays.shape), rays], axis=-1)
        u, v, z = np.moveaxis(np.linalg.inv(system) @ a, -1, 0)
        depth = np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (z >= NEAR), np.minimum(depth, z), depth)
    return np.where(np.isfinite(depth), depth, 0)


def square(**fields):
    """100 mm a side, facing the camera, with its top left corner first."""
    vertices = [[-50, -50, 0], [50, -50, 0], [50, 50, 0], [-50, 50, 0]]
    return ObjectModel(1, "square", vertices, [[0, 2, 1], [0, 3, 2]], 141.4, **fields)


@given(seeds, st.sampled_from([0, 30, 200]))
def test_depth_equals_a_ray_casters_also_for_triangles_that_pass_the_camera(seed, distance):
    rng = np.random.default_rng(seed)
    soup = ObjectModel(1, "soup", rng.normal(0, 40, (36, 3)), np.arange(36).reshape(-1, 3), 200)
    pose = Pose(random_rotation(rng), [0, 0, distance])
    np.testing.assert_allclose(rasterise(soup, pose, SMALL).depth, cast_rays(soup, pose, SMALL), rtol=1e-5)


def test_the_near_plane_cuts_through_a_triangle():
    wall = ObjectModel(1, "wall", [[-9, -9, -8], [9, -9, -8], [0, 9, 10]], [[0, 1, 2]], 30)
    depth = rasterise(wall, at(z=0), SMALL).depth
    assert not depth[:12].any()
    assert depth[12:].all()


@given(seeds)
def test_model_coordinates_project_onto_their_own_pixels(seed):
    pose = Pose(random_rotation(np.random.default_rng(seed)), [5, -8, 150])
    raster = rasterise(brick(), pose, SMALL)
    seen = pose.apply(raster.coordinates[raster.mask])
    np.testing.assert_allclose(SMALL.project(seen), np.argwhere(raster.mask)[:, ::-1], atol=1e-3)
    np.testing.assert_allclose(seen[:, 2], raster.depth[raster.mask], rtol=1e-5)


def test_shared_edges_through_pixel_centres_leave_no_crack():
    mask = rasterise(square(), at(z=1000), Camera(105, 105, 8, 8, 17, 17)).mask
    assert mask[3:14, 3:14].all()
    assert mask.sum() == 11 * 11


@pytest.mark.parametrize("pose", [at(z=-500), at(x=1e9), at(z=np.nan)])
def test_an_object_out_of_view_draws_nothing(pose):
    assert not rasterise(brick(), pose, SMALL).mask.any()


def test_anti_aliased_coverage_has_the_true_area_and_centre():
    camera = Camera(125, 125, 15.25, 11.5, 32, 24)
    alpha = render(square(), at(), camera, FLAT, supersample=4)[0][..., 3] / 255
    assert alpha.sum() == pytest.approx(12.5**2, rel=0.005)
    assert np.average(np.arange(32), weights=alpha.sum(axis=0)) == pytest.approx(15.25, abs=0.02)


def test_a_texture_is_drawn_the_right_way_up():
    texture = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [9, 9, 9]]], np.uint8).repeat(8, 0).repeat(8, 1)
    model = square(texture=texture, uv=np.array([[0.0, 1], [1, 1], [1, 0], [0, 0]]))
    picture = shade(rasterise(model, at(), Camera(160, 160, 7.5, 7.5, 16, 16)), FLAT)
    np.testing.assert_array_equal(picture[4::8, 4::8, :3], texture[4::8, 4::8])


@pytest.mark.parametrize("turn", [np.eye(3), np.diag([-1.0, 1, -1])])
def test_both_sides_of_a_surface_follow_lamberts_law(turn):
    model = square(colors=np.full((4, 3), (200, 100, 40), np.uint8))
    lighting = Lighting(0.25, np.array([[1e7 * 3**0.5, 0, -1e7, 1, 0]]))
    picture = shade(rasterise(model, Pose(turn, [0, 0, 500]), SMALL), lighting)
    np.testing.assert_array_equal(picture[12, 15], [150, 75, 30, 255])


def test_pasting_hides_what_lies_behind_and_may_hang_over_the_edge():
    scene = Scene.on(np.zeros((24, 32, 3), np.uint8))
    scene.draw(Instance(square(), at(z=100), SMALL), FLAT)
    for left in (-4, 100, -100):
        scene.paste(np.full((10, 10, 4), 255, np.uint8), left, -5)
    assert (scene.labels == 0).sum() == (scene.image[..., 0] == 255).sum() == 6 * 5


def test_clutter_depends_on_the_seeds_alone():
    first, again, other = (Clutter(seed).background(np.random.default_rng(1), 40, 30) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert first.shape == (30, 40, 3)
    assert (first != other).any()


@given(seeds)
def test_upright_views_are_upright_and_near_the_grid(seed):
    R = random_view(np.random.default_rng(seed), "upright")
    assert is_upright(R)
    assert not is_upright(R @ np.diag([1, -1, -1])) or abs(R[2, 2]) < 0.1
    assert np.degrees(angle_between(UPRIGHT_GRID, R).min()) < 18


def test_the_toy_has_no_half_turn_symmetry():
    front = rasterise(toy(), at(z=300), SMALL).depth
    for turn in ([1, -1, -1], [-1, 1, -1], [-1, -1, 1]):
        assert np.abs(rasterise(toy(), Pose(np.diag(turn), [0, 0, 300]), SMALL).depth - front).max() > 20


def test_masks_are_rendered_with_occlusion_unless_the_dataset_has_its_own(tmp_path):
    dataset = make_dataset(tmp_path, [[Annotation(1, at(z=800)), Annotation(1, at(x=20, z=1200))]])
    [frame] = dataset.frames("test")
    labels = visible_labels(dataset, frame)
    np.testing.assert_array_equal(labels == 1, rasterise(brick(), at(z=800), frame.camera).mask)
    assert (labels == 2).any()
    rows, columns = np.nonzero(labels == 1)
    extent = [columns.min(), rows.min(), columns.max(), rows.max()]
    np.testing.assert_allclose(whole_boxes(dataset, frame, 1)[0], extent, atol=1)
    for index in range(2):
        mask = np.zeros((480, 640, 3), np.uint8)
        mask[index] = 255
        write_image(frame.path.parent.parent / "mask_visib" / f"000000_{index:06d}.png", mask)
    assert visible_labels(open_dataset(tmp_path), frame)[:3, 0].tolist() == [1, 2, 0]


def test_rendered_masks_agree_with_pvnets_published_ones(shared_data, linemod):
    frames = {f.image_id: f for split in ("train", "test") for f in linemod.frames(split) if f.scene_id == 1}
    paths = sorted((shared_data / "layouts/pvnet/LINEMOD/ape/mask").glob("*.png"))
    assert paths
    for path in paths:
        published, ours = read_image(path)[..., 0] > 0, visible_labels(linemod, frames[int(path.stem)]) > 0
        assert (published & ours).sum() / (published | ours).sum() >= 0.9
