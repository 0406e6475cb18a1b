"""How far a pose is from a crop's maps, and how that changes as the pose does.

A row holds a residual's derivatives by a turn about the model's centre (3, radians) and by a shift of that centre
(3, mm); then the residual in px, and the error that the network expects of it.
"""

import numba
import numpy as np

from sixpose.methods.snap.maps import OUTLINE_STRIDE

RESIDUAL, SPREAD = 6, 7
REACH = 2.0
"""A residual of this many spreads has half the weight."""


@numba.njit(cache=True, nogil=True, error_model="numpy")
def point_rows(
    arms: np.ndarray, centre: np.ndarray, focal: float, pixels: np.ndarray, spreads: np.ndarray
) -> np.ndarray:
    """Rows (2N, 8) for points at `centre + arms` (N, 3), seen at pixels (N, 2) from the crop's middle."""
    rows = np.empty((2 * len(arms), 8))
    for i in range(len(arms)):
        for axis in range(2):
            row = rows[2 * i + axis]
            _along(row, arms[i], centre, focal, 1.0 - axis, float(axis))
            row[RESIDUAL] = focal * (arms[i, axis] + centre[axis]) / (arms[i, 2] + centre[2]) - pixels[i, axis]
            row[SPREAD] = spreads[i]
    return rows


@numba.njit(cache=True, nogil=True, error_model="numpy")
def outline_rows(arms: np.ndarray, centre: np.ndarray, focal: float, maps: np.ndarray) -> np.ndarray:
    """Rows for those points of the mesh's outline, at `centre + arms` (N, 3), that lie inside `Maps.outline`."""
    rows, count, last = np.empty((len(arms), 8)), 0, maps.shape[1] - 1
    for arm in arms:
        scale = focal / OUTLINE_STRIDE / (arm[2] + centre[2])
        x, y = (arm[0] + centre[0]) * scale + last / 2, (arm[1] + centre[1]) * scale + last / 2
        if 0 <= x < last and 0 <= y < last:
            distance, by_x, by_y = _bilinear(maps[0], x, y)
            slope = max(np.hypot(by_x, by_y), OUTLINE_STRIDE / 2)  # A flat map, far from any edge, pulls less.
            _along(rows[count], arm, centre, focal, by_x / slope, by_y / slope)
            rows[count, RESIDUAL], rows[count, SPREAD] = distance, np.exp(_bilinear(maps[1], x, y)[0])
            count += 1
    return rows[:count]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def add_rows(system: np.ndarray, rows: np.ndarray, worth: float, floor: float, guess: float) -> None:
    """Add rows to the normal equations (6, 7), as `worth` independent measurements under a Cauchy loss.

    No spread counts as less than `floor` px. One above `guess` px counts as wider still: a guess is wrong in the
    same way along its whole length, so it does not average out.
    """
    for row in rows:
        variance = row[SPREAD] ** 2 * (1 + (row[SPREAD] / guess) ** 2) + floor**2
        weight = worth / len(rows) / (variance + (row[RESIDUAL] / REACH) ** 2)
        for i in range(6):
            for j in range(7):
                system[i, j] += weight * row[i] * row[j]


@numba.njit(inline="always")
def _along(row: np.ndarray, arm: np.ndarray, centre: np.ndarray, focal: float, x: float, y: float) -> None:
    """Write the derivatives of a point's pixel along the direction (x, y)."""
    depth = arm[2] + centre[2]
    a, b = focal * x / depth, focal * y / depth
    c = -(a * (arm[0] + centre[0]) + b * (arm[1] + centre[1])) / depth
    row[0], row[1], row[2] = arm[1] * c - arm[2] * b, arm[2] * a - arm[0] * c, arm[0] * b - arm[1] * a
    row[3], row[4], row[5] = a, b, c


@numba.njit(inline="always")
def _bilinear(values: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """A map's value between its cells, and its derivatives by x and y."""
    column, row = int(x), int(y)
    x, y = x - column, y - row
    top_slope = values[row, column + 1] - values[row, column]
    bottom_slope = values[row + 1, column + 1] - values[row + 1, column]
    top, bottom = values[row, column] + x * top_slope, values[row + 1, column] + x * bottom_slope
    return top + y * (bottom - top), top_slope + y * (bottom_slope - top_slope), bottom - top
