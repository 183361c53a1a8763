"""The supported video formats and frame sizes. This module imports no decoder."""

VIDEO_SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv"),
    *(".264", ".265", ".dv", ".h264", ".h265", ".hevc", ".m2v", ".mxf", ".vob", ".y4m"),
}

MAX_FRAME_SIDE_PX = 8192  # chosen
MAX_FRAME_AREA_PX = MAX_FRAME_SIDE_PX**2
