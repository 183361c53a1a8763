import pandas as pd

import crowdbench as cb


def test_points_per_person_overlapping_boxes_assigns_point_to_nearest_person():
    people = pd.DataFrame(
        {"frame": 1, "id": [1, 2, 3], "x": [50, 52, 200], "y": [50, 70, 50], "height": 40}
    )
    points = pd.DataFrame({"frame": 1, "x": [50, 50, 52, 120], "y": [35, 60, 85, 50]})
    assert list(cb.evaluate.points_per_person(points, cb.Tracks(people)).points) == [1, 2, 0]
