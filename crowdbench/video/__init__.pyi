from .clip import Clip as Clip
from .patches import assign_superpixels as assign_superpixels
from .patches import slic as slic
from .tracker import track_video as track_video
