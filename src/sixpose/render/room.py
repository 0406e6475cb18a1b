"""An object as it looks in a room: lit from many sides, in its own shadow, and with a shadow on what it rests on.

Light adds up linearly. Pixel values are its square root, which is near enough to any camera's curve.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numba
import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.imaging.noise import blur
from sixpose.render.finish import Finish
from sixpose.render.raster import rasterise
from sixpose.render.shading import dot, unit
from sixpose.render.shadows import TEXELS, lit_share, shadow_maps

SKY_LIGHTS, LAMPS = 8, 2
MIRROR = 12
"""The side of the picture that shiny surfaces reflect, px."""


@dataclass(frozen=True, eq=False)
class Room:
    """Distant lights around a table. Directions are unit vectors in the camera's frame."""

    up: np.ndarray
    directions: np.ndarray
    """(L, 3), toward each light, the lamps first."""
    strengths: np.ndarray
    """(L, 3) RGB."""
    fill: np.ndarray
    """(2, 3) RGB: light that casts no shadow, from all around, and from the table."""
    rim: float
    """From 0 to 1: how much darker a surface is where it turns away from the camera."""
    surroundings: np.ndarray
    """(MIRROR, MIRROR, 3) float32: what a mirror would show."""

    @classmethod
    def random(cls, rng: np.random.Generator, up: np.ndarray) -> Room:
        """From overcast to one hard lamp, with light mostly from above."""
        count = SKY_LIGHTS + LAMPS
        directions = rng.standard_normal((count, 3))
        directions += np.outer(np.abs(directions @ up) - directions @ up + 0.3, up)
        directions[:LAMPS] += rng.uniform(0, 1.5) * up + (0, 0, -rng.uniform(0, 1.5))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        powers = np.r_[rng.exponential(1, LAMPS) * rng.uniform(0, 2) ** 2, rng.uniform(0.5, 1.5, SKY_LIGHTS)]
        strengths = powers[:, None] * np.exp(rng.normal(0, 0.08, (count, 3)))
        seen = np.array([0, 0, -0.7]) + 0.5 * up
        strengths /= powers @ (directions @ seen).clip(0.1)
        fill = rng.random((2, 1)) ** 2 * [[0.6], [0.4]] * np.exp(rng.normal(0, [[0.05], [0.3]], (2, 3))) + 0.01
        fill[0] += rng.uniform(0.5, 4) * (rng.random() < 0.1)  # A light tent, in which a shape is nearly flat.
        exposure = np.exp(rng.normal(-0.15, 0.45)) / (1 + fill[0].mean())
        surroundings = np.exp(rng.normal(-0.5, rng.uniform(0.3, 1.2), (MIRROR, MIRROR, 1)) + rng.normal(0, 0.1, 3))
        surroundings = blur((exposure * surroundings).astype(np.float32), rng.uniform(0, 1.5))
        return cls(up, directions, exposure * strengths, exposure * fill, rng.uniform(0, 0.7), surroundings)

    def photograph(self, model: ObjectModel, pose: Pose, camera: Camera, finish: Finish) -> np.ndarray:
        """The object, anti-aliased, (H, W, 4) uint8 RGBA with colour premultiplied by alpha."""
        raster = rasterise(model, pose, camera.resized(2 * camera.width, 2 * camera.height))
        points = raster.coordinates
        picture = _light(
            raster.face,
            points,
            raster.normals,
            finish.colours(raster, points),
            np.array([pose.inverse().t, self.up @ pose.R]),
            *shadow_maps(model, self.directions @ pose.R),
            np.vstack([self.strengths, self.fill]),
            self.surroundings,
            (float(finish.gloss), float(finish.shininess), float(finish.metal), float(self.rim)),
            model.diameter / TEXELS,
        )
        return cv2.resize(picture, (camera.width, camera.height), interpolation=cv2.INTER_AREA)

    def shadow(self, model: ObjectModel, pose: Pose, camera: Camera) -> np.ndarray:
        """What the object takes from the table that it rests on, (H, W) uint8: 0 is nothing, and 255 is all."""
        up, eye = self.up @ pose.R, pose.inverse().t
        small = camera.resized(max(1, camera.width // 2), max(1, camera.height // 2))
        powers = self.strengths.sum(axis=1) * (self.directions @ self.up).clip(0)
        dark = _table(
            np.zeros((small.height, small.width), np.uint8),
            pose.R.T @ np.linalg.inv(small.K),
            np.array([eye, up]),
            float((model.hull @ up).min() - eye @ up),
            *shadow_maps(model, self.directions @ pose.R),
            powers / (powers.sum() + self.fill[0].sum()),
        )
        return cv2.resize(blur(dark, 0.7), (camera.width, camera.height))


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _light(
    face: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    colours: np.ndarray,
    view: np.ndarray,
    maps: np.ndarray,
    frames: np.ndarray,
    strengths: np.ndarray,
    surroundings: np.ndarray,
    material: tuple[float, float, float, float],
    texel: float,
) -> np.ndarray:
    """All in the model's frame. `view` is the camera's place and the way up; `strengths` end with the fill."""
    gloss, shininess, metal, rim = material
    out = np.zeros((face.shape[0], face.shape[1], 4), np.uint8)
    up, sums = (view[1, 0], view[1, 1], view[1, 2]), np.empty((3, 3))
    for row in range(face.shape[0]):
        for column in range(face.shape[1]):
            if face[row, column] < 0:
                continue
            x, y, z = points[row, column, 0], points[row, column, 1], points[row, column, 2]
            normal = unit(normals[row, column, 0], normals[row, column, 1], normals[row, column, 2])
            eye = unit(view[0, 0] - x, view[0, 1] - y, view[0, 2] - z)
            above = x + texel * normal[0], y + texel * normal[1], z + texel * normal[2]
            facing = max(dot(normal, eye), 0.0)
            sums[:] = 0  # Direct light, light that the object stops, and highlights.
            for i in range(len(maps)):
                light = -texel * frames[i, 2, 0], -texel * frames[i, 2, 1], -texel * frames[i, 2, 2]
                incidence = dot(normal, light)
                if incidence > 0:
                    lit, mirror, shine = (
                        lit_share(maps, frames, i, above),
                        2 * incidence * facing - dot(light, eye),
                        0.0,
                    )
                    if i < LAMPS + 2 and mirror > 0:  # Schlick's stand-in for a power.
                        shine = lit * (mirror / (shininess - shininess * mirror + mirror)) ** 2 * (0.4 + shininess / 30)
                    for k in range(3):
                        sums[0, k] += strengths[i, k] * incidence * lit
                        sums[1, k] += strengths[i, k] * incidence * (1 - lit)
                        sums[2, k] += strengths[i, k] * shine
            open_share = (sums[0, 1] + 0.1) / (sums[0, 1] + sums[1, 1] + 0.1)
            down, reflectance = 0.5 - 0.5 * dot(normal, up), gloss * (0.03 + 0.4 * (1 - facing) ** 4)
            u = min(max(0.5 + facing * normal[0] - 0.5 * eye[0], 0.0), 0.999) * (MIRROR - 1)
            v = min(max(0.5 + facing * normal[2] - 0.5 * eye[2], 0.0), 0.999) * (MIRROR - 1)
            a, b, u, v = int(v), int(u), u % 1, v % 1
            for k in range(3):
                colour = min(max(colours[row, column, k] / 255, 0.03), 1.0) ** 2
                mirrored = (1 - v) * ((1 - u) * surroundings[a, b, k] + u * surroundings[a, b + 1, k])
                mirrored += v * ((1 - u) * surroundings[a + 1, b, k] + u * surroundings[a + 1, b + 1, k])
                fill = (strengths[-2, k] + down * strengths[-1, k]) * (0.4 + 0.6 * open_share)
                matt = (sums[0, k] + 0.35 * colour * sums[1, k] + fill) * (1 - rim * (1 - facing) ** 2)
                value = colour * ((1 - metal) * matt + metal * (mirrored * open_share + sums[2, k]))
                value += (1 - metal) * (gloss * sums[2, k] + reflectance * mirrored * open_share)
                out[row, column, k] = min(255 * np.sqrt(value) + 0.5, 255)
            out[row, column, 3] = 255
    return out


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _table(
    out: np.ndarray,
    rays: np.ndarray,
    view: np.ndarray,
    height: float,
    maps: np.ndarray,
    frames: np.ndarray,
    shares: np.ndarray,
) -> np.ndarray:
    """`rays` (3, 3) takes a pixel to its ray in the model's frame. The table lies `height` mm above the camera."""
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            x = rays[0, 0] * column + rays[0, 1] * row + rays[0, 2]
            y = rays[1, 0] * column + rays[1, 1] * row + rays[1, 2]
            z = rays[2, 0] * column + rays[2, 1] * row + rays[2, 2]
            rise = dot((x, y, z), (view[1, 0], view[1, 1], view[1, 2]))
            if max(rise, height) < -1e-6:
                reach, light = height / rise, 1.0
                point = view[0, 0] + reach * x, view[0, 1] + reach * y, view[0, 2] + reach * z
                for i in range(len(maps)):
                    light -= shares[i] * (1 - lit_share(maps, frames, i, point))
                out[row, column] = 255 * (1 - np.sqrt(max(light, 0.0)))
    return out
