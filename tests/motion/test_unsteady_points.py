"""The stability of a point that has no previous velocity."""

import pandas as pd
import pytest

import crowdbench as cb


@pytest.mark.parametrize(
    ("initial_sp", "expected"),
    [(None, [True, True, True]), (1, [True, True, False]), (0, [True, False, False])],
)
def test_stability_first_frame_uses_initial_sp(initial_sp, expected):
    """The last three points have SN = 1, about 0 and -1 with the fast first point."""
    velocities = {"vx": [1000, 1, 0, -1], "vy": [0, 0, 1, 0]}
    table = pd.DataFrame({"frame": 1, "id": range(4), "x": range(4), "y": 0, **velocities})
    graph = cb.motion.neighbours(next(cb.motion.iterate_frames(cb.Tracks(table))), k=3)
    is_steady = cb.motion.stability(graph, None, epsilon=0.5, initial_sp=initial_sp)
    assert is_steady[1:].tolist() == expected
