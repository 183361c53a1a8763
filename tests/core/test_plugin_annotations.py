"""A plug-in's options are converted to their types, however its annotations are written."""

import pytest

import crowdbench as cb

PLUGIN_TEMPLATE = """{header}
from typing import TYPE_CHECKING
import crowdbench as cb
if TYPE_CHECKING:
    from crowdbench import Tracks, Undefined
def measure({signature}):
    return cb.motion.order(tracks).assign(received=repr((k, flag)))
"""
FUTURE_IMPORT = "from __future__ import annotations"
ANNOTATED = "tracks: Tracks, *, k: int = 10, flag: bool = True"


def define_plugin(header, signature):
    namespace = {}
    exec(PLUGIN_TEMPLATE.format(header=header, signature=signature), namespace)
    return namespace["measure"]


@pytest.mark.parametrize(
    ("header", "signature"),
    [
        ("", ANNOTATED),
        (FUTURE_IMPORT, ANNOTATED),
        ("", "tracks: 'Tracks', *, k: 'int | None' = None, flag: 'bool' = True"),
        ("", "tracks, *, k: int | Undefined = 10, flag: Undefined = True"),
        ("", "tracks, *, k=10, flag=True"),
    ],
    ids=["deferred", "future import", "quoted", "undefined type", "no annotation"],
)
def test_text_options_are_converted(header, signature):
    tracks = cb.simulate.sdp(5, frames=4)
    result = cb.collectiveness(tracks, method=define_plugin(header, signature), k="5", flag="false")
    assert set(result.points["received"]) == {"(5, False)"}


@pytest.mark.parametrize("header", ["", FUTURE_IMPORT])
def test_invalid_option_raises_input_error(header):
    with pytest.raises(cb.InputError, match="k='many'"):
        cb.collectiveness("absent.csv", method=define_plugin(header, ANNOTATED), k="many")
