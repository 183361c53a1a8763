import numpy as np
import pytest

import crowdbench as cb
from crowdbench import evaluate, simulate, wearable
from crowdbench.core.recording import STANDARD_GRAVITY
from tests.wearable.helpers import compute_feature, make_gait, make_recording

# A left turn of 1.5 rad from 20 s to 21.5 s. The heading wraps at 2π during it.
LEFT_TURN_COLUMNS = {
    "heading": {"heading": lambda time: (6 + np.clip(time - 20, 0, 1.5)) % (2 * np.pi)},
    "gyroscope": {
        "gyro_x": np.zeros_like,
        "gyro_y": np.zeros_like,
        "gyro_z": lambda time: np.where((time > 20) & (time <= 21.5), 1.0, 0.0),
    },
}


def test_features_of_sinusoid_equal_analytic_values():
    walk = make_recording(z=make_gait(1.8))
    assert compute_feature(walk, wearable.variance)[-1] == pytest.approx(4.5, rel=0.01)
    assert compute_feature(walk, wearable.mean)[-1] == pytest.approx(STANDARD_GRAVITY, rel=0.001)
    assert compute_feature(walk, wearable.strides)[-1] == pytest.approx(1.8, abs=0.07)


def test_stop_and_go_of_intermittent_walk_equals_duty_cycle():
    def compute_acceleration(time):
        amplitude = np.where(time % 15 < 5, 3.2, 0.2)
        return STANDARD_GRAVITY + amplitude * np.sin(12 * time)

    walk = make_recording(z=compute_acceleration)
    assert compute_feature(walk, wearable.stop_and_go)[-1] == pytest.approx(0.37, abs=0.05)


@pytest.mark.parametrize("sensor", LEFT_TURN_COLUMNS)
def test_heading_and_turns_with_either_sensor_detect_left_turn(sensor):
    walk = make_recording(z=make_gait(), **LEFT_TURN_COLUMNS[sensor])
    assert compute_feature(walk, wearable.heading)[-1] == pytest.approx(1.5, abs=0.03)
    turns = compute_feature(walk, wearable.turns, rate=4)
    assert turns[4 * 25] == pytest.approx(0.1, abs=0.02)
    assert turns[4 * 15] == turns[-1] == 0


def test_turns_without_sensor_raises_input_error(short_walk):
    with pytest.raises(cb.InputError, match="gyroscope or a heading"):
        cb.walking_groups(short_walk, method="roggen", feature="turns")


@pytest.mark.parametrize("feature", ["mean", "strides", "turns", "heading", "stop_and_go"])
def test_feature_in_roggen_correlates_more_within_groups(feature):
    walk = simulate.walks(sizes=[3, 3], seconds=400, sensors=["gyroscope"], seed=3)
    groups = cb.walking_groups(walk, method="roggen", feature=feature)
    assert evaluate.correlation_within(groups) > evaluate.correlation_across(groups) + 0.1
