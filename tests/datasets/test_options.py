"""Invalid options of the data set functions."""

import pytest

import crowdbench as cb


@pytest.mark.parametrize(
    ("function_name", "options", "expected_message"),
    [
        ("fetch", {"name": 3}, "name=3"),
        ("fetch", {"name": "eth-ucy", "pattern": None}, "pattern=None"),
        ("fetch", {"name": "eth-ucy", "pattern": "absent"}, "Unknown file of eth-ucy 'absent'"),
        ("verify", {"name": None}, "Unknown data set None"),
        ("eth_ucy", {"scene": "zara"}, "scene='zara'"),
        ("motionsense", {"people": []}, r"people=\[\]"),
        ("motionsense", {"people": [13]}, r"people=\[13\]"),
        ("motionsense", {"activities": "walk"}, "activities='walk'"),
        ("motionsense_strangers", {"seed": -1}, "seed=-1"),
        ("motionsense_strangers", {"seed": "none"}, "seed='none'"),
        ("daily_sports", {"people": 1}, "people=1"),
        ("daily_sports", {"units": ["head"]}, "units=.*head"),
        ("collective_motion", {"folder": 3}, "folder=3"),
        ("missing_clips", {"folder": None}, "folder=None"),
        ("real_clips", {"frames": 0}, "frames=0"),
        ("create_excerpt", {"path": "a.mp4", "frames": 10**30}, "frames=1000"),
        ("create_excerpt", {"path": "a.mp4", "scale": 0}, "scale=0"),
        ("stand_in_plan", {"clips": 10**12}, "clips=1000"),
        ("stand_in", {"scenes": 5, "clips": 4}, "clips=4 must be at least scenes=5"),
        ("stand_in", {"scenes": 0}, "scenes=0"),
        ("stand_in", {"jobs": 0}, "jobs=0"),
        ("stand_in", {"jobs": "many"}, "jobs='many'"),
        ("rendered_clip", {"clip": 3}, "clip=3"),
        ("rendered_clip", {"clip": ""}, "not a clip of stand_in"),
        ("rendered_clip", {"clip": "a.mp4", "seed": 1}, "got both"),
        ("rendered_clip", {"frames": -1}, "frames=-1"),
    ],
)
def test_dataset_function_invalid_option_raises(function_name, options, expected_message):
    with pytest.raises(cb.InputError, match=expected_message):
        getattr(cb.datasets, function_name)(**options)
