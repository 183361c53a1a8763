"""The HTML that a notebook displays for tracks, recordings and results."""

import base64
import io
import re
from dataclasses import replace

import pandas as pd
import pytest
from matplotlib.image import imread

import crowdbench as cb
from crowdbench.plots.display import render_html
from tests.teach.course import get_cell_outputs, make_notebook, run_notebook

MARKUP = "<img src=x onerror=alert(1)> $\\frac{$"


def render_value(value):
    return value._repr_html_() if hasattr(value, "_repr_html_") else render_html(value)


def decode_image(html):
    match = re.search(r'base64,([^"]+)"', html)
    return match and imread(io.BytesIO(base64.b64decode(match[1])))


@pytest.fixture(scope="module")
def tracks():
    return cb.simulate.sdp(20, frames=6)


@pytest.fixture(scope="module")
def recording():
    return cb.simulate.walks(sizes=[3], alone=1, seconds=120, rate=20, wander=0.02, delay=0)


def test_render_html_each_type_has_summary_and_image(tracks, recording):
    result = cb.collectiveness(tracks, method="order")
    cases = [
        (tracks, "20 tracks in 6 frames"),
        (result, f"{result.score:.3f} by order"),
        (recording, "4 people, 120 s"),
        (cb.walking_groups(recording), "S1, S2, S3"),
    ]
    for value, expected_text in cases:
        html = render_value(value)
        assert expected_text in html
        assert decode_image(html).std() > 0.05


def test_render_html_in_kernel_is_registered_for_tracks_and_recording():
    notebook = make_notebook(
        "import crowdbench as cb",
        "cb.simulate.sdp(20, frames=6)",
        "cb.simulate.walks(sizes=[2], alone=0, seconds=30, rate=20)",
    )
    cells = run_notebook(notebook, operate_widgets=False).cells[-2:]
    for cell, expected_text in zip(cells, ["20 tracks in 6 frames", "2 people, 30 s"], strict=True):
        (html,) = get_cell_outputs(cell, "text/html")
        assert expected_text in html
        assert decode_image(html).std() > 0.05


def test_render_html_markup_in_names_is_escaped(tracks, recording):
    track_table = tracks.table.assign(id=MARKUP + tracks.table["id"].astype(str))
    track_table[MARKUP] = MARKUP
    named_tracks = cb.Tracks(track_table, unit=MARKUP, notes=(MARKUP,))
    names = MARKUP + recording.table["person"].astype(str)
    named_recording = cb.Recording(recording.table.assign(person=names))
    result = cb.collectiveness(named_tracks, method="order")
    groups = cb.walking_groups(named_recording)
    for value in (named_tracks, result, named_recording, groups):
        html = render_value(value)
        assert "&lt;img src=x" in html
        assert "<img src=x" not in html


def test_render_html_undecodable_file_name_in_notes_is_valid_unicode(tracks):
    html = render_html(replace(tracks, notes=("Read caf\udce9.csv.",)))
    assert rb"caf\udce9.csv" in html.encode()


def test_render_collectiveness_html_without_score_states_reason(tracks):
    stationary_tracks = cb.Tracks(tracks.table.assign(vx=0, vy=0))
    assert "nothing moves" in render_value(cb.collectiveness(stationary_tracks, method="order"))


def test_render_html_missing_video_omits_only_image(tracks, tmp_path):
    html = render_html(replace(tracks, video=tmp_path / "missing.mp4"))
    assert "20 tracks" in html
    assert "No picture" in html


def test_render_html_single_row_has_image():
    tracks = cb.Tracks(pd.DataFrame({"frame": [1], "id": 1, "x": 0, "y": 0}))
    recording = cb.Recording(pd.DataFrame({"person": ["a"], "time": 0, "x": 0, "y": 0, "z": 9.8}))
    assert decode_image(render_html(tracks)) is not None
    assert decode_image(render_html(recording)) is not None
