import pytest

import crowdbench as cb


def write_content(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """A function that writes text or bytes to a file and calls `read_tracks` on it."""
    directory = tmp_path_factory.mktemp("read")

    def read_track_content(content, name="tracks.txt", **options):
        write_content(directory / name, content)
        return cb.read_tracks(directory / name, **options)

    return read_track_content


@pytest.fixture
def read_sensor_files(tmp_path):
    """A function that writes files and calls `read_recording` on their directory or on `path`.

    `files` maps relative paths to text or bytes. Text alone is written to walk.csv.
    """
    directory = tmp_path / "input"

    def write_and_read_files(files, *, path="", **options):
        files = {"walk.csv": files} if isinstance(files, str) else files
        for name, content in files.items():
            write_content(directory / name, content)
        return cb.read_recording(directory / path, **options)

    return write_and_read_files
