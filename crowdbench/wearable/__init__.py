"""The methods and stages of `walking_groups`, after Roggen et al. (2011).

`crowdbench.wearable.stages` lists the signature of each stage.

References
----------
D. Roggen, M. Wirz, G. Tröster and D. Helbing, "Recognition of crowd behavior from mobile sensors
with pattern analysis and graph clustering methods", 2011. Its equations are not numbered, so the
docstrings cite its sections.
"""

from crowdbench.wearable.clustering import f_groups
from crowdbench.wearable.embedding import force_directed, mds
from crowdbench.wearable.features import heading, mean, raw, stop_and_go, strides, turns, variance
from crowdbench.wearable.gait import compute_cadence
from crowdbench.wearable.individual import Behaviour, compute_behaviour
from crowdbench.wearable.locomotion import Locomotion
from crowdbench.wearable.methods import multiscale, roggen
from crowdbench.wearable.scales import (
    changes,
    compute_load,
    compute_tilt,
    compute_turn_rate,
    effort,
    sway,
)
from crowdbench.wearable.signal import Signal
from crowdbench.wearable.stages import Comparison
from crowdbench.wearable.stream import Stream
