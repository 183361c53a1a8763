import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working directory with a cache of its own."""
    directory = tmp_path / "project"
    directory.mkdir()
    monkeypatch.setenv("CROWDBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(directory)
    return directory
