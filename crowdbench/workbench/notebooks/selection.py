"""Resolution of the notebook names on a command line to paths."""

from collections.abc import Sequence
from pathlib import Path

from crowdbench.core.errors import make_unknown_name_error
from crowdbench.core.paths import get_bundled_directory

# These run only when named: they take minutes, and test no claim of a paper.
OPT_IN_NOTEBOOKS = {"leaderboard", "regime-study", "description-accuracy"}
# The slowest notebooks start first, so that no core is idle at the end. The first two share no
# numba kernel, which both would compile in a first run.
SLOW_NOTEBOOKS = [
    "persistent",
    "multiscale",
    "li2016-fig12-13-14-15-16",
    "li2016-fig06-07",
    "li2016-fig08-09-10",
    "roggen2011-fig06",
    "track-groups",
    "roggen2011-fig04-05",
    "roggen2011-fig07",
]
START_NOTEBOOK = "start.ipynb"  # the course's first page


def list_paper_notebooks() -> list[Path]:
    """Return the bundled notebooks that ``crowdbench reproduce`` runs by name."""
    paths = sorted(get_bundled_directory("notebooks").glob("*.ipynb"))
    return [path for path in paths if path.name != START_NOTEBOOK]


def select_notebooks(names: Sequence[str]) -> list[Path]:
    """Return the distinct notebooks that `names` select, or all paper notebooks if it is empty."""
    bundled_paths = list_paper_notebooks()
    if not names:
        return [path for path in bundled_paths if path.stem not in OPT_IN_NOTEBOOKS]

    selected_paths: dict[Path, Path] = {}
    for name in names:
        if name.endswith(".ipynb"):
            paths = [Path(name)]
        else:
            paths = [path for path in bundled_paths if _is_match(path.stem, name)]
        if not paths:
            raise make_unknown_name_error("notebook", name, [path.stem for path in bundled_paths])
        for path in paths:
            selected_paths.setdefault(path.resolve(), path)
    return list(selected_paths.values())


def sort_by_duration(paths: Sequence[Path]) -> list[Path]:
    """Return `paths` with the `SLOW_NOTEBOOKS` first, and the others in their original order."""
    ranks = {name: rank for rank, name in enumerate(SLOW_NOTEBOOKS)}
    return sorted(paths, key=lambda path: ranks.get(path.stem, len(ranks)))


def is_bundled(path: Path) -> bool:
    """Return whether `path` is one of the paper notebooks that crowdbench includes."""
    return path.resolve().parent == get_bundled_directory("notebooks").resolve()


def _is_match(stem: str, name: str) -> bool:
    """Match ``li2016-fig06-07`` by any prefix, and by each figure, such as ``li2016-fig07``."""
    paper, _, figure_numbers = stem.partition("-fig")
    figure_names = [f"{paper}-fig{number}" for number in figure_numbers.split("-")]
    return stem.startswith(name) or name in figure_names
