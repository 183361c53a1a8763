import gzip

import pytest

from crowdbench.io import archives
from tests.io.sensor_files import make_zip
from tests.tables import assert_input_error

MEMBER_CONTENT = b"0" * 400_000
OVERSIZED_FILES = {
    "a.csv": MEMBER_CONTENT * 3,
    "a.csv.gz": gzip.compress(MEMBER_CONTENT * 3),
    "flat.zip": make_zip({f"{n}.csv": MEMBER_CONTENT for n in range(3)}),
    "nested.zip": make_zip({f"{n}.zip": make_zip({"a.csv": MEMBER_CONTENT}) for n in range(3)}),
    "gzips.zip": make_zip({f"{n}.csv.gz": gzip.compress(MEMBER_CONTENT) for n in range(3)}),
}


@pytest.mark.parametrize("name", OVERSIZED_FILES)
def test_read_recording_total_size_over_limit_raises(read_sensor_files, monkeypatch, name):
    monkeypatch.setattr(archives, "MAX_FILE_BYTES", 10**6)
    with assert_input_error("uncompressed size exceeds the maximum"):
        read_sensor_files({name: OVERSIZED_FILES[name]}, path=name)


def test_read_recording_zip_with_understated_size_raises(read_sensor_files):
    true_size_field = len(MEMBER_CONTENT).to_bytes(4, "little")
    false_size_field = (9).to_bytes(4, "little")
    content = make_zip({"a.csv": MEMBER_CONTENT}).replace(true_size_field, false_size_field)
    with assert_input_error("corrupt"):
        read_sensor_files({"a.zip": content})
