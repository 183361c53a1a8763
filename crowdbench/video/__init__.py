"""Video decoding, camera motion estimation, feature tracking and superpixels."""

from crowdbench.video.clip import Clip
from crowdbench.video.patches import assign_superpixels, slic
from crowdbench.video.tracker import track_video
