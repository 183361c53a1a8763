import numpy as np


def keeps_course(graph, previous, *, cutoff=0.9):
    """A stability stage: steady points have hardly turned since the previous frame."""
    frame = graph.frame
    if previous is None:
        return np.ones(len(frame), bool)
    places = frame.places_in(previous)
    cosine = (frame.direction * previous.direction[places]).sum(axis=1)
    return (places < 0) | (cosine >= cutoff)
