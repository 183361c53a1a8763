"""Sums over the neighbours within a radius in a periodic square, computed with a cell list."""

import numpy as np

from crowdbench.core.compilation import compile_kernel

MAX_GRID_SIDE_CELLS = 255  # a cell index then fits in 16 bits, which NumPy sorts by radix sort
STENCIL_SIDE_CELLS = 3  # a cell and its adjacent cells


def sum_neighbour_velocities(
    positions: np.ndarray, velocities: np.ndarray, box_side: float, radius: float
) -> np.ndarray:
    """Return, for each point, the sum of `velocities` within `radius` of it, including its own.

    `positions`, `velocities` and the result have shape ``(2, point_count)``. Distances wrap around
    a square of side `box_side`.
    """
    point_count = positions.shape[1]
    grid_side = int(min(box_side / radius, np.sqrt(point_count), MAX_GRID_SIDE_CELLS))
    if grid_side < STENCIL_SIDE_CELLS:  # the stencil would wrap onto a cell twice
        grid_side = 1
    columns, rows = np.minimum(positions * (grid_side / box_side), grid_side - 1).astype(np.uint16)
    cell_indices = columns * grid_side + rows
    order = np.argsort(cell_indices, kind="stable")
    cell_starts = np.searchsorted(cell_indices[order], np.arange(grid_side**2 + 1))
    x, y = positions.take(order, axis=1)
    vx, vy = velocities.take(order, axis=1)
    sums = np.zeros_like(velocities)
    _accumulate_sums(
        x, y, vx, vy, cell_starts.astype(np.uint32), grid_side, box_side, radius, order, sums
    )
    return sums


@compile_kernel(nogil=True, fastmath={"reassoc", "contract"})
def _accumulate_sums(
    x: np.ndarray,
    y: np.ndarray,
    vx: np.ndarray,
    vy: np.ndarray,
    cell_starts: np.ndarray,
    grid_side: int,
    box_side: float,
    radius: float,
    original_indices: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add the neighbours' velocities to `sums`. The other arrays are sorted by cell."""
    stencil_side = min(grid_side, STENCIL_SIDE_CELLS)
    for cell in range(grid_side * grid_side):
        for stencil_index in range(stencil_side * stencil_side):
            other_column = (cell // grid_side + stencil_index // stencil_side - 1) % grid_side
            other_row = (cell + stencil_index % stencil_side - 1) % grid_side
            other_cell = other_column * grid_side + other_row
            for i in range(cell_starts[cell], cell_starts[cell + 1]):
                sum_x = 0.0
                sum_y = 0.0
                for j in range(cell_starts[other_cell], cell_starts[other_cell + 1]):
                    dx = abs(x[i] - x[j])
                    dy = abs(y[i] - y[j])
                    squared_distance = min(dx, box_side - dx) ** 2 + min(dy, box_side - dy) ** 2
                    is_neighbour = squared_distance <= radius**2
                    sum_x += vx[j] * is_neighbour  # branch-free, so that the loop vectorises
                    sum_y += vy[j] * is_neighbour
                sums[0, original_indices[i]] += sum_x
                sums[1, original_indices[i]] += sum_y
