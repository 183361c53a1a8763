"""Programs that follow the manual of release 0.1 still run. The fixtures are frozen copies."""

import inspect
import io
import shlex
import shutil
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from tests.examples import run_python_blocks

RELEASE_DIRECTORY = Path(__file__).parent
MEASURE_HEADER = "input,method,frames,points,collectiveness"
SUMMARY_HEADER = "metric,variant,runs,value,low,high,difference"
COMMAND_HEADERS = {
    "measure clip.mp4 --out clip-results": MEASURE_HEADER,
    "measure hall.csv clips/ --method rts -p k=30 --out results": MEASURE_HEADER,
    "groups walk/ --out walk-results": "person,group",
    "groups walk/ --method roggen -p w2=30": "person,group",
    "track-groups hall.csv --unit cm --fps 25": "id,group",
    "track-groups gt.txt --fps 30 --homography ground.txt": "id,group",
    "run study.yaml --jobs 2": f"data.noise,{SUMMARY_HEADER}",
    "run own.yaml": SUMMARY_HEADER,
    "reproduce li2016-fig05 -p seeds=2": "paper,figure,claim,paper_value,our_value,low,high",
    "cache list": "kind,files,megabytes,folder",
    "data list": "name,megabytes,files,present,title,credit,licence",
}


@pytest.fixture(scope="module")
def project_directory(tmp_path_factory):
    """The files that the manual's commands name."""
    directory = tmp_path_factory.mktemp("project")
    shutil.copytree(RELEASE_DIRECTORY / "experiments-0.1", directory, dirs_exist_ok=True)
    cb.simulate.render_clip(directory / "clips/a.mp4", frames=12, size=(240, 180))
    shutil.copy(directory / "clips/a.mp4", directory / "clip.mp4")

    table = cb.simulate.plaza(5, fps=25).table[["frame", "id", "x", "y"]]
    centimetres = table.assign(x=100 * table["x"], y=100 * table["y"])
    centimetres.to_csv(directory / "hall.csv", index=False)
    boxes = centimetres.assign(width=40, height=90, flag=1, category=1, visibility=1)
    boxes.to_csv(directory / "gt.txt", index=False, header=False)
    np.savetxt(directory / "ground.txt", np.diag([0.01, 0.01, 1]))

    (directory / "walk").mkdir()
    recording = cb.simulate.walks(sizes=[2], alone=1, seconds=60)
    for person, samples in recording.table.groupby("person"):
        samples[["time", "x", "y", "z"]].to_csv(directory / f"walk/{person}.csv", index=False)
    return directory


@pytest.mark.parametrize(
    "page", sorted(RELEASE_DIRECTORY.glob("examples-0.1/*.md")), ids=attrgetter("stem")
)
def test_released_example_runs(page, tmp_path):
    run_python_blocks(page, tmp_path)


@pytest.mark.parametrize(("command", "expected_header"), COMMAND_HEADERS.items())
def test_released_command_prints_its_table(command, expected_header, project_directory, cli):
    process = cli(*shlex.split(command), cwd=project_directory)
    assert process.returncode == 0, process.stderr
    assert process.stdout.startswith(expected_header)
    assert len(pd.read_csv(io.StringIO(process.stdout)))


def test_released_names_exist_with_their_options():
    """Each line holds a name that the manual or an experiment file could use, then its options."""
    for line in (RELEASE_DIRECTORY / "names-0.1.txt").read_text().splitlines():
        qualified_name, *options = line.split()
        owner_name, _, name = qualified_name.rpartition(".")
        owner = attrgetter(owner_name)(cb) if owner_name else cb
        assert hasattr(owner, name) or name in owner.__annotations__, qualified_name
        if options:
            assert set(options) <= set(inspect.signature(getattr(owner, name)).parameters), line
