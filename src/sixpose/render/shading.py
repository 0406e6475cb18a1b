"""Lit colour pictures of an object."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numba
import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.render.raster import Raster, rasterise

BARE_GREY = 170
"""The colour of a mesh that has none."""


@dataclass(frozen=True, eq=False)
class Lighting:
    """Phong lighting by white point lights."""

    ambient: float
    lights: np.ndarray
    """(L, 5): a position in the camera frame in mm, then diffuse and specular strength."""
    shininess: float = 1.0
    whiteness: float = 0.0
    """The colour of highlights: 0 is the surface's own, 1 is white."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> Lighting:
        """Two distant lights, more often above and behind the camera than not."""
        lights = np.empty((2, 5))
        lights[:, :3] = 1e5 * (rng.standard_normal((2, 3)) + np.array([0, -0.6, -0.8]))
        lights[:, 3] = rng.uniform(0, 0.6, 2)
        lights[:, 4] = rng.uniform(0, 0.55, 2) ** 2
        return cls(rng.uniform(0.25, 0.8), lights, rng.uniform(3, 30), 1.0)

    def softer(self) -> Lighting:
        """For colours that were taken from photographs, and so are lit already."""
        return replace(self, ambient=0.4 + 0.6 * self.ambient, lights=self.lights * (1, 1, 1, 0.7, 0.3))


def shade(raster: Raster, lighting: Lighting) -> np.ndarray:
    """The lit object, (H, W, 4) uint8 RGBA, transparent black elsewhere."""
    return _shade(
        raster.depth,
        albedo(raster),
        raster.normals,
        raster.pose.R,
        raster.camera.intrinsics,
        np.asarray(lighting.lights, np.float64),
        (float(lighting.ambient), float(lighting.shininess), float(lighting.whiteness)),
    )


def render(
    model: ObjectModel, pose: Pose, camera: Camera, *lightings: Lighting, supersample: int = 2
) -> list[np.ndarray]:
    """An anti-aliased picture under each lighting, (H, W, 4) uint8 RGBA, colour premultiplied by alpha."""
    size = (camera.width, camera.height)
    raster = rasterise(model, pose, camera.resized(supersample * size[0], supersample * size[1]))
    return [cv2.resize(shade(raster, lighting), size, interpolation=cv2.INTER_AREA) for lighting in lightings]


def albedo(raster: Raster) -> np.ndarray:
    """The mesh's own colour under each pixel, (H, W, 3) float32 from 0 to 255."""
    model = raster.model
    if model.texture is not None and model.uv is not None:
        height, width = model.texture.shape[:2]
        uv = raster.interpolate(model.uv)
        x, y = uv[..., 0] * width - 0.5, (1 - uv[..., 1]) * height - 0.5
        return cv2.remap(model.texture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP).astype(np.float32)
    if model.colors is not None:
        return raster.interpolate(model.colors)
    return np.full((*raster.depth.shape, 3), BARE_GREY, np.float32)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _shade(
    depth: np.ndarray,
    colours: np.ndarray,
    normals: np.ndarray,
    R: np.ndarray,
    intrinsics: tuple[float, float, float, float],
    lights: np.ndarray,
    material: tuple[float, float, float],
) -> np.ndarray:
    fx, fy, cx, cy = intrinsics
    ambient, shininess, whiteness = material
    out = np.zeros((depth.shape[0], depth.shape[1], 4), np.uint8)
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            z = float(depth[row, column])
            if z == 0:
                continue
            point = ((column - cx) / fx * z, (row - cy) / fy * z, z)
            eye = unit(-point[0], -point[1], -z)
            a, b, c = normals[row, column, 0], normals[row, column, 1], normals[row, column, 2]
            normal = unit(
                R[0, 0] * a + R[0, 1] * b + R[0, 2] * c,
                R[1, 0] * a + R[1, 1] * b + R[1, 2] * c,
                R[2, 0] * a + R[2, 1] * b + R[2, 2] * c,
            )
            facing = dot(normal, eye)
            diffuse, specular = ambient, 0.0
            for i in range(len(lights)):
                light = unit(lights[i, 0] - point[0], lights[i, 1] - point[1], lights[i, 2] - z)
                incidence = dot(normal, light)
                if incidence > 0:
                    diffuse += lights[i, 3] * incidence
                    mirror = 2 * incidence * facing - dot(light, eye)
                    if mirror > 0:
                        specular += lights[i, 4] * np.float32(mirror) ** np.float32(shininess)
            for k in range(3):
                lit = colours[row, column, k] * (diffuse + specular * (1 - whiteness))
                out[row, column, k] = min(lit + 255 * specular * whiteness + 0.5, 255)
            out[row, column, 3] = 255
    return out


@numba.njit(inline="always")
def dot(a: tuple[float, float, float], b: tuple[float, float, float]) -> float:
    """For compiled code."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@numba.njit(inline="always")
def unit(x: float, y: float, z: float) -> tuple[float, float, float]:
    """For compiled code: the vector at length 1."""
    scale = 1 / np.sqrt(x * x + y * y + z * z + 1e-24)
    return x * scale, y * scale, z * scale
