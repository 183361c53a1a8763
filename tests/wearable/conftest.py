import pytest

from crowdbench import simulate


@pytest.fixture(scope="session")
def short_walk():
    """A group of two and one person alone, for 50 s."""
    return simulate.walks(sizes=[2], alone=1, seconds=50, seed=1)
