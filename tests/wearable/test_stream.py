import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench import simulate, wearable
from tests.wearable.helpers import AXES, for_each_method


def make_irregular_table():
    """Return a walk on a Unix clock, in which S1 rests, S2 has a gap, S3 is slow and S4 ends."""
    table = simulate.walks(sizes=[2], alone=2, seconds=110, seed=2).table
    person = table["person"]
    time = table["time"]
    is_resting = (person == "S1") & time.between(25, 40)
    noise = np.random.default_rng(0).normal(5.6, 0.02, (is_resting.sum(), 3))
    table.loc[is_resting, AXES] = noise.astype(np.float32)
    is_dropped = (person == "S2") & time.between(41, 58)
    is_dropped |= (person == "S3") & (table.index % 3 > 0)
    is_dropped |= (person == "S4") & (time > 60)
    return table[~is_dropped].assign(time=time + 1.7e9 + 0.3)


@for_each_method
@pytest.mark.parametrize("chunk_seconds", [2.7, 31])
def test_stream_with_irregular_data_equals_batch(method, chunk_seconds):
    table = make_irregular_table()
    stream = wearable.Stream(method=method)
    pushed = [stream.push(chunk) for _, chunk in table.groupby(table["time"] // chunk_seconds)]
    actual = pd.concat([*pushed, stream.close()], ignore_index=True)
    expected = cb.walking_groups(cb.Recording(table), method=method).pairs
    assert sum(map(len, pushed)) > 0.8 * len(expected)
    keys = ["time", "a", "b"]
    assert actual[keys].to_numpy().tolist() == expected[keys].to_numpy().tolist()
    np.testing.assert_allclose(actual["disparity"].astype(float), expected["disparity"], atol=1e-6)


def test_push_returns_only_full_windows_and_rejects_late_samples(short_walk):
    stream = wearable.Stream(method="roggen")
    table = short_walk.table
    assert stream.push(table[table["time"] < 14]).empty
    step_times = stream.push(table[table["time"].between(14, 30)])["time"]
    assert (step_times.min(), step_times.max()) == (15, 28)
    with pytest.raises(cb.InputError, match="in order of time"):
        stream.push(table[table["time"] < 5])


def test_push_with_invalid_samples_or_method_raises_input_error(short_walk):
    with pytest.raises(cb.InputError, match="samples must be a DataFrame, got Recording"):
        wearable.Stream().push(short_walk)
    with pytest.raises(cb.InputError, match="Comparison"):
        wearable.Stream(method=lambda recording: 0).push(short_walk.table)
