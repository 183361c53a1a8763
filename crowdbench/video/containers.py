"""Byte-level checks of video container formats."""

import struct
from pathlib import Path

# An MP4 "free" box, which players ignore. It is appended to every video of a simulation.
SIMULATED_MARKER = b"\0\0\0\x1cfreecrowdbench:simulated"

HEADER_BYTES = 128  # chosen: enough to contain the start of a Matroska segment
RIFF_HEADER_BYTES = 8  # "RIFF" and a 32-bit payload size
RIFF_UNKNOWN_SIZE_BYTES = 2**32  # a declared size this large is a placeholder
MATROSKA_SEGMENT_PREFIX = b"\x18\x53\x80\x67\x01"  # the segment's ID; 0x01 starts a 7-byte size
MATROSKA_SIZE_FIELD_BYTES = 7
MATROSKA_UNKNOWN_SIZE_BYTES = 2**55  # a declared size this large is a placeholder
MP4_BOX_HEADER = struct.Struct(">I4sQ")  # size, type, and the 64-bit size that applies if size is 1
MP4_MIN_BOX_BYTES = 8


def has_simulated_marker(path: Path) -> bool:
    """Return whether the file at `path` ends in `SIMULATED_MARKER`."""
    marker_offset = max(path.stat().st_size - len(SIMULATED_MARKER), 0)
    with path.open("rb") as file:
        file.seek(marker_offset)
        return file.read() == SIMULATED_MARKER


def is_truncated(path: Path) -> bool:
    """Return whether the container at `path` declares more bytes than the file has.

    The frame count in a header cannot show this, because it is often wrong in intact files.
    """
    file_size = path.stat().st_size
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES)
    if header.startswith(b"RIFF"):  # AVI
        declared_size = RIFF_HEADER_BYTES + int.from_bytes(header[4:RIFF_HEADER_BYTES], "little")
        return file_size < declared_size < RIFF_UNKNOWN_SIZE_BYTES
    segment_offset = header.find(MATROSKA_SEGMENT_PREFIX)
    if segment_offset > 0:  # Matroska and WebM
        size_offset = segment_offset + len(MATROSKA_SEGMENT_PREFIX)
        payload_offset = size_offset + MATROSKA_SIZE_FIELD_BYTES
        declared_size = payload_offset + int.from_bytes(header[size_offset:payload_offset])
        return file_size < declared_size < MATROSKA_UNKNOWN_SIZE_BYTES
    return _is_mp4_truncated(path, file_size)


def _is_mp4_truncated(path: Path, file_size: int) -> bool:
    """Return whether the last top-level box of an MP4 or QuickTime file exceeds `file_size`."""
    offset = 0
    with path.open("rb") as file:
        while offset + MP4_BOX_HEADER.size <= file_size:
            file.seek(offset)
            box_size, box_type, extended_size = MP4_BOX_HEADER.unpack(
                file.read(MP4_BOX_HEADER.size)
            )
            if box_size == 1:
                box_size = extended_size
            if box_size < MP4_MIN_BOX_BYTES or not box_type.isalpha():  # another format
                return False
            offset += box_size
    return offset > file_size
