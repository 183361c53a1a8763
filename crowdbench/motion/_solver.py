"""The numba kernels that solve (I - L - Lᵀ) x = b, for a sparse strictly lower triangular L.

On a small frame, SciPy's solver spends more time in Python than on arithmetic, and it has no
preconditioner without extra cost. L is stored in compressed sparse row (CSR) format: row i has the
entries ``row_starts[i]`` to ``row_starts[i + 1]`` of ``columns`` and ``values``.
"""

import numpy as np

from crowdbench.core.compilation import compile_kernel

# Chosen as a safeguard: in exact arithmetic, n unknowns need at most n iterations.
MAX_ITERATIONS_PER_UNKNOWN = 10
EXTRA_ITERATIONS = 100

compile_solver_kernel = compile_kernel(
    nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy"
)


@compile_solver_kernel
def fill_lower_triangle(
    neighbours: np.ndarray,
    weight: np.ndarray,
    point_order: np.ndarray,
    point_ranks: np.ndarray,
    scale: np.ndarray,
    row_starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> None:
    """Fill the CSR arrays `row_starts`, `columns` and `values` from `neighbours` and `weight`.

    Rows, columns and `scale` are in `point_order`, whose inverse is `point_ranks`. Each weight is
    multiplied by the `scale` of both its points. `row_starts` must hold n + 2 zeros.
    """
    point_count, neighbour_count = neighbours.shape
    # Counting sort by row. Counts are offset by 2, so that row_starts[row + 1] is the row's write
    # cursor, and is the start of the next row afterwards.
    for i in range(point_count):
        for link in range(neighbour_count):
            row = max(point_ranks[i], point_ranks[neighbours[i, link]])
            row_starts[row + 2] += weight[i, link] != 0
    for row in range(point_count):
        row_starts[row + 2] += row_starts[row + 1]
    for rank in range(point_count):
        i = point_order[rank]
        for link in range(neighbour_count):
            neighbour_rank = point_ranks[neighbours[i, link]]
            if weight[i, link] != 0:
                row = max(rank, neighbour_rank)
                entry = row_starts[row + 1]
                columns[entry] = min(rank, neighbour_rank)
                values[entry] = weight[i, link] * scale[rank] * scale[neighbour_rank]
                row_starts[row + 1] += 1
    _sum_duplicates(point_count, row_starts, columns, values)


@compile_solver_kernel
def _sum_duplicates(
    row_count: int, row_starts: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> None:
    """Merge the two entries of each mutual link, and compact the CSR arrays in place."""
    latest_entries = np.full(row_count, -1)  # the last output entry of each column
    output_end = 0
    input_start = 0
    for row in range(row_count):
        output_start = output_end
        for entry in range(input_start, row_starts[row + 1]):
            column = columns[entry]
            value = values[entry]
            is_new_column = latest_entries[column] < output_start
            output_entry = output_end if is_new_column else latest_entries[column]
            values[output_entry] = value + values[output_entry] * (not is_new_column)  # branchless
            columns[output_entry] = column
            latest_entries[column] = output_entry
            output_end += is_new_column
        input_start = row_starts[row + 1]
        row_starts[row + 1] = output_end


@compile_solver_kernel
def solve_conjugate_gradient(
    row_starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    tolerance: float,
    solution: np.ndarray,
    residual: np.ndarray,
    search_direction: np.ndarray,
    solution_direction: np.ndarray,
    product: np.ndarray,
) -> None:
    """Fill `solution` by conjugate gradients, until the relative residual is below `tolerance`.

    `row_starts`, `columns` and `values` hold L. On entry `solution` is zero and `residual` is b.
    The other three vectors are scratch space.

    The preconditioner is symmetric Gauss-Seidel, in Eisenstat's form. With F = I - L the matrix is
    F + Fᵀ - I. For the `search_direction` p and the `solution_direction` t = F⁻ᵀ p, the `product`
    is F⁻¹(F + Fᵀ - I)F⁻ᵀ p = t + F⁻¹(p - t). So an iteration reads each entry of L twice, as it
    would without a preconditioner.
    """
    unknown_count = len(solution)
    _substitute_forward(row_starts, columns, values, residual)
    squared_norm = 0.0
    for i in range(unknown_count):
        search_direction[i] = residual[i]
        solution_direction[i] = residual[i]
        squared_norm += residual[i] ** 2
    target_squared_norm = squared_norm * tolerance**2

    for _ in range(MAX_ITERATIONS_PER_UNKNOWN * unknown_count + EXTRA_ITERATIONS):
        if not squared_norm > target_squared_norm:  # also stops on NaN
            break
        for i in range(unknown_count - 1, -1, -1):  # back substitution: t = F⁻ᵀ p
            solved_value = solution_direction[i]
            for entry in range(row_starts[i], row_starts[i + 1]):
                solution_direction[columns[entry]] += values[entry] * solved_value
            product[i] = search_direction[i] - solved_value
        _substitute_forward(row_starts, columns, values, product)
        curvature = 0.0
        for i in range(unknown_count):
            product[i] += solution_direction[i]
            curvature += search_direction[i] * product[i]

        step_length = squared_norm / curvature
        previous_squared_norm = squared_norm
        squared_norm = 0.0
        for i in range(unknown_count):
            solution[i] += step_length * solution_direction[i]
            residual[i] -= step_length * product[i]
            squared_norm += residual[i] ** 2
        for i in range(unknown_count):
            component = residual[i] + squared_norm / previous_squared_norm * search_direction[i]
            search_direction[i] = component
            solution_direction[i] = component


@compile_solver_kernel
def _substitute_forward(
    row_starts: np.ndarray, columns: np.ndarray, values: np.ndarray, vector: np.ndarray
) -> None:
    """Overwrite `vector` with (I - L)⁻¹ `vector`."""
    for i in range(len(vector)):
        row_sum = vector[i]
        for entry in range(row_starts[i], row_starts[i + 1]):
            row_sum += values[entry] * vector[columns[entry]]
        vector[i] = row_sum
