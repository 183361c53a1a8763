"""Inputs and accessors that the tests of several methods share."""

from hypothesis import strategies as st

import crowdbench as cb

SEEDS = st.integers(0, 2**32 - 1)


def make_flock(seed, particle_count, frame_count=6):
    return cb.simulate.sdp(particle_count, noise=0.3, frames=frame_count, size=3, seed=seed)


def get_first_frame(tracks):
    return next(cb.motion.iterate_frames(tracks))


def compute_score(tracks, **options):
    return cb.collectiveness(tracks, **options).score


def compute_point_scores(tracks, **options):
    return cb.collectiveness(tracks, **options).points["collectiveness"].to_numpy()
