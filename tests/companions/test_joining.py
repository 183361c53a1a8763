import pandas as pd
import pytest

import crowdbench as cb
from crowdbench import companions

LINKS = pd.DataFrame({"a": [1, 3, 2, 4], "b": [2, 4, 3, 5], "probability": [1, 0.9, 0.6, 0.5]})


def test_join_with_weak_links_adds_person_but_does_not_merge_couples():
    assert companions.join(LINKS, 0.4) == [{1, 2}, {3, 4, 5}]


def test_join_without_size_penalty_returns_connected_components():
    assert companions.join(LINKS, 0.4, caution=0) == [{1, 2, 3, 4, 5}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"links": None}, "links must be a DataFrame"),
        ({"links": LINKS[["a", "b"]]}, "column 'probability'"),
        ({"threshold": "none"}, "threshold='none'"),
        ({"caution": 1e9}, "caution=1000000000"),
    ],
)
def test_join_with_invalid_argument_raises_input_error(arguments, message):
    with pytest.raises(cb.InputError, match=message):
        companions.join(**{"links": LINKS, "threshold": 0.4} | arguments)
