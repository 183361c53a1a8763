"""The methods and stages of `track_groups`: groups of pedestrians from their trajectories."""

from crowdbench.companions.chance import find_undetermined_ids
from crowdbench.companions.cues import CUES, pair_cues
from crowdbench.companions.joining import join
from crowdbench.companions.methods import THRESHOLD, learnt, proximity
from crowdbench.companions.model import WEIGHTS, examples, fit_weights, link_probability
from crowdbench.core.labels import build_group_table
