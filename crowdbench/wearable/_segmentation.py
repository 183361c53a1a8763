"""The Viterbi algorithm for when a pair is together."""

import numpy as np

from crowdbench.core.compilation import compile_kernel


@compile_kernel(nogil=True)
def segment_pair(
    first_values: np.ndarray,
    second_values: np.ndarray,
    costs: np.ndarray,
    gain: float,
    max_lag: int,
    switch_cost: float,
) -> np.ndarray:
    """Return whether two people are together at each frame, on the most likely path of states.

    State 0 is apart, and the others are together at each lag up to `max_lag` frames. The log
    likelihood ratio of a frame is `gain` times the product of the values, which are frames by
    channels, minus its entry of `costs`. Each change of state costs `switch_cost`.
    """
    frame_count, channel_count = first_values.shape
    state_count = 2 * max_lag + 2
    totals = np.zeros(state_count)
    best_states = np.empty(frame_count, np.int64)
    has_switched = np.empty((frame_count, state_count), np.bool_)
    for frame in range(frame_count):
        best_states[frame] = totals.argmax()
        switched_total = totals[best_states[frame]] - switch_cost
        for state in range(state_count):
            has_switched[frame, state] = switched_total > totals[state]
            totals[state] = max(totals[state], switched_total)
            other_frame = frame + state - 1 - max_lag
            if state > 0 and 0 <= other_frame < frame_count:
                product = 0.0
                for channel in range(channel_count):
                    product += first_values[frame, channel] * second_values[other_frame, channel]
                totals[state] += gain * product - costs[frame]

    is_together = np.empty(frame_count, np.bool_)
    state = int(totals.argmax())
    for frame in range(frame_count - 1, -1, -1):
        is_together[frame] = state > 0
        if has_switched[frame, state]:
            state = best_states[frame]
    return is_together
