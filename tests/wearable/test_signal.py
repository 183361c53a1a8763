import numpy as np
import pytest

import crowdbench as cb
from crowdbench import wearable
from crowdbench.core.recording import STANDARD_GRAVITY
from crowdbench.wearable.individual import iterate_signals
from tests.wearable.helpers import compute_feature, make_gait, make_recording


def test_magnitude_with_gaps_imputes_only_the_short_one():
    table = make_recording(z=make_gait()).table
    is_dropped = table["time"].between(5, 5.1) | table["time"].between(20, 23)
    (signal,) = iterate_signals(cb.Recording(table[~is_dropped]))
    missing_times = signal.grid[np.isnan(signal.magnitude)]
    assert (missing_times.min(), missing_times.max()) == (20, 23)


def test_tapered_mean_with_asymmetric_gait_attenuates_stride_frequency():
    def compute_acceleration(time):
        amplitude = 4 + 3 * np.sin(2 * np.pi * 0.88 * time)
        return STANDARD_GRAVITY + amplitude * np.sin(2 * np.pi * 1.76 * time)

    recording = make_recording(z=compute_acceleration)
    untapered = np.log(compute_feature(recording, lambda signal: wearable.variance(signal, w1=4)))
    tapered = compute_feature(recording, wearable.effort)
    assert tapered[20:].std() < untapered[20:].std() / 5


def test_mean_with_wrong_length_raises_input_error():
    (signal,) = iterate_signals(make_recording(z=make_gait()))
    with pytest.raises(cb.InputError, match=r"2560 grid points or 160 frames.*\(3,\)"):
        signal.mean(np.zeros(3), 1)
