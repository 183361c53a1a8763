from .options import Count as Count
from .options import NonNegative as NonNegative
from .options import Positive as Positive
from .options import Share as Share
from .paths import get_bundled_directory as get_bundled_directory
