"""The loops over vertices and pixels. Points come as rows of x, y and z, (3, N), which compiles to vector code."""

from typing import Any

import numba
import numpy as np

GROUP = 32
"""Points that are neighbours, and are compared or passed over together."""
_FAST = {"contract", "reassoc", "nsz", "arcp"}
_compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=_FAST)


@numba.njit(inline="always")
def _square(points: np.ndarray, i: int, A: np.ndarray, B: np.ndarray, projected: bool) -> float:
    """Between a point's images under two maps (3, 4): in space, or after dividing by the last coordinate."""
    x, y, z = points[0, i], points[1, i], points[2, i]
    ax, bx = A[0, 0] * x + A[0, 1] * y + A[0, 2] * z + A[0, 3], B[0, 0] * x + B[0, 1] * y + B[0, 2] * z + B[0, 3]
    ay, by = A[1, 0] * x + A[1, 1] * y + A[1, 2] * z + A[1, 3], B[1, 0] * x + B[1, 1] * y + B[1, 2] * z + B[1, 3]
    az, bz = A[2, 0] * x + A[2, 1] * y + A[2, 2] * z + A[2, 3], B[2, 0] * x + B[2, 1] * y + B[2, 2] * z + B[2, 3]
    if projected:
        return ((ax * bz - bx * az) ** 2 + (ay * bz - by * az) ** 2) / (az * bz) ** 2
    return (ax - bx) ** 2 + (ay - by) ** 2 + (az - bz) ** 2


@_compiled
def distances(points: np.ndarray, A: np.ndarray, twins: np.ndarray, projected: bool) -> tuple[float, float]:
    """From the points under A (3, 4) to those under the twins (S, 3, 4): the mean distance to the first twin, and
    the least of the largest distances to each.
    """
    count, squares, total = points.shape[1], np.empty(points.shape[1]), 0.0
    for i in range(count):
        squares[i] = _square(points, i, A, twins[0], projected)
    for i in range(count):
        total += np.sqrt(squares[i])
    worst = _largest(squares)
    least, bounds = squares[worst], np.zeros(len(twins))
    # A few points bound each twin's distance from below, which rules out nearly all of a continuous symmetry.
    for s in range(1, len(twins)):
        for i in range(0, count, 1 + count // 32):
            bounds[s] = max(bounds[s], _square(points, i, A, twins[s], projected))
    bounds[0] = np.inf
    while bounds.min() < least:
        s = int(bounds.argmin())
        for i in range(count):
            squares[i] = _square(points, i, A, twins[s], projected)
        worst, bounds[s] = _largest(squares), np.inf
        least = min(least, squares[worst])
        for other in range(1, len(twins)):
            bounds[other] = max(bounds[other], _square(points, worst, A, twins[other], projected))
    return total / count, np.sqrt(least)


@numba.njit(inline="always")
def _largest(values: np.ndarray) -> int:
    index, most = 0, values[0]
    for i in range(len(values)):
        if values[i] > most:
            index, most = i, values[i]
    return index


@_compiled
def mean_nearest(points: np.ndarray, count: int, A: np.ndarray, B: np.ndarray) -> float:
    """The mean distance from each of the first `count` points under A (3, 4) to the nearest of all under B.

    The points come in whole groups of neighbours. A group is passed over if its box is farther from each of a group
    of queries than the nearest point so far. Moved points are float32, so they should lie near the origin.
    """
    groups = points.shape[1] // GROUP
    here, there = np.empty(points.shape, np.float32), np.empty(points.shape, np.float32)
    lows, highs = np.empty((3, groups), np.float32), np.empty((3, groups), np.float32)
    for k in range(3):
        for i in range(points.shape[1]):
            here[k, i] = A[k, 0] * points[0, i] + A[k, 1] * points[1, i] + A[k, 2] * points[2, i] + A[k, 3]
            there[k, i] = B[k, 0] * points[0, i] + B[k, 1] * points[1, i] + B[k, 2] * points[2, i] + B[k, 3]
        for g in range(groups):
            lows[k, g], highs[k, g] = _range(there[k], g * GROUP)
    total, gaps, best, nearest = 0.0, np.empty(groups, np.float32), np.empty(GROUP, np.float32), 0
    for start in range(0, points.shape[1], GROUP):
        x, y, z = here[0, start : start + GROUP], here[1, start : start + GROUP], here[2, start : start + GROUP]
        (x0, x1), (y0, y1), (z0, z1) = _range(x, 0), _range(y, 0), _range(z, 0)
        for g in range(groups):
            gaps[g] = _apart(lows, highs, g, x0, x1, y0, y1, z0, z1)
        nearest, best[:] = int(gaps.view(np.int32).argmin()), np.inf
        reach = _approach(best, x, y, z, there, nearest)
        for g in range(groups):
            if gaps[g] < reach and g != nearest:
                closer = 0
                for i in range(len(best)):
                    closer += _apart(lows, highs, g, x[i], x[i], y[i], y[i], z[i], z[i]) < best[i]
                if closer:
                    reach = _approach(best, x, y, z, there, g)
        for i in range(min(GROUP, count - start)):
            total += np.sqrt(best[i])
    return total / count


@numba.njit(inline="always")
def _apart(
    lows: np.ndarray, highs: np.ndarray, g: int, x0: float, x1: float, y0: float, y1: float, z0: float, z1: float
) -> float:
    """The squared distance between a group's box and another."""
    x = _outside(lows[0, g] - x1, x0 - highs[0, g])
    y = _outside(lows[1, g] - y1, y0 - highs[1, g])
    z = _outside(lows[2, g] - z1, z0 - highs[2, g])
    return x * x + y * y + z * z


@numba.njit(inline="always")
def _outside(below: float, above: float) -> Any:
    """The larger, or 0. Here `max` would not compile to vector code, because of how it treats NaN."""
    larger = below if below > above else above
    return larger if larger > np.float32(0) else np.float32(0)


@numba.njit(inline="always")
def _range(values: np.ndarray, start: int) -> tuple[float, float]:
    low = high = values[start]
    for i in range(start, start + GROUP):
        value = values[np.uint64(i)]
        low, high = value if value < low else low, value if value > high else high
    return low, high


@numba.njit(inline="always")
def _approach(best: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray, there: np.ndarray, group: int) -> float:
    """Lower the queries' squared distances by those to a group's points, and return the largest that is left."""
    for first in range(np.uint64(group * GROUP), np.uint64((group + 1) * GROUP), np.uint64(8)):
        for i in range(len(best)):
            least = best[i]
            for k in range(8):  # Unrolled, so that the loop around it becomes vector code.
                j = first + np.uint64(k)
                dx, dy, dz = x[i] - there[0, j], y[i] - there[1, j], z[i] - there[2, j]
                square = dx * dx + dy * dy + dz * dz
                least = square if square < least else least
            best[i] = least
    return _range(best, 0)[1]


@_compiled
def surface_discrepancies(
    estimated: np.ndarray,
    true: np.ndarray,
    measured: np.ndarray,
    rays: np.ndarray,
    tolerance: float,
    limits: np.ndarray,
) -> np.ndarray:
    """VSD at each limit in mm, from three depth maps in which 0 is nothing. `rays` is their fx, fy, cx and cy."""
    union, right = 0, np.zeros(len(limits))
    for row in range(true.shape[0]):
        for column in range(true.shape[1]):
            a, b, c = estimated[row, column], true[row, column], measured[row, column]
            if a > 0 or b > 0:
                length = np.sqrt(1 + ((column - rays[2]) / rays[0]) ** 2 + ((row - rays[3]) / rays[1]) ** 2)
                true_seen = b > 0 and (c == 0 or (b - c) * length <= tolerance)
                union += true_seen or (a > 0 and (c == 0 or (a - c) * length <= tolerance))
                for k in range(len(limits) if true_seen and a > 0 else 0):
                    right[k] += abs(a - b) * length < limits[k]
    return 1 - right / max(union, 1)
