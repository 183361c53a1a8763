"""The global stage of `detect_behaviours`: which impeded people form a queue, and in what order."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from crowdbench.wearable.delays import Delays, compute_delays
from crowdbench.wearable.impediment import Episode

# All values are chosen.
DETECTION_HIGH_PASS_S = 20
ORDER_HIGH_PASS_S = 8  # faster changes tell the next person from the one after
MIN_CROWD_SIZE = 3
MIN_FOLLOWING_DELAY_S = 0.2  # people who move with a smaller delay are abreast
MIN_LINK_Z_SCORE = 3
STRONG_LINK_Z_SCORE = 6  # such links identify a queue beside a larger crowd
MIN_Z_SCORE_MARGIN = 1  # of a person's best delayed link over their best simultaneous one
STRONG_Z_SCORE_MARGIN = 3
MIN_ORDER_Z_SCORE = 2  # lower, since the people are known to be queuing
MIN_SEQUENTIAL_SHARE = 0.55  # 40 s of a real queue has 0.7 or more, and a jam 0.45 or less
DELAY_PENALTY_PER_S = 0.15  # of the correlation: prefers the next person to the one after

LABEL_COLUMNS = ["behaviour", "queue", "position"]


def classify_episodes(episodes: Sequence[Episode]) -> pd.DataFrame:
    """Return the `LABEL_COLUMNS` of each of `episodes`, which are sorted by their start.

    The index is the episode's. One that is neither queuing nor clogging has no row.
    """
    stops = np.maximum.accumulate([episode.stop for episode in episodes])
    starts = np.array([episode.start for episode in episodes])
    period_starts = np.flatnonzero(starts[1:] >= stops[:-1]) + 1
    rows: dict[int, tuple] = {}
    queue_count = 0
    for indices in np.split(np.arange(len(episodes)), period_starts) if episodes else []:
        period = [episodes[index] for index in indices.tolist()]
        for index in indices[_find_clogging(period)]:
            rows[index] = ("clogging", None, None)
        members = indices[_find_queuing(compute_delays(period, DETECTION_HIGH_PASS_S))]
        for chain in _build_chains([episodes[index] for index in members.tolist()]):
            is_ordered = len(chain) > 1
            for position, index in enumerate(members[chain], start=1):
                rows[index] = (
                    "queuing",
                    *((queue_count, position) if is_ordered else (None, None)),
                )
            queue_count += is_ordered
    table = pd.DataFrame(list(rows.values()), list(rows), LABEL_COLUMNS)
    return table.astype({"behaviour": "str", "queue": "Int64", "position": "Int64"}).sort_index()


def _find_clogging(episodes: Sequence[Episode]) -> np.ndarray:
    """Return whether each person shows both signs of impediment, or is among several with one."""
    starts = np.array([episode.start for episode in episodes])
    stops = np.array([episode.stop for episode in episodes])
    has_slowed = np.array([episode.has_slowed for episode in episodes])
    has_weak_steps = np.array([episode.has_weak_steps for episode in episodes])
    is_impeded = has_slowed | has_weak_steps
    middles = (starts + stops)[:, None] / 2
    crowd_sizes = ((starts <= middles) & (middles < stops) & is_impeded).sum(axis=1)
    return (has_slowed & has_weak_steps) | (crowd_sizes >= MIN_CROWD_SIZE)


def _find_queuing(delays: Delays) -> np.ndarray:
    """Return whether each person is among people of whom many move one after the other."""
    is_delayed = abs(delays.delay_s) >= MIN_FOLLOWING_DELAY_S
    delayed_z_score = (delays.z_score * is_delayed).max(axis=1)
    simultaneous_z_score = (delays.z_score * ~is_delayed).max(axis=1)
    min_z_score = np.maximum(MIN_LINK_Z_SCORE, simultaneous_z_score + MIN_Z_SCORE_MARGIN)
    is_sequential = delayed_z_score >= min_z_score

    _, clusters = connected_components(delays.z_score >= STRONG_LINK_Z_SCORE, directed=False)
    sizes = np.bincount(clusters)
    is_clearly_sequential = delayed_z_score >= simultaneous_z_score + STRONG_Z_SCORE_MARGIN
    has_quorum = np.bincount(clusters, is_clearly_sequential) >= MIN_SEQUENTIAL_SHARE * sizes
    is_in_clear_queue = (has_quorum & (sizes >= MIN_CROWD_SIZE))[clusters]
    is_in_clear_queue |= (delayed_z_score >= MIN_LINK_Z_SCORE) & is_in_clear_queue[
        delays.z_score.argmax(axis=1)
    ]

    # Weaker links also arise by chance, so all who are impeded at the same time vote,
    # except the unlinked members of a clear queue.
    is_voter = (delays.correlation != 0) | np.eye(len(clusters), dtype=bool)
    is_voter &= ~is_in_clear_queue | (delays.z_score >= MIN_LINK_Z_SCORE)
    votes = (is_voter & is_sequential).sum(axis=1)
    min_votes = np.maximum(MIN_SEQUENTIAL_SHARE * is_voter.sum(axis=1), MIN_CROWD_SIZE)
    return is_in_clear_queue | (votes >= min_votes)


def _build_chains(episodes: Sequence[Episode]) -> list[list[int]]:
    """Join the indices of queuing `episodes` into chains from front to back, best links first."""
    if not episodes:
        return []
    delays = compute_delays(episodes, ORDER_HIGH_PASS_S)
    leaders, followers = np.nonzero((delays.z_score >= MIN_ORDER_Z_SCORE) & (delays.delay_s > 0))
    scores = (delays.correlation - DELAY_PENALTY_PER_S * delays.delay_s)[leaders, followers]
    chain_by_front = {index: [index] for index in range(len(episodes))}
    front_by_back = {index: index for index in chain_by_front}
    for link in np.argsort(-scores, kind="stable"):
        leader, follower = leaders[link], followers[link]
        if follower in chain_by_front and front_by_back.get(leader, follower) != follower:
            front = front_by_back.pop(leader)
            chain_by_front[front] += chain_by_front.pop(follower)
            front_by_back[chain_by_front[front][-1]] = front
    return list(chain_by_front.values())
