"""The Figs. 12-16 notebook, run with `database` set to a copy of the Collective Motion Database."""

import cv2
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench.workbench.notebooks.runner import run_notebooks

FRAME_COUNT = 14
MOTION_BY_LEVEL = ["random", "counterflow", "lanes"]


@pytest.fixture
def ratings(dataset, tmp_path, monkeypatch):
    """The database's ratings, with every other data set made unavailable."""
    data_directory = tmp_path / "data"
    data_directory.mkdir()
    (data_directory / "collective-motion-ratings").symlink_to(dataset("collective-motion-ratings"))
    monkeypatch.setenv("CROWDBENCH_DATA", str(data_directory))
    return cb.datasets.collective_motion_ratings()


def write_frames(clip_directory, motion, seed):
    """Render a clip of `motion` into `clip_directory`, as numbered JPEG files."""
    clip_directory.mkdir(parents=True)
    tracks = cb.datasets.rendered_clip(
        motion=motion, seed=seed, frames=FRAME_COUNT, size=(320, 240)
    )
    for frame_number, image in enumerate(cb.video.Clip(tracks.video).frames(), start=1):
        cv2.imwrite(str(clip_directory / f"{frame_number:06}.jpg"), image)


def write_gklt_tracks(clip_directory):
    """Write 40 parallel tracks into `clip_directory`, in the gKLT tracker's text format."""
    clip_directory.mkdir(parents=True)
    lines = []
    for track_index in range(40):
        start_x = 9 * track_index
        y = 7 * track_index % 50
        points = [f"({start_x + frame},{y},{frame})" for frame in range(1, FRAME_COUNT + 1)]
        lines.append(f"{FRAME_COUNT} {''.join(points)}\n")
    (clip_directory / "klt_3000_10_trk.txt").write_text("".join(lines))


def read_clip_scores(output_directory, figure_number):
    """Return the rows of a figure's CSV file that hold the score of a clip."""
    table = pd.read_csv(output_directory / f"figures/li2016-fig{figure_number}.csv")
    return table.dropna(subset="clip")


def test_run_notebooks_with_database_computes_figs_12_to_16_from_its_clips(ratings, tmp_path):
    """The copy has seven clips under the database's names: six as frames and one as tracks."""
    database_directory = tmp_path / "database"
    output_directory = tmp_path / "results"
    frame_clips = ratings.drop_duplicates("scene").groupby("level").head(2)
    for seed, clip in enumerate(frame_clips.itertuples()):
        write_frames(database_directory / clip.clip, MOTION_BY_LEVEL[clip.level], seed)
    other_clips = ratings[~ratings["clip"].isin(frame_clips["clip"])]
    write_gklt_tracks(database_directory / other_clips["clip"].iloc[0])

    parameters = {
        "database": str(database_directory),
        "scenes": "3",
        "frames": "12",
        "resamples": "10",
    }
    failures = run_notebooks(["li2016-fig12"], parameters=parameters, out=output_directory, jobs=1)
    assert failures == {}

    claims = pd.read_csv(output_directory / "claims.csv", dtype=str)
    database_claims = claims[claims["claim"].str.contains("of the database's 413 clips")]
    assert set(database_claims["figure"]) == {"12", "13", "14", "15", "16"}
    assert set(database_claims["data"]) == {"real"}
    assert set(database_claims["verdict"]) == {"inconclusive"}  # too few scenes for an interval
    assert set(claims.query("data == 'simulated'")["verdict"]) == {"stand-in"}

    expected_clip_counts = {12: 7, 13: 6, 14: 6, 15: 7, 16: 7}  # Figs. 13 and 14 need pixels
    for figure_number, expected_clip_count in expected_clip_counts.items():
        scores = read_clip_scores(output_directory, figure_number)
        assert scores["clip"].nunique() == expected_clip_count
        assert scores["collectiveness"].notna().all()

    rts_scores = read_clip_scores(output_directory, 16).query("variant == 'RTS'")
    frame_clip_scores = rts_scores[rts_scores["clip"].isin(frame_clips["clip"])]
    scores_by_level = frame_clip_scores.groupby("level")["collectiveness"]
    assert scores_by_level.max()[0] < scores_by_level.min()[2]
